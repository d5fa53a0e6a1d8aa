// The wallpaper's server under a clock that a test sets, with stand-ins for Open-Meteo and the user's browser.
// It is for a network namespace of its own, where nothing else can be reached.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Rig } from "./rig.mjs";

const TOOLS = process.env.COLLIE_DEV_TOOLS;
const require = createRequire(join(TOOLS, "openapi/"));
const ajv = new (require("ajv/dist/2020"))({ strict: false, validateFormats: false });
const PATH = `${process.env.COLLIE_E2E_PATH}:/usr/sbin:/sbin`;
const FAKETIME = readdirSync("/usr/lib")
  .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
  .find(existsSync);

execFileSync("ip", ["link", "set", "lo", "up"], { env: { PATH } });

export const DAY = "2030-03-05";
export const OSLO = { name: "Oslo", region: "Norway", latitude: 59.91273, longitude: 10.74609 };
/** Each sky, with a weather code and whether it is day. */
export const SKIES = {
  clear: [1, 1],
  cloudy: [3, 1],
  rain: [63, 1],
  storm: [95, 1],
  snow: [73, 1],
  fog: [45, 1],
  night: [0, 0],
};
export const SCREENS = [
  { width: 1280, height: 720 },
  { width: 1920, height: 1080 },
  { width: 3440, height: 1440 },
];
const APPS = ["Terminal", "Firefox", "Notes", "Files"].map((label) => ({ label, path: "true" }));
const placed = (clock, music, launcher, command) => ({
  clock: { slot: clock, place: OSLO },
  music: { slot: music },
  launcher: { slot: launcher, apps: APPS },
  command: { slot: command },
});
export const PLACEMENTS = {
  usual: placed("tr", "tr", "bl", "bottom"),
  "top-left": placed("tl", "tl", "br", "bottom"),
  left: placed("tl", "tl", "bl", "bl"),
  bottom: placed("bl", "br", "br", "bottom"),
  middle: placed("center", "center", "bottom", "center"),
  corners: placed("br", "tr", "tl", "bl"),
};

export async function eventually(what, holds) {
  for (const end = Date.now() + 90_000; !(await holds()); await sleep(50)) assert.ok(Date.now() < end, what);
}

/** No key may be there that the schema lacks. */
function closed(schema, description) {
  if (schema.$ref) return closed(description.components.schemas[schema.$ref.split("/").at(-1)], description);
  if (schema.items) return { ...schema, items: closed(schema.items, description) };
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([name, inner]) => [
    name,
    closed(inner, description),
  ]);
  return { ...schema, properties: Object.fromEntries(properties), additionalProperties: false };
}

const OPERATIONS = Object.fromEntries(
  Object.entries({ "/v1/forecast": "forecast", "/v1/search": "geocoding" }).map(([path, name]) => {
    const description = require("yaml").parse(readFileSync(join(TOOLS, `open-meteo/${name}.yml`), "utf8"));
    return [path, { ...description.paths[path].get, description }];
  }),
);

function conform(url, status, reply) {
  const { parameters, responses, description } = OPERATIONS[url.pathname];
  for (const { name, required } of parameters) assert.ok(!required || url.searchParams.has(name), name);
  for (const [name, text] of url.searchParams) {
    const { schema } = parameters.find((each) => each.name === name);
    const value = { array: text.split(","), integer: Number(text) }[schema.type] ?? text;
    assert.ok(ajv.validate(schema, value), `${name}: ${ajv.errorsText()}`);
  }
  // The description has no 429, so that is held to the one error that it has.
  const { schema } = responses[status === 200 ? 200 : 400].content["application/json"];
  assert.ok(ajv.validate(closed(schema, description), reply), ajv.errorsText());
}

async function openMeteo(t, rig) {
  const meteo = { asked: [], sky: SKIES.clear, status: 200 };
  const answer = ({ pathname, searchParams }) => {
    if (meteo.status !== 200) return { error: true, reason: "Too many requests" };
    const { name, latitude, longitude } = OSLO;
    const results = [{ id: 3143244, name, latitude, longitude, admin1: name, country: "Norway" }];
    if (pathname === "/v1/search") return searchParams.get("name") === name ? { results } : {};
    const temperature_2m = searchParams.get("temperature_unit") === "fahrenheit" ? 54.3 : 12.4;
    const [weather_code, is_day] = meteo.sky;
    return {
      latitude,
      longitude,
      current: { time: `${DAY}T08:00`, interval: 900, temperature_2m, weather_code, is_day },
    };
  };
  const server = createServer((request, response) => {
    const url = new URL(request.url, "http://127.0.0.1");
    meteo.asked.push(url);
    try {
      conform(url, meteo.status, answer(url));
    } catch (fault) {
      rig.faults.push(fault.stack);
    }
    response.writeHead(meteo.status, { connection: "close" }).end(JSON.stringify(answer(url)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  rig.env.COLLIE_OPEN_METEO_BASE_URL = `http://127.0.0.1:${server.address().port}`;
  return meteo;
}

const signal = (id, kind, link = null) => {
  const [source, ...key] = id.split(":");
  const [title, detail, evidence] = ["", "", key.join(":")];
  return { id, source, project: null, kind, title, detail, when: null, link, evidence, untrusted: true };
};
export const DRAFT_LINK = "https://mail.test/#drafts?compose=m1";
export const PULL_LINK = "https://github.test/me/shop/pull/41";

/** Two drafts and three other things to do. */
export function sampleReport(changes = {}) {
  const signals = [
    signal(`github:${PULL_LINK}`, "needs_you", PULL_LINK),
    signal("local:shop", "stale"),
    signal("calendar:e1", "needs_you", "https://calendar.test/e1"),
    signal("gmail:t1", "ready", DRAFT_LINK),
    signal("gmail:t2", "ready", "https://mail.test/#drafts?compose=m2"),
  ];
  const item = (title, detail, { id, link }) => ({ title, detail, signal_ids: [id], link });
  const draft = (thread_id) => ({
    account: "me@home.test",
    draft_id: `r-${thread_id}`,
    thread_id,
    answers: "m0",
  });
  return {
    schema: "collie.morning_report/1",
    date: DAY,
    greeting: "Good morning",
    headline: "Five small things, and the date fix is proved.",
    summary: "Two replies are drafted and one review is waiting. Your first meeting is at half past ten.",
    wins: [{ title: "Verified: Fix the date parser", detail: "shop" }],
    yours: [
      item("Review #41: Round prices once", "shop", signals[0]),
      item("Push the work in shop", "3 commits, 4 days old", signals[1]),
      item("Answer the invitation: Planning", "Thursday, 14:00", signals[2]),
    ],
    ready: [
      item("Draft reply to Zoë: Déjeuner?", "Lunch at 12?", signals[3]),
      item("Draft reply to Sam: Invoice", "", signals[4]),
    ],
    today: [{ title: "Stand-up", detail: "10:30" }],
    projects: [{ project: "shop", line: "One review, and 3 commits to push" }],
    reads: [],
    drafts: [draft("t1"), draft("t2")],
    signals,
    sources: [],
    provenance: { built_at: `${DAY}T08:00:00Z`, model: null, cost_usd: null, dropped: 0, notes: [] },
    ...changes,
  };
}

/** A program that is ended when test `t` is. */
export function spawnFor(t, env, program, args) {
  const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "ignore"] });
  const ended = once(child, "exit");
  t.after(async () => {
    child.kill();
    await ended;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return Object.assign(child, { ended, line: async () => (await lines.next()).value });
}

/** A session bus, and on it mpv with two silent tracks. */
export async function startPlayer(t, rig) {
  const env = { PATH, HOME: rig.env.HOME };
  const bus = spawnFor(t, env, "dbus-daemon", ["--session", "--nofork", "--print-address"]);
  rig.env.DBUS_SESSION_BUS_ADDRESS = await bus.line();
  const socket = join(rig.root, "mpv");
  const track = (title) => ["--{", `--force-media-title=${title}`, "av://lavfi:anullsrc", "--}"];
  const args = ["--ao=null", "--no-video", "--no-terminal", `--input-ipc-server=${socket}`];
  const tracks = [...track("Morning Mood"), ...track("<b>朝</b> Aubade")];
  const { DBUS_SESSION_BUS_ADDRESS } = rig.env;
  return Object.assign(spawnFor(t, { ...env, DBUS_SESSION_BUS_ADDRESS }, "mpv", [...args, ...tracks]), {
    socket,
  });
}

/** With `at`, the time of day in UTC at which the server's clock starts; with null, the real clock. */
export async function startDesk(
  t,
  browser,
  { at = "08:00", report = sampleReport(), widgets, prepare, ...more } = {},
) {
  const contexts = [];
  let offset = 0;
  const setUp = async (rig) => {
    rig.meteo = await openMeteo(t, rig);
    rig.state = (name) => JSON.parse(rig.read(`../.collie/${name}`));
    rig.save = (name, value) => {
      rig.write(`../.collie/${name}.new`, typeof value === "string" ? value : JSON.stringify(value));
      renameSync(join(rig.project, `../.collie/${name}.new`), join(rig.project, `../.collie/${name}`));
    };
    rig.saveReport = (each) => rig.save(`morning-report/${each.date}.json`, each);
    rig.program = (name, script) => {
      rig.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`);
      chmodSync(join(rig.project, `../bin/${name}`), 0o755);
      return join(rig.project, `../bin/${name}`);
    };
    rig.write("../opened", "");
    rig.opened = () => rig.read("../opened").split("\n").filter(Boolean);
    rig.setClock = async (time, day = DAY) => {
      const moment = Date.parse(`${day}T${time}Z`);
      offset = Math.ceil((moment - Date.now()) / 1000);
      rig.save("clock", `+${offset}\n`);
      for (const context of contexts) await context.clock.setSystemTime(moment);
    };
    Object.assign(rig.env, { TZ: "UTC", BROWSER: rig.program("browser", 'echo "$1" >>"$HOME/opened"') });
    if (at) {
      await rig.setClock(at);
      const file = join(rig.env.HOME, ".collie/clock");
      const manner = { FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1", NO_FAKE_STAT: "1" };
      Object.assign(rig.env, { LD_PRELOAD: FAKETIME, FAKETIME_TIMESTAMP_FILE: file, ...manner });
    }
    if (report) rig.saveReport(report);
    if (widgets) rig.save("desktop.json", { widgets });
    await prepare?.(rig);
  };
  const rig = await Rig.start(t, browser, { command: ["wallpaper"], prepare: setUp, ...more });
  /** The page's clock is the server's, unless its own timers are what is being tested. */
  rig.show = async ({ hasRealTimers, ...options } = {}) => {
    const prepare = async (context) => {
      await context.addInitScript(instrument);
      if (hasRealTimers) return;
      await context.clock.install({ time: Date.now() + offset * 1000 });
      contexts.push(context);
    };
    const page = await rig.open({ timezoneId: "UTC", prepare, ...options });
    await page.locator(".wall").waitFor();
    return page;
  };
  let moves = 0;
  /** The server keeps a place's weather for a while, so the place moves a little with each new sky. */
  rig.setSky = async (page, sky, others = PLACEMENTS.usual) => {
    rig.meteo.sky = sky;
    const place = { ...OSLO, latitude: 10 + ++moves / 10 };
    rig.save("desktop.json", { widgets: { ...others, clock: { ...others.clock, place } } });
    await lookAgain(page);
  };
  return rig;
}

/** Notes when the sky is drawn, and lets a test hide the page, which a driven browser never does by itself. */
function instrument() {
  const { drawImage } = CanvasRenderingContext2D.prototype;
  globalThis.skyFrames = [];
  CanvasRenderingContext2D.prototype.drawImage = function (image, x, y) {
    if (this.canvas.className === "sky" && y === 0) globalThis.skyFrames.push(performance.now());
    drawImage.call(this, image, x, y);
  };
  globalThis.setHidden = (isHidden) => {
    Object.defineProperty(document, "hidden", { value: isHidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
}

export const setHidden = (page, isHidden) => page.evaluate((value) => globalThis.setHidden(value), isHidden);

/** Has the page read the server afresh, with no wait for its next turn. */
export function lookAgain(page) {
  return page.evaluate(async () => {
    const { refresh, refreshWeather } = await import("/pages/wallpaper/desk.js");
    await Promise.all([refresh(), refreshWeather()]);
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
}

/** The times of the frames that are drawn in the next `ms`. */
export async function framesIn(page, ms) {
  await page.evaluate(() => globalThis.skyFrames.splice(0));
  await sleep(ms);
  return page.evaluate(() => globalThis.skyFrames);
}
