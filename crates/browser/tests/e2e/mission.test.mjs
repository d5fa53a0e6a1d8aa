// A mission reaches the browser as it does any tool, and its domains and approvals hold there.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { startSites } from "./sites.mjs";
import { Model, World } from "./support.mjs";

const world = new World();
const { at } = await startSites();
await world.startBridge();
await world.startBrowser();
after(() => world.close());

test("a mission keeps to its domains, and a confirmed click is made once, with no model", async () => {
  const model = await new Model().start();
  const environment = { ...model.environment, COLLIE_NOTIFICATIONS: "off" };
  const mission = async (...args) =>
    JSON.parse(
      await text(world.spawn(process.env.COLLIE_BINARY, ["mission", ...args, "--json"], environment).stdout),
    );

  const parked = mission("start", "Close the account.", "--review", "--domains", "shop.test", "--run");
  assert.match(await model.call("browser_open", { url: at("other", "/plain") }), /^DENIED/);
  await model.does("open", { url: at("shop", "/plain") });
  const told = model.call("browser_click", { text: "Delete account" });
  const { id, pending } = await parked;
  const log = (await world.pageAt("/plain")).locator("#log");
  assert.match(pending.target, /^http:\/\/shop\.test:\d+ \(.*Delete account/);
  assert.equal(await log.textContent(), "");

  const finished = mission("confirm", id, pending.nonce, "--run");
  await told;
  assert.equal(await log.textContent(), "deleted;");
  assert.match(await model.call("browser_click", { text: "Delete account" }), /^Not run again/);
  await model.say("Done.");
  assert.deepEqual(
    (await finished).actions.map(({ state }) => state),
    ["executed"],
  );
  assert.equal(await log.textContent(), "deleted;");
});

test("a password that waits for approval is typed by a later process, and is in no record", async () => {
  const model = await new Model().start();
  const environment = { ...model.environment, COLLIE_NOTIFICATIONS: "off" };
  const mission = (...args) =>
    text(world.spawn(process.env.COLLIE_BINARY, ["mission", ...args, "--json"], environment).stdout);

  const parked = mission("start", "Sign in.", "--review", "--domains", "shop.test", "--run");
  await model.does("open", { url: at("shop", "/signin") });
  const told = model.call("browser_type", { label: "Kennwort", text: "zq7c" });
  const { id, pending } = JSON.parse(await parked);
  const finished = mission("confirm", id, pending.nonce, "--run");
  await told;
  assert.equal(await (await world.pageAt("/signin")).inputValue("[type=password]"), "zq7c");
  await model.say("Done.");
  assert.doesNotMatch((await parked) + (await finished), /zq7/);
  assert.deepEqual(readdirSync(join(world.state, "held-passwords")), []);
});
