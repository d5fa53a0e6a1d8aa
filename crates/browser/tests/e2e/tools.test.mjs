import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, beforeEach, test } from "node:test";
import { startSites } from "./sites.mjs";
import { eventually, ref, World } from "./support.mjs";

const world = new World();
const { at, posts } = await startSites();
await world.startBridge();
await world.startBrowser();
after(() => world.close());

let model;
beforeEach(async () => {
  model = await world.run();
});
afterEach(() => model.finish());

test("a form is filled in under the login that the user already has", async () => {
  assert.match(await model.does("open", { url: at("shop", "/account") }), /Sign in first.*HTTP 401/s);
  await (await world.browser.newPage()).goto(at("shop", "/login"));
  const page = await model.does("open", { url: at("shop", "/account") });
  assert.match(
    page,
    /# Shipping\n\[e\d+ textbox "Name" required\] \[e\d+ select "Country" ="France" of France\|Japan\]/,
  );

  assert.match(await model.does("type", { ref: ref(page, 'textbox "Name"'), text: "Zoë 文" }), /="Zoë 文"/);
  await model.does("pick", { label: "Country", option: "japan" });
  await model.does("click", { text: "Gift" });
  await model.does("type", { label: "From", text: "2030-01-31" });
  assert.match(await model.does("fields"), /checkbox "Gift" checked/);
  assert.match(await model.does("click", { ref: ref(page, 'button "Save"') }), /# Saved/);
  const body = "name=Zo%C3%AB+%E6%96%87&country=jp&gift=on&from=2030-01-31";
  assert.deepEqual(posts.at(-1), { isSignedIn: true, body });
});

test("a file is uploaded through a hidden field, and Collie's own files never are", async () => {
  writeFileSync(join(world.project, "报告.txt"), "the contents");
  await model.does("open", { url: at("shop", "/upload") });
  assert.match(
    await model.call("browser_upload", { path: "~/.collie/bridge-token" }),
    /^ERROR: .*never uploaded/,
  );
  assert.match(await model.does("upload", { path: "报告.txt" }), /="报告.txt"/);
  await model.does("click", { text: "Attach" });
  assert.match(posts.at(-1).body, /filename="报告.txt"\r\nContent-Type: text\/plain\r\n\r\nthe contents\r\n/);
});

test("frames and shadow roots are read and worked, but not a payment frame", async () => {
  const page = await model.does("open", { url: at("shop", "/frames") });
  assert.match(page, /frame:\n Written inline/);
  assert.match(page, /frame Notes other\.test:\d+:\n \[e\d+ textbox "Note"\]/);
  assert.match(page, /frame pay\.shop\.test:\d+ \(closed/);
  assert.doesNotMatch(page + (await model.does("read")), /9000/);

  assert.match(await model.does("click", { ref: ref(page, 'button "In the shadow"') }), /Shadow pressed/);
  await model.does("type", { ref: ref(page, 'textbox "Note"'), text: "milk" });
  assert.match(await model.does("click", { ref: ref(page, 'button "Keep"') }), /kept milk true;/);
});

test("an alert is acknowledged, and a confirm or a prompt is cancelled unless accepted", async () => {
  await model.does("open", { url: at("shop", "/dialogs") });
  assert.match(
    await model.does("click", { text: "Alert" }),
    /\(alert\): "Hello there". Answered OK.*alerted;/s,
  );
  assert.match(await model.does("click", { text: "Ask" }), /"Really\?". Answered Cancel.*confirm false;/s);
  assert.match(await model.does("click", { text: "Ask", dialog: "accept" }), /Answered OK.*confirm true;/s);
  assert.match(
    await model.does("click", { text: "Prompt" }),
    /"Your name\?". Answered Cancel.*prompt null;/s,
  );
  assert.match(
    await model.does("click", { text: "Prompt", dialog: "accept", dialog_text: "Ann" }),
    /prompt Ann;/,
  );
  assert.match(await model.does("click", { text: "Twice", dialog: "accept" }), /twice truefalse;/);
});

test("a box that comes after its action has returned is only ever cancelled", async () => {
  await model.does("open", { url: at("shop", "/dialogs?late") });
  await model.does("click", { text: "Later", dialog: "accept" });
  await (await world.pageAt("?late")).evaluate("late()");
  assert.match(
    await model.does("snapshot"),
    /after the last action had returned: "Much later\?". Answered Cancel.*late false;/s,
  );
});

test("a page that asks before it is left is stayed on, unless that is accepted", async () => {
  await model.does("open", { url: at("shop", "/dialogs") });
  await model.does("click", { text: "Guard" });
  assert.match(
    await model.does("open", { url: at("shop", "/plain") }),
    /\/dialogs.*whether to leave it. Answered Cancel/s,
  );
  assert.match(
    await model.does("open", { url: at("shop", "/plain"), dialog: "accept" }),
    /Answered OK.*# Plain/s,
  );
});

test("an alert during loading is answered and reported", async () => {
  assert.match(
    await model.does("open", { url: at("shop", "/greets") }),
    /"While loading". Answered OK.*# Loaded anyway/s,
  );
});

test("passwords and payment details are in no result", async () => {
  const results = [
    await model.does("open", { url: at("shop", "/secrets") }),
    await model.does("fields"),
    await model.does("read"),
    await model.does("console"),
    await model.does("eval", { expr: "[...document.querySelectorAll('input')].map((input) => input.value)" }),
  ];
  assert.match(results[0], /"Password" =••••.*"Number" =••••.*"Back of it" =••••.*"City" ="Lyon"/s);
  assert.match(results[3], /log: typed ••••\nuncaught: ReferenceError: missing is not defined/);
  assert.match(results[4], /\["••••","••••","••••","Lyon"\]/);
  assert.doesNotMatch(results.join(), /hunter2|4242 |"731"/);

  await model.does("screenshot");
  const [picture] = /data:image\/jpeg[^"]+/.exec(JSON.stringify(model.requests.at(-1).messages.at(-1)));
  const shades = await world.worker.evaluate(async (base64) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const canvas = new OffscreenCanvas(400, 400).getContext("2d");
    canvas.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
    return [...new Set(canvas.getImageData(0, 280, 100, 40).data.filter((_, index) => index % 4 === 0))];
  }, picture.split(",")[1]);
  assert.ok(
    shades.every((shade) => Math.abs(shade - 128) < 20),
    `the field is not plain grey: ${shades}`,
  );
});

test("hover, drag, keys, lists and editors work, and an action waits for what it started", async () => {
  const page = await model.does("open", { url: at("shop", "/widgets") });
  assert.match(await model.does("hover", { text: "Menu" }), /Hidden until hovered/);
  assert.match(
    await model.does("drag", { from: ref(page, 'draggable "Card"'), to: "#bin" }),
    /dropped card;/,
  );
  assert.match(await model.does("click", { text: "Load" }), /fetched;/);
  assert.match(await model.does("pick", { label: "Size", option: "Large" }), /Large;/);
  await model.does("type", { label: "Body", text: "new" });
  assert.match(await model.does("press", { key: "Backspace", repeat: 2 }), /"Body" ="n"/);
  assert.match(
    await model.call("browser_click", { text: "Under" }),
    /^ERROR: .*button "Under" is covered by div "Banner"/s,
  );
  assert.match(await model.call("browser_press", { key: "Hyper+q" }), /^ERROR: .*"Hyper" is not a modifier/s);
});

test("a ref keeps its element, and a stale one says so", async () => {
  const page = await model.does("open", { url: at("shop", "/widgets") });
  const [vanish, load] = [ref(page, 'button "Vanish"'), ref(page, 'button "Load"')];
  await model.does("click", { ref: vanish });
  assert.equal(ref(await model.does("snapshot"), 'button "Load"'), load);
  assert.match(await model.call("browser_click", { ref: vanish }), /^ERROR: ref e\d+ is stale/);
  await model.does("open", { url: at("shop", "/widgets") });
  assert.match(await model.call("browser_click", { ref: load }), /is stale/);
});

test("a huge page is capped, and the rest can be searched", async () => {
  const page = await model.does("open", { url: at("shop", "/huge") });
  assert.ok(page.length < 13_000, `${page.length} characters`);
  const [, offset] = /of 9000\. offset: (\d+) goes on/.exec(page);
  assert.match(
    await model.does("snapshot", { offset: Number(offset), max: 100 }),
    new RegExp(`Row ${offset} `),
  );
  const found = await model.does("snapshot", { find: "row 8765 " });
  assert.match(await model.does("click", { ref: ref(found, 'link "more 8765"') }), /huge#8765/);
  assert.match(await model.does("links", { filter: "#8999" }), /e\d+ "more 8999" http/);
});

test("a script takes its steps in order, and stops at one that needs its own approval", async () => {
  const steps = [
    { action: "open", url: at("shop", "/plain") },
    { action: "click", text: "Words" },
    { action: "press", key: "a" },
    { action: "click", text: "Press" },
  ];
  assert.match(await model.does("script", { steps }), /="a".*a;pressed true;.*All 4 steps/s);
  const risky = [{ action: "click", text: "Delete account" }];
  assert.match(
    await model.call("browser_script", { steps: risky }),
    /^ERROR: .*Step 1 failed.*approval of its own/s,
  );
  const wandering = [steps[3], { action: "open", url: at("other", "/plain") }, steps[3]];
  assert.match(
    await model.call("browser_script", { steps: wandering }),
    /Step 3 failed.*would now act on http:\/\/other/s,
  );
  assert.doesNotMatch(await model.does("read"), /pressed|deleted/);
});

test("pages that fail, or forbid every script, get a clear result", async () => {
  assert.match(await model.call("browser_snapshot"), /^ERROR: no page is open/);
  assert.match(await model.does("open", { url: at("shop", "/strict") }), /# Locked down/);
  assert.match(
    await model.call("browser_open", { url: "http://nowhere.invalid/" }),
    /^ERROR: .*ERR_NAME_NOT_RESOLVED/,
  );
  assert.match(
    await model.call("browser_open", { url: "chrome://settings" }),
    /^ERROR: .*neither a web address/,
  );
  assert.match(
    await model.call("browser_open", { url: "file:///etc/passwd" }),
    /^ERROR: .*outside the workspace/,
  );
});

test("a site set to synthetic input gets DOM events, and no debugger", async () => {
  const theirs = await world.browser.newPage();
  await theirs.goto(at("gentle", "/plain"));
  const popup = await world.extensionPage("popup");
  await theirs.bringToFront();
  await popup.reload();
  await popup.getByLabel("Synthetic events").check();
  await eventually("the choice is saved", () =>
    world.worker.evaluate(async () => (await chrome.storage.local.get()).preferences),
  );

  await model.does("open", { url: at("gentle", "/plain?own") });
  assert.match(await model.does("click", { text: "Press" }), /pressed false;/);
  assert.match(await model.does("type", { label: "Words", text: "soft", submit: true }), /="soft".*Enter;/s);
  assert.match(await model.does("eval", { expr: "6 * 7" }), /\n42\n/);
  assert.match(await model.call("browser_console"), /needs Chrome's debugger/);
  await model.does("open", { url: at("shop", "/plain") });
  assert.match(await model.does("click", { text: "Press" }), /pressed true;/);
});
