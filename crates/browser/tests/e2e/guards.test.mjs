import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { startSites } from "./sites.mjs";
import { Model, ref, World } from "./support.mjs";

const world = new World();
const { at } = await startSites();
await world.startBridge();
await world.startBrowser();
after(() => world.close());

test("leave for a site does not reach a final control by a roundabout way", async () => {
  const model = await world.run({ COLLIE_ALLOW_TOOLS: at("shop", "") }, []);
  const button = ref(await model.does("open", { url: at("shop", "/roundabout") }), 'button "Delete');
  const page = await world.pageAt("/roundabout");
  await page.focus("button");
  for (const [verb, args] of [
    ["press", { key: "\r" }],
    ["drag", { from: button, to: button }],
    ["pick", { ref: button, option: "any" }],
    ["pick", { label: "Bulk", option: "every" }],
    ["click", { text: "Go on" }],
    ["type", { label: "Amount", text: "5", submit: true }],
    ["type", { label: "Message Ann", text: "hi", submit: true }],
  ]) {
    assert.match(await model.call(`browser_${verb}`, args), /^DENIED/, JSON.stringify(args));
  }
  assert.match(await model.call("browser_pick", { label: "More", option: "it all" }), /its whole name/);
  assert.equal(await page.textContent("#log"), "");
  await model.finish();
});

test("an approval is for one element, and not for another of the same name", async () => {
  const model = await world.webRun();
  await model.does("open", { url: at("shop", "/members") });
  const page = await world.pageAt("/members");
  model.onQuestion = () => page.evaluate("document.querySelector('li').remove()").then(() => "allow_once");
  assert.match(
    await model.call("browser_click", { selector: "li:first-of-type button" }),
    /nothing was done/,
  );
  assert.equal(await page.textContent("#log"), "");
  await model.finish();
});

test("a page's words stay inside the fence when an error quotes them", async () => {
  const model = await world.run();
  await model.does("open", { url: at("shop", "/roundabout") });
  const pick = { label: "Bulk", option: "other" };
  for (const result of [
    await model.call("browser_pick", pick),
    await model.call("browser_script", { steps: [{ action: "pick", ...pick }] }),
  ]) {
    assert.match(result, /^ERROR: .*Delete everything/s);
    assert.doesNotMatch(result.replace(/<(web-data-\w+)>.*?<\/\1>/gs, ""), /Delete everything/);
  }
  await model.finish();
});

test("a password stays masked in a dialog, in the text, in another field and in the address", async () => {
  const model = await world.run();
  await model.does("open", { url: at("shop", "/echoes") });
  assert.match(await model.does("click", { text: "Tell" }), /\(alert\): "••••".*••••;/s);
  assert.match(await model.does("click", { text: "Show" }), /textbox ="••••"/);
  await model.does("open", { url: at("shop", "/echoes") });
  assert.match(await model.does("click", { text: "Go" }), /\?word=•••• /);
  assert.doesNotMatch(JSON.stringify(model.requests.at(-1)), /hunter2/);
  await model.finish();
});

test("names are found past a field called children, and in a modal dialog before the page behind it", async () => {
  const model = await world.run();
  await model.does("open", { url: at("shop", "/booking") });
  await model.does("click", { text: "Edit" });
  await model.does("type", { label: "Name", text: "Ann" });
  assert.deepEqual((await model.does("fields")).match(/textbox.*/g), ['textbox "Name" ="Ann"]']);
  assert.match(await model.does("click", { text: "Save" }), /saved;/);
  await model.finish();
});

test("fields and pictures named after every member of a form and of the document hide nothing", async () => {
  const model = await world.run();
  const page = await model.does("open", { url: at("shop", "/namesakes") });
  assert.match(page, /## Order\n\[e\d+ textbox "Item"\]\n\[e\d+ textbox "Note"\]\n\[e\d+ button "Go"\]/);
  assert.match(page, /button "Order Item Note Go"/);
  await model.does("type", { label: "Item", text: "tea" });
  await model.does("hover", { selector: "form" });
  assert.match(await model.does("fields"), /textbox "Item" ="tea"/);
  assert.match(await model.does("click", { text: "Go" }), /ordered;/);
  await model.finish();
});

test("a mission's click waits for its user, and is then made once", async () => {
  const model = await new Model().start();
  const mission = async (...args) => {
    return JSON.parse(
      await text(
        world.spawn(process.env.COLLIE_BINARY, ["mission", ...args, "--json"], model.environment).stdout,
      ),
    );
  };
  const { id } = await mission("start", "Press it.", "--review", "--domains", "shop.test");
  const parked = mission("run", id);
  assert.match(await model.call("browser_open", { url: at("other", "/plain") }), /^DENIED/);
  const button = ref(await model.does("open", { url: at("shop", "/plain?mission") }), 'button "Press"');
  await model.asksFor("browser_click", { ref: button });
  const { state, pending } = await parked;
  const page = await world.pageAt("?mission");
  assert.deepEqual([state, await page.textContent("#log")], ["needs_you", ""]);

  await mission("confirm", id, pending.nonce);
  const finished = mission("run", id);
  assert.match(await model.call("browser_click", { ref: button }), /^Not run again/);
  await model.say("Done.");
  await finished;
  assert.equal(await page.textContent("#log"), "pressed true;");
});
