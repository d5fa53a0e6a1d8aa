import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startSites } from "./sites.mjs";
import { eventually, ref, World } from "./support.mjs";

const world = new World();
after(() => world.close());

const site = join(world.project, "site");
mkdirSync(site);
writeFileSync(join(site, "index.html"), `<h1>Draft</h1><script type="module" src="app.js"></script>`);
writeFileSync(join(site, "app.js"), `document.body.append("The script ran");`);

function browsers() {
  const commandOf = (id) => {
    try {
      return readFileSync(`/proc/${id}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc").filter((id) => commandOf(id).includes(join(world.state, "browser-profiles")));
}

test("with no extension, a page that was just changed is checked in a fresh browser", async () => {
  const model = await world.run({}, []);
  assert.match(
    await model.call("load_tools", { names: ["browser"] }),
    /browser_open, browser_snapshot.*browser_script/,
  );
  assert.match(await model.does("open", { url: "site" }), /fresh headless browser.*# Draft\nThe script ran/s);
  await model.call("write_file", { path: "site/app.js", content: "broken(" });
  await model.does("open", { url: "site/index.html" });
  assert.match(await model.does("console"), /uncaught: SyntaxError/);
  assert.match(await model.does("screenshot"), /The window is 1280 by/);
  assert.notDeepEqual(browsers(), []);
  await model.finish();
  assert.deepEqual([browsers(), readdirSync(join(world.state, "browser-profiles"))], [[], []]);
});

test("a chat keeps its tabs and logins from turn to turn, and its browser ends with it", async () => {
  const at = `http://127.0.0.1:${(await startSites()).port}`;
  const model = await world.webRun();
  await model.does("open", { url: `${at}/login` });
  const page = await model.does("open", { url: `${at}/account` });
  await model.finish();
  await model.prompt("Go on.");
  const typed = await model.does("type", { ref: ref(page, 'textbox "Name"'), text: "Ann" });
  assert.match(typed, /holds exactly that/);
  assert.match(await model.does("open", { url: `${at}/account` }), /# Shipping/);
  await model.finish();
  await world.stop(model.child);
  await eventually("the browser has gone", () => browsers().length === 0);
});

test("a fresh browser dies with its run, and the model is told why it is not the user's", async () => {
  await world.startBridge();
  const model = await world.run({ COLLIE_BROWSER_BRIDGE: "auto" });
  assert.match(
    await model.does("open", { url: "site" }),
    /fresh headless.*not connected: it has not called since/,
  );
  model.child.kill("SIGKILL");
  await once(model.child, "exit");
  await eventually("the browser has gone", () => browsers().length === 0);
});
