import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startSites } from "./sites.mjs";
import { World } from "./support.mjs";

async function connected(context) {
  const world = new World();
  context.after(() => world.close());
  await world.startBridge();
  return { world, browser: await world.startBareBrowser() };
}

test("after two idle minutes the extension answers, and a closed browser is reported gone", async (context) => {
  const { at } = await startSites();
  const [alive, closed] = [await connected(context), await connected(context)];
  closed.browser.kill();
  assert.equal(
    (await alive.world.enqueue({ action: "open", url: at("shop", "/plain") })).data.title,
    "plain",
  );
  await alive.world.enqueue({ action: "eval", arguments: { expr: "console.log('before the wait')" } });
  await sleep(125_000);

  // The console is kept only in the worker's memory, so this is the same worker.
  assert.match((await alive.world.enqueue({ action: "console" })).data.text, /before the wait/);
  assert.match((await alive.world.enqueue({ action: "click", text: "Press" })).data.text, /pressed true/);
  const { error } = await closed.world.enqueue({ action: "read", timeout: 600 });
  assert.match(error, /not connected: it was last heard from at \d\d:\d\d:\d\d/);
});
