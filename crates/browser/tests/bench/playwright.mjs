// Playwright MCP at its defaults, in the same Chromium build.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { CHROMIUM, QUIET_FLAGS } from "../e2e/support.mjs";

export function startPeer(world) {
  const config = join(world.root, "peer.json");
  const launchOptions = {
    executablePath: CHROMIUM,
    headless: true,
    args: QUIET_FLAGS,
    chromiumSandbox: process.getuid() !== 0,
  };
  writeFileSync(
    config,
    JSON.stringify({ browser: { browserName: "chromium", isolated: true, launchOptions } }),
  );
  const program = join(process.env.COLLIE_DEV_TOOLS, "playwright-mcp/node_modules/@playwright/mcp/cli.js");
  const child = spawn(process.execPath, [program, "--config", config], {
    cwd: world.project,
    env: world.environment,
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
    for (;;) {
      const reply = JSON.parse((await lines.next()).value);
      if (reply.id === 1 && !reply.method) {
        return reply.result;
      }
    }
  };
  const ready = ask("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  const does = async (verb, args = {}) => {
    await ready;
    const { content, isError } = await ask("tools/call", { name: `browser_${verb}`, arguments: args });
    if (isError) {
      throw new Error(content[0].text);
    }
    return content[0].text;
  };
  return { ask, does, stop: () => child.stdin.end() && once(child, "exit") };
}
