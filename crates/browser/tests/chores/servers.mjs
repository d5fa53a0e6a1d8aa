// Starts a real app's server in a folder of its own.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { eventually } from "../e2e/support.mjs";

export const PASSWORD = "plum-Tree-41";

export function tool(path) {
  return join(process.env.COLLIE_DEV_TOOLS, path);
}

export class App {
  folder = mkdtempSync(join(tmpdir(), "collie-app-"));
  environment = { PATH: process.env.PATH, HOME: this.folder, LANG: "C.UTF-8" };
  #server;

  static async create(language) {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    return Object.assign(new App(), { language, port: String(port), url: `http://127.0.0.1:${port}` });
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, contents) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), contents);
  }

  run(program, ...args) {
    return execFileSync(program, args, { cwd: this.folder, env: this.environment, encoding: "utf8" });
  }

  /** The first column of each row that `query` gives. */
  async column(database, query) {
    const { DatabaseSync } = await import("node:sqlite");
    const db = new DatabaseSync(this.path(database), { readOnly: true });
    db.exec("pragma busy_timeout = 5000");
    const rows = db.prepare(query).all();
    db.close();
    return rows.map((row) => Object.values(row)[0]);
  }

  async serve(program, ...args) {
    const server = spawn(program, args, { cwd: this.folder, env: this.environment, stdio: "ignore" });
    this.#server = server;
    process.on("exit", () => server.kill());
    await eventually(
      `${program} answers`,
      () => fetch(this.url, { redirect: "manual" }).catch(() => false),
      200,
    );
    return this;
  }

  async stop() {
    if (this.#server?.kill()) {
      await once(this.#server, "exit");
    }
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 20 });
  }
}
