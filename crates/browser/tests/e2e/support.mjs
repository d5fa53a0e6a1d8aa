// A throw-away home with a real bridge, a real Chromium and runs whose model the test plays.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { COLLIE_BINARY, COLLIE_DEV_TOOLS, PATH } = process.env;
const { chromium } = createRequire(join(COLLIE_DEV_TOOLS, "browser/"))("playwright-core");

export const CHROMIUM = PATH.split(":")
  .map((folder) => join(folder, "chromium"))
  .find((path) => existsSync(path));
export const QUIET_FLAGS = [
  "--no-first-run",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost",
];

export async function eventually(what, look, pause = 50) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(pause)) {
    const found = await look();
    if (found) {
      return found;
    }
  }
  assert.fail(`gave up waiting until ${what}`);
}

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  server.unref();
  return server.address().port;
}

/** The ref of the control whose entry in a snapshot begins with `words`, such as `button "Save"`. */
export function ref(snapshot, words) {
  const at = snapshot.indexOf(` ${words}`);
  assert.ok(at >= 0, `no ${words} in:\n${snapshot}`);
  return /e\d+$/.exec(snapshot.slice(0, at))[0];
}

/** A model that does what the test tells it, one reply at a time. */
export class Model {
  requests = [];
  #waiting = [];

  async start() {
    const port = await listen(async (request, response) => {
      this.requests.push(JSON.parse(await text(request)));
      this.#waiting.push(response);
    });
    this.environment = {
      COLLIE_PROVIDER: "openai-compat",
      COLLIE_MODEL: "scripted",
      COLLIE_BASE_URL: `http://127.0.0.1:${port}/v1`,
      COLLIE_MAX_TURNS: "0",
      COLLIE_CONTEXT_TOKENS: "10000000",
    };
    return this;
  }

  async #asked() {
    await eventually(
      "the model is asked",
      () => {
        this.#waiting = this.#waiting.filter((response) => !response.destroyed);
        return this.#waiting.length;
      },
      1,
    );
  }

  async #reply(delta, finish) {
    await this.#asked();
    const chunk = { choices: [{ index: 0, delta, finish_reason: finish }] };
    const response = this.#waiting.shift().writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  }

  asksFor(name, args) {
    const call = {
      index: 0,
      id: `c${this.requests.length}`,
      function: { name, arguments: JSON.stringify(args) },
    };
    return this.#reply({ tool_calls: [call] }, "tool_calls");
  }

  /** Calls a tool, and gives its result, without the definition that follows a tool's first use. */
  async call(name, args = {}) {
    await this.asksFor(name, args);
    await this.#asked();
    const { content } = this.requests.at(-1).messages.findLast((message) => message.role === "tool");
    return content.split("\nYou can now call these tools:\n")[0];
  }

  /** Calls a `browser_*` tool that must work. */
  async does(verb, args) {
    const result = await this.call(`browser_${verb}`, args);
    assert.doesNotMatch(result, /^(ERROR|DENIED)/);
    return result;
  }

  say(content) {
    return this.#reply({ content }, "stop");
  }

  async fail() {
    await this.#asked();
    this.#waiting.shift().writeHead(401).end("{}");
  }
}

export class World {
  root = mkdtempSync(join(tmpdir(), "collie-browser-"));
  project = join(this.root, "project");
  state = join(this.root, "home/.collie");
  environment = { PATH, HOME: join(this.root, "home"), TMPDIR: join(this.root, "tmp") };
  #children = [];

  constructor() {
    for (const folder of [this.project, this.environment.HOME, this.environment.TMPDIR]) {
      mkdirSync(folder);
    }
    process.on("exit", () => this.#children.map((child) => child.kill()));
  }

  spawn(program, args, environment = {}) {
    const env = { ...this.environment, ...environment };
    const child = spawn(program, args, { cwd: this.project, env, stdio: ["ignore", "pipe", "pipe"] });
    child.stderr.resume();
    this.#children.push(child);
    return child;
  }

  /** Starts a command that prints one JSON object once it is up. */
  async serve(args, environment) {
    const child = this.spawn(COLLIE_BINARY, [...args, "--json"], environment);
    const [line] = await once(createInterface(child.stdout), "line");
    return { child, ...JSON.parse(line) };
  }

  async startBridge(environment) {
    this.bridge = await this.serve(["browser-bridge", "--port", String(this.bridge?.port ?? 0)], environment);
    this.environment.COLLIE_BROWSER_BRIDGE_PORT = String(this.bridge.port);
    this.environment.COLLIE_BROWSER_BRIDGE = "on";
  }

  async health() {
    return (await fetch(`http://127.0.0.1:${this.bridge.port}/health`)).json();
  }

  /** A command as a user's own program would send it. */
  async enqueue(command) {
    const token = readFileSync(join(this.state, "bridge-token"), "utf8");
    const headers = { "X-Collie-Bridge": "1", Authorization: `Bearer ${token}` };
    const options = { method: "POST", headers, body: JSON.stringify(command) };
    return (await fetch(`http://127.0.0.1:${this.bridge.port}/enqueue`, options)).json();
  }

  /** The user's browser. Playwright stands for their hands and eyes. */
  async startBrowser({ extension = this.bridge.extension, display } = {}) {
    this.browser = await chromium.launchPersistentContext(join(this.root, "profile"), {
      executablePath: CHROMIUM,
      headless: !display,
      viewport: null,
      env: { ...this.environment, DISPLAY: display },
      ignoreDefaultArgs: ["--disable-extensions", "--disable-infobars", "--enable-automation"],
      args: [
        ...QUIET_FLAGS,
        `--load-extension=${extension}`,
        "--window-size=1280,800",
        "--window-position=0,0",
        "--test-type",
      ],
    });
    this.browser.setDefaultTimeout(60_000);
    // Otherwise Playwright would answer dialogs itself.
    this.browser.on("dialog", () => {});
    this.worker = await eventually("the extension starts", () => this.browser.serviceWorkers()[0]);
    if (extension === this.bridge.extension) {
      await eventually("the extension connects", async () => (await this.health()).extension_connected);
    }
  }

  /** The same with no Playwright, whose debugger would keep the service worker alive. */
  async startBareBrowser() {
    const flags = [
      `--load-extension=${this.bridge.extension}`,
      `--user-data-dir=${join(this.root, "profile")}`,
    ];
    const asRoot = process.getuid() === 0 ? ["--no-sandbox"] : [];
    const size = "--window-size=1280,800";
    const browser = this.spawn(CHROMIUM, [
      "--headless=new",
      size,
      ...QUIET_FLAGS,
      ...flags,
      ...asRoot,
      "about:blank",
    ]);
    await eventually("the extension connects", async () => (await this.health()).extension_connected);
    return browser;
  }

  async extensionPage(name) {
    const page = await this.browser.newPage();
    await page.goto(new URL(`/ui/${name}.html`, this.worker.url()).href);
    return page;
  }

  pageAt(part) {
    return eventually(`a tab shows ${part}`, () =>
      this.browser.pages().findLast((page) => page.url().includes(part)),
    );
  }

  /** What the pill says, or null if there is none. Its shadow root is closed, so this asks the browser. */
  async pill(page) {
    const session = await this.browser.newCDPSession(page);
    const { root } = await session.send("DOM.getDocument", { depth: -1, pierce: true });
    await session.detach();
    return /"data-state","(\w+)"/.exec(JSON.stringify(root))?.[1] ?? null;
  }

  /** `collie run`, with nobody to ask. */
  async run(environment = {}, flags = ["--mode", "auto"]) {
    const model = await new Model().start();
    const args = ["run", "Use the browser.", "--json", ...flags];
    model.child = this.spawn(COLLIE_BINARY, args, { ...model.environment, ...environment });
    const output = text(model.child.stdout);
    model.finish = async () => {
      await model.say("Done.");
      return JSON.parse(await output);
    };
    return model;
  }

  /** A run in the web workbench, whose questions go to `model.onQuestion`. */
  async webRun() {
    const model = await new Model().start();
    const { address, child } = await this.serve(["web", "--port", "0", "--no-open"], model.environment);
    const { origin, search } = new URL(address);
    const post = (path, body) => {
      const options = {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      };
      return fetch(origin + path + search, options);
    };
    Object.assign(model, { child, origin, events: [], questions: [], onQuestion: () => "allow_once" });
    const follow = async (stream) => {
      for await (const line of createInterface(Readable.fromWeb(stream.body))) {
        const event = line.startsWith("data:") ? JSON.parse(line.slice(5)) : {};
        model.events.push(event);
        if (event.type === "permission") {
          model.questions.push(event);
          await post("/api/approve", { ...event, answer: await model.onQuestion(event) });
        }
      }
    };
    model.prompt = async (words) => {
      const session = model.events.findLast((event) => event.session)?.session;
      const query = new URLSearchParams({ q: words, ...(session && { session }) });
      const following = follow(await fetch(`${origin}/api/stream${search}&${query}`)).catch(() => {});
      model.finish = () => model.say("Done.").then(() => following);
    };
    await model.prompt("Use the browser.");
    return model;
  }

  async stop(child) {
    if (child.exitCode === null && child.signalCode === null && child.kill()) {
      await once(child, "exit");
    }
  }

  async close() {
    await this.browser?.close();
    await Promise.all(this.#children.map((child) => this.stop(child)));
    // A browser that is going may still write. `rmSync` would not look for those files when it tries again.
    await rm(this.root, { recursive: true, force: true, maxRetries: 20 });
  }
}
