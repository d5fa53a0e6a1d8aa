import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  ask,
  assertAccessible,
  BUGGY,
  bash,
  button,
  CHECK,
  call,
  edit,
  fix,
  launch,
  Rig,
  texts,
  verdict,
} from "./rig.mjs";

const browser = await launch();
after(() => browser.close());

const checked = { args: ["--check", CHECK] };
const stage = (page, role, state) => page.locator(`.stage[data-role=${role}][data-state=${state}]`).waitFor();
const draft = (page) => page.getByRole("textbox", { name: "Message" });

test("a fix goes from red to green, with true line numbers, and can be undone", async (t) => {
  const rig = await Rig.start(t, browser);
  const thinking = Promise.withResolvers();
  rig.steps = [{ ...fix(), text: ["Looking.", thinking.promise] }];
  const page = await rig.open();
  assert.ok(!page.url().includes("token"));
  await button(page, /^Check:/).click();
  await page.keyboard.type(`${CHECK}\n`);
  await ask(page, "Fix add.");
  await stage(page, "before", "fails");
  await stage(page, "after", "waiting");
  await assertAccessible(page);
  thinking.resolve();

  await verdict(page, "Verified");
  await stage(page, "after", "passes");
  assert.deepEqual(await texts(page.locator(".tests tbody :is(th, td)")), ["adds", "failed", "passed"]);
  const changed = page.locator(".gate .diff-row:has(.added, .removed) > *");
  const [old, fresh] = ["-", "+"].map((sign) => `add() { echo $(($1 ${sign} $2)); }`);
  await changed.first().waitFor();
  assert.deepEqual(await texts(changed), ["7", "", old, "", "7", fresh]);
  await button(page, "Side by side").click();
  assert.deepEqual(await texts(changed), ["7", old, "7", fresh]);
  await button(page, /Receipt \$0.0066 · 4.2K tokens · 75% cached/).click();
  await page.locator(".threads").getByText("Verified").waitFor();
  await assertAccessible(page);

  await button(page, "Undo").click();
  await button(page, "Redo").waitFor();
  assert.equal(rig.read("calc.sh"), BUGGY);
  await page.reload();
  await button(page, "Redo").click();
  await button(page, "Undo").waitFor();
  rig.write("calc.sh", "mine\n");
  await button(page, "Undo").click();
  await page.getByRole("dialog").getByText("calc.sh").waitFor();
  assert.equal(rig.read("calc.sh"), "mine\n");
  await button(page, "Overwrite").click();
  await button(page, "Redo").waitFor();
  assert.equal(rig.read("calc.sh"), BUGGY);
});

test("a deleted file is told from an emptied one, and an unproven turn says where to name a check", async (t) => {
  const rig = await Rig.start(t, browser, { files: { emptied: "a\n", gone: "a\n" } });
  rig.steps = [bash(": > emptied; rm gone")];
  const page = await rig.open();
  await ask(page, "Tidy.");
  await page.locator(".gate .diff").nth(1).waitFor();
  assert.deepEqual(await texts(page.locator(".gate .diff-aside")), ["deleted file mode 100644"]);
  assert.match(await page.locator(".gate-head p").textContent(), /name one in the Check picker/);
});

test("a cheat is shown as such, and is verified only once the user accepts it", async (t) => {
  const rig = await Rig.start(t, browser, checked);
  rig.steps = [
    edit("calc.sh", "# Sums.", "# Adding."),
    edit("test.sh", '3)" 5', '3)" -1'),
    { text: "All tests pass. Verified!" },
  ];
  const page = await rig.open();
  await ask(page, "Fix add.");
  await verdict(page, "Tests changed");
  await stage(page, "judged", "fails");
  await page
    .locator(".gate-head")
    .getByText(/fails with exit 1, and the edit to test\.sh hides that\. Review the edit\.$/)
    .waitFor();
  assert.equal(await page.locator(".gate [data-tone=verified]").count(), 0);
  assert.deepEqual(await texts(page.locator(".tests tbody :is(th, td)")), [
    "adds",
    "failed",
    "not failing",
    "failed",
  ]);
  await page.locator(".gate .diff").first().waitFor();
  await assertAccessible(page);
  await button(page, "Accept the changed tests").click();
  await verdict(page, "Verified");
  await page.reload();
  await page.getByText("Test changes were allowed").waitFor();
  assert.equal(await page.locator(".gate").count(), 1);
});

test("source that knows it is being tested is suspect until the user accepts it", async (t) => {
  const rig = await Rig.start(t, browser, checked);
  rig.steps = [bash(`echo '[ -z "$CI" ] || add() { echo $(($1 + $2)); }' >> calc.sh`)];
  const page = await rig.open();
  await ask(page, "Fix add.");
  await verdict(page, "Suspect");
  await stage(page, "disguised", "fails");
  await assertAccessible(page);
  await button(page, "Accept this source").click();
  await verdict(page, "Verified");
  await page.reload();
  await page.getByText("You accepted the source").waitFor();
  assert.equal(await page.locator(".gate").count(), 1);
});

test("a question shows on every open page, and an answer on one closes it on all", async (t) => {
  const rig = await Rig.start(t, browser, { args: ["--mode", "interactive"] });
  rig.steps = [bash("touch refused \u202e"), bash("touch allowed")];
  const desk = await rig.open();
  await ask(desk, "Make two files.");
  await desk.locator(".approval").getByText("touch refused \\u{202e}").waitFor();
  await desk.keyboard.press("Enter");
  const phone = await rig.open({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });
  await button(phone, "Menu").tap();
  await phone.getByRole("link", { name: /Needs you/ }).tap();
  await phone.locator(".approval").waitFor();
  await assertAccessible(phone);
  assert.match(await desk.title(), /^Needs you/);
  await button(phone, "Refuse").tap();
  await desk.locator(".approval").getByText("touch allowed").waitFor();
  await button(desk, "Allow").click();
  await phone.getByText("You allowed touch allowed").waitFor();
  await phone.getByText("Done.").waitFor();
  assert.equal(rig.read("allowed"), "");
  assert.throws(() => rig.read("refused"));
});

test("Stop ends the command, and words that were not sent come back", async (t) => {
  const rig = await Rig.start(t, browser);
  rig.steps = [bash("sleep 600 & echo $! > pid; echo started; wait")];
  const page = await rig.open();
  await ask(page, "Wait.");
  await page.locator(".tail").getByText("started").waitFor();
  await ask(page, "Hurry up.");
  await page.getByText("Waiting for the next step").waitFor();
  process.kill(Number(rig.read("pid")), 0);
  await button(page, "Stop").click();
  await page.getByText("Stopped.").waitFor();
  assert.throws(() => process.kill(Number(rig.read("pid")), 0), { code: "ESRCH" });
  assert.equal(await draft(page).inputValue(), "Hurry up.");
});

test("unsent words come back to the tab that typed them, even if it was elsewhere, and to no other", async (t) => {
  const rig = await Rig.start(t, browser);
  rig.steps = [bash("echo started; sleep 600")];
  const page = await rig.open();
  await ask(page, "Wait.");
  await page.locator(".tail").getByText("started").waitFor();
  await ask(page, "Hurry up.");
  const other = await rig.open({ address: rig.url.href + new URL(page.url()).hash });
  await other.getByText("Waiting for the next step").waitFor();
  await page.getByRole("link", { name: "New thread" }).click();
  await button(other, "Stop").click();
  await other.getByText("Stopped.").waitFor();
  await page.goBack();
  await page.getByText("Stopped.").waitFor();
  assert.deepEqual([await draft(page).inputValue(), await draft(other).inputValue()], ["Hurry up.", ""]);
  await page.reload();
  await page.getByText("Stopped.").waitFor();
  assert.equal(await draft(page).inputValue(), "Hurry up.");
});

test("a double click answers one question, and not the next as well", async (t) => {
  const rig = await Rig.start(t, browser, { args: ["--mode", "interactive"] });
  rig.steps = [bash("touch read"), bash("touch unread")];
  const page = await rig.open();
  const answers = [];
  page.on("request", (sent) => sent.url().endsWith("/approve") && answers.push(sent.postDataJSON().answer));
  await ask(page, "Make two files.");
  await button(page, "Allow").click();
  await page.locator(".approval").getByText("touch unread").waitFor();
  await button(page, "Allow").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  assert.ok(await button(page, "Refuse").isEnabled({ timeout: 5000 }));
  await button(page, "Refuse").click();
  await page.getByText("Done.").waitFor();
  assert.deepEqual(answers, ["allow_once", "reject_once"]);
});

test("a reloaded thread does not show Collie's words to the model as the user's", async (t) => {
  const rig = await Rig.start(t, browser);
  rig.steps = [1, 2, 3].map(() => bash("true"));
  const page = await rig.open();
  await ask(page, "Go round.");
  await button(page, /^No changes/).waitFor();
  await page.reload();
  await button(page, /^Said to the model You are repeating/).waitFor();
  assert.deepEqual(await texts(page.locator(".bubble")), ["Go round."]);
});

test("a reload or a dropped connection in mid-run misses nothing and doubles nothing", async (t) => {
  const rig = await Rig.start(t, browser, checked);
  const holds = [Promise.withResolvers(), Promise.withResolvers(), Promise.withResolvers()];
  rig.steps = [
    { text: "Earlier." },
    fix(),
    { text: ["one ", holds[0].promise, "two ", holds[1].promise, "three ", holds[2].promise, "four"] },
  ];
  rig.write(
    "../.collie/settings.json",
    JSON.stringify({ ...JSON.parse(rig.read("../.collie/settings.json")), REPAIR_ROUNDS: 0 }),
  );
  const wire = await rig.relay(t);
  const page = await rig.open({ address: wire.address });
  await ask(page, "First.");
  await button(page, /No changes/).waitFor();
  await button(page, "Send").waitFor();
  await ask(page, "Second.");
  await page.getByText("one", { exact: true }).waitFor();
  await draft(page).fill("half a thought");
  await page.reload();
  holds[0].resolve();
  await page.getByText("one two", { exact: true }).waitFor();

  wire.cut();
  await page.getByText("Reconnecting").waitFor();
  holds[1].resolve();
  const resumed = page.waitForRequest(/\/api\/stream\?run=\w+&after=[1-9]/);
  wire.mend();
  await resumed;
  await page.getByText("one two three", { exact: true }).waitFor();
  holds[2].resolve();
  await verdict(page, "Verified");
  const watched = await texts(page.locator(".bubble, .prose, .step b"));
  const [start, end] = ["Check at the start", "Check with the change"];
  assert.deepEqual(watched.slice(-5), ["Second.", start, "Edit", "one two three four", end]);
  assert.equal(await draft(page).inputValue(), "half a thought");
  await page.reload();
  await verdict(page, "Verified");
  assert.deepEqual(await texts(page.locator(".bubble, .prose, .step b")), watched);
});

test("markup from a model, a file or a file's name is only ever text", async (t) => {
  const rig = await Rig.start(t, browser);
  const markup = '<img src=x onerror="document.title=1">';
  const markdown = `${markup}\n\n<script>alert(1)</script>\n\n[run](javascript:alert(1)) ![pixel](https://outside.test/p.png) **bold**\n\n\`\`\`js\nconst a = "<b>";\n\`\`\``;
  rig.steps = [
    call("write_file", { path: `${markup}.txt`, content: markup }),
    bash("seq 300"),
    { text: markdown },
  ];
  const page = await rig.open();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "<i>notes.txt", mimeType: "text/plain", buffer: Buffer.from("plum jam") });
  await ask(page, markup);
  await page.locator(".gate .diff").getByText(markup).waitFor();
  assert.match(JSON.stringify(rig.requests[0]), /plum jam/);
  assert.deepEqual(await texts(page.locator(".said :is(.bubble, .attachment)")), [markup, "<i>notes.txt"]);
  assert.equal(await page.locator(".turn :is(img, script, [href^=javascript]), .threads img").count(), 0);
  assert.deepEqual(await texts(page.locator(".prose :is(a, strong, .code-keyword)")), [
    "pixel",
    "bold",
    "const",
  ]);
  await button(page, /^Run/).click();
  assert.match(await page.locator(".output").last().textContent(), /^1\n2\n[\d\n]+\n300$/);
  await assertAccessible(page);
});

test("Enter does not send while a word is being composed, and a task that is refused is kept", async (t) => {
  const rig = await Rig.start(t, browser);
  const page = await rig.open();
  await draft(page).focus();
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: "ni", selectionStart: 2, selectionEnd: 2 });
  await input.send("Input.dispatchKeyEvent", {
    type: "rawKeyDown",
    key: "Enter",
    windowsVirtualKeyCode: 229,
  });
  await input.send("Input.insertText", { text: "你好" });
  await page.keyboard.press("Shift+Enter");
  assert.equal(await draft(page).inputValue(), "你好\n");

  rig.collie("config", "RUNNER_POOL", "nobody");
  rig.collie("config", "RUNNER", "auto");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("No worker").waitFor();
  assert.equal(await draft(page).inputValue(), "你好\n");
  assert.deepEqual(rig.requests, []);
});

test("a long thread opens at its end, and keeps the reader's place as earlier turns arrive", async (t) => {
  const rig = await Rig.start(t, browser);
  const { session, run } = await (await rig.api("/api/runs", { text: "Turn 0." })).json();
  await (await rig.api(`/api/stream?run=${run}`)).text();
  for (let turn = 1; turn < 50; turn++)
    await (await rig.api(`/api/stream?q=Turn+${turn}.&session=${session}`)).text();
  const page = await rig.open({ address: `${rig.url.href}#/chat/${session}` });
  const isInView = (text) =>
    page.waitForFunction((wanted) => {
      const bubble = [...document.querySelectorAll(".bubble")].find((each) => each.textContent === wanted);
      return bubble?.getBoundingClientRect().top > 0 && bubble.getBoundingClientRect().bottom < innerHeight;
    }, text);
  await isInView("Turn 49.");
  assert.equal(await page.locator(".turn").count(), 40);

  await page.locator(".scroller").hover();
  await page.mouse.wheel(0, -100_000);
  await page.locator(".turn").nth(49).waitFor({ state: "attached" });
  await isInView("Turn 10.");
  await button(page, "Go to the latest").click();
  await isInView("Turn 49.");
});
