// The wallpaper's widgets and edit mode, and Google in Settings.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { eventually, lookAgain, OSLO, spawnFor, startDesk, startPlayer } from "./desk-rig.mjs";
import { assertAccessible, button, CHECK, fix, launch } from "./rig.mjs";

const browser = await launch();
after(() => browser.close());
const start = (t, options) => startDesk(t, browser, { at: "15:04", report: null, ...options });
const shows = (page, text) => page.getByText(text).first().waitFor();

test("the weather is for a place that the user finds, and is asked for four times an hour", async (t) => {
  const rig = await start(t);
  const page = await rig.show();
  assert.match(await page.locator(".wall-clock").innerText(), /^3:0\dPM\s+Tuesday, March 5$/);
  await button(page, "Edit the desktop").click();
  const field = page.getByRole("textbox", { name: "Town or city" });
  await field.fill("Ærø & 北京");
  assert.deepEqual(rig.meteo.asked, []);
  await field.press("Enter");
  await shows(page, "No place has that name.");
  assert.equal(rig.meteo.asked[0].searchParams.get("name"), "Ærø & 北京");
  await field.fill("Oslo");
  await button(page, "Find").click();
  await button(page, "Oslo, Norway").click();
  await shows(page, "12° Clear · Oslo");
  assert.deepEqual(rig.state("desktop.json").widgets, { clock: { place: OSLO } });
  assert.equal(rig.meteo.asked[2].searchParams.get("latitude"), "59.91");
  await button(page, "°F").click();
  await shows(page, "54° Clear · Oslo");
  await assertAccessible(page);

  const at = async (time) => {
    await rig.setClock(time);
    await lookAgain(page);
    return [rig.meteo.asked.length, (await page.locator(".wall-weather").innerText()).trim()];
  };
  assert.deepEqual(await at("15:18"), [4, "54° Clear · Oslo"]);
  rig.meteo.status = 429;
  assert.deepEqual(await at("15:30"), [5, "54° Clear · Oslo"]);
  assert.deepEqual(await at("15:31"), [5, "54° Clear · Oslo"]);
  assert.deepEqual(await at("17:30"), [6, "Weather unavailable"]);
  await button(page, "Find").click();
  await field.fill("Oslo");
  await field.press("Enter");
  await shows(page, "Open-Meteo answered 429 Too Many Requests");
  Object.assign(rig.meteo, { status: 200, sky: [61, 1] });
  assert.deepEqual(await at("17:40"), [8, "54° Rain · Oslo"]);
});

test("the music controls work a real player", async (t) => {
  let player;
  const rig = await start(t, { prepare: async (rig) => (player = await startPlayer(t, rig)) });
  const page = await rig.show();
  const ask = async (property) => {
    const socket = connect(player.socket);
    socket.write(`${JSON.stringify({ command: ["get_property", property] })}\n`);
    for await (const line of createInterface(socket)) {
      if (JSON.parse(line).event) continue;
      socket.destroy();
      return JSON.parse(line).data;
    }
  };
  await shows(page, "Morning Mood");
  await button(page, "Pause").click();
  await button(page, "Play").waitFor();
  assert.equal(await ask("pause"), true);
  await button(page, "Next track").click();
  await shows(page, "<b>朝</b> Aubade");
  assert.equal(await ask("playlist-pos"), 1);
  await button(page, "Previous track").click();
  await shows(page, "Morning Mood");
  await button(page, "Play").click();
  await button(page, "Pause").waitFor();
  assert.deepEqual([await ask("pause"), await ask("playlist-pos")], [false, 0]);
  player.kill();
  await page.locator(".wall-music").waitFor({ state: "detached" });
});

test("edit mode moves widgets and fills the dock, whose apps start without Collie's keys", async (t) => {
  const rig = await start(t, {
    widgets: { system: { on: true, slot: "br" } },
    env: { OPENAI_API_KEY: "dummy-key-123456" },
  });
  const app = rig.program("my notes; true", 'echo "key=$OPENAI_API_KEY" >>"$HOME/opened"');
  const page = await rig.show();
  await button(page, "Add apps").click();
  await page.getByRole("textbox", { name: "Program or path" }).fill(app);
  await page.getByRole("textbox", { name: "Name" }).fill("Notes");
  await button(page, "Add").click();
  await page.getByRole("group", { name: "Clock" }).getByRole("button", { name: "Top left" }).click();
  await page.locator('.slot[data-slot="tl"] .wall-clock').waitFor();
  await page.getByRole("switch", { name: "Logo and name" }).click();
  await page.locator(".wall-brand").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await button(page, "Notes").dblclick();
  await eventually("it starts", () => rig.opened().length > 1);
  await lookAgain(page);
  assert.deepEqual(rig.opened().slice(1), ["key="]);
  assert.deepEqual(rig.state("desktop.json").widgets, {
    system: { on: true, slot: "br" },
    launcher: { apps: [{ label: "Notes", path: app }] },
    clock: { slot: "tl" },
    brand: { on: false },
  });

  rig.save("desktop.json", '{"widgets": ');
  await page.locator(".wall-brand").waitFor();
  await button(page, "Edit the desktop").click();
  await shows(page, "it is not valid JSON");
});

test("the command bar starts a run, takes its approval, and shows the verdict", async (t) => {
  const rig = await start(t, { env: { COLLIE_MODE: "interactive", COLLIE_CHECK: CHECK } });
  const page = await rig.show();
  rig.steps.push(fix(), { text: "It adds now." });
  await page.getByPlaceholder("Give Rowan a task").fill("Fix the sums");
  await page.keyboard.press("Enter");
  await button(page, "Allow").waitFor();
  await page.reload();
  await shows(page, "Fix the sums");
  await assertAccessible(page);
  await button(page, "Allow").click();
  await page.locator(".approval").getByText(CHECK).waitFor();
  await button(page, "Allow").click();
  await page.locator('.badge[data-tone="verified"]').waitFor();
  await shows(page, "It adds now.");
  assert.match(rig.read("calc.sh"), /\$1 \+ \$2/);

  await button(page, "Open in Collie").click();
  await eventually("the thread opens", () => rig.opened().length === 2);
  const thread = await rig.open({ address: rig.opened()[1] });
  await thread.locator(".gate").waitFor();

  rig.steps.push({ text: [new Promise(() => {})] });
  await page.getByPlaceholder("Reply to Rowan").fill("And the docs");
  await page.keyboard.press("Enter");
  await eventually("the model is asked", () => rig.steps.length === 0);
  assert.match(JSON.stringify(rig.requests.at(-1)), /Fix the sums.*And the docs/);
  await button(page, "Stop").click();
  await shows(page, "Stopped.");
});

test("the star-map is up while a run in a terminal edits code, once its setting is on", async (t) => {
  const rig = await start(t, { env: { COLLIE_CHECK: "off" } });
  const page = await rig.show();
  const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
  rig.steps.push({ ...fix(), text: [first.promise] }, { text: [second.promise, "Done."] });
  const run = spawn(process.env.COLLIE_BINARY, ["run", "Fix it"], {
    cwd: rig.project,
    env: rig.env,
    stdio: "ignore",
  });
  t.after(() => run.kill());
  const ended = once(run, "exit");
  const maps = async (setting) => {
    rig.collie("config", "WALLPAPER_CODE_MAP", setting);
    await lookAgain(page);
    return page.locator(".wall-map").count();
  };
  await eventually("it starts", () => rig.requests.length === 1);
  assert.equal(await maps("on"), 0);
  first.resolve();
  await eventually("it edits", () => rig.requests.length === 2);
  assert.deepEqual([await maps(""), await maps("on")], [0, 1]);
  await page.getByRole("img", { name: "Editing shop: 1 file" }).waitFor();
  second.resolve();
  await ended;
  assert.equal(await maps("on"), 0);
});

test("Settings connects Google, shows each of the five states, and disconnects", async (t) => {
  const python = join(process.env.COLLIE_DEV_TOOLS, "api-descriptions/bin/python");
  const script = join(import.meta.dirname, "../../../morning/tests/e2e/serve_google.py");
  const google = spawnFor(t, { COLLIE_DEV_TOOLS: process.env.COLLIE_DEV_TOOLS }, python, ["-B", script]);
  const change = async (attributes) => {
    google.stdin.write(`${JSON.stringify(attributes)}\n`);
    return JSON.parse(await google.line());
  };
  const rig = await start(t, { command: ["app"], env: { COLLIE_GOOGLE_BASE_URL: await google.line() } });
  const page = await rig.open({ address: `${rig.url.href}#/settings/connections` });
  const state = (name) => page.locator(`.google[data-state="${name}"]`).waitFor();
  const choose = (client) =>
    page.locator(".google input").setInputFiles({
      name: "client.json",
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify(client)),
    });
  const signIn = async (begin) => {
    const earlier = rig.opened().length;
    await begin();
    await shows(page, "Finish signing in on Google's page.");
    await eventually("Google's page opens", () => rig.opened().length > earlier);
    await fetch(rig.opened().at(-1));
  };
  await state("not_set_up");
  await choose({ web: {} });
  await shows(page, "it is for a web application");

  await change({ withheld: ["calendar.events.owned.readonly"] });
  await signIn(() => choose({ installed: { client_id: "id.apps.test", client_secret: "dummy-secret" } }));
  await state("partial");
  await shows(page, "Collie may not read your events.");
  await assertAccessible(page);
  await change({ withheld: [] });
  await signIn(() => button(page, "Connect again").click());
  await state("connected");
  await shows(page, "me@home.test");

  await change({ grants: {} });
  await page.reload();
  await state("needs_reconnect");
  await button(page, "Connect again").click();
  await page.getByRole("link", { name: "Open Google's page" }).waitFor();
  await button(page, "Cancel").click();
  await signIn(() => button(page, "Connect again").click());
  await state("connected");
  await button(page, "Disconnect").click();
  await state("not_connected");
  assert.deepEqual(await change({}), { grants: 0, faults: [] });

  await signIn(() => button(page, "Connect").click());
  await state("connected");
  google.kill();
  await google.ended;
  await button(page, "Disconnect").click();
  await shows(page, "Cannot reach Google");
  assert.ok(rig.state("google.json").grant);
  await button(page, "Delete it here anyway").click();
  await shows(page, "deleted here, but not revoked");
  assert.ok(existsSync(join(rig.env.HOME, ".collie/google.json")) && !rig.state("google.json").grant);
});
