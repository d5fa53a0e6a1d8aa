// Polls the bridge for commands, and sends back what came of each.

import { messageOf, sleep } from "../shared/basics.js";
import { connection, greet, request, VERSION } from "../shared/bridge.js";
import { carryOut } from "./commands.js";
import { releaseAll, restored } from "./spaces.js";

/** @import {Connection} from "../shared/bridge.js" */
/** @import {Command} from "./commands.js" */
/** @typedef {"connected" | "no-bridge" | "no-token" | "other-browser"} LinkState */

const RETRY_MS = 2000;

/** @type {{state: LinkState, port: number, expectedVersion: string}} */
export const link = { state: "no-bridge", port: 0, expectedVersion: "" };

let isPolling = false;

export async function keepPolling() {
  if (isPolling) {
    return;
  }
  isPolling = true;
  // A request in flight does not keep a service worker alive. A call to the extension API does.
  setInterval(chrome.runtime.getPlatformInfo, 20_000);
  await restored;
  for (;;) {
    link.state = await serve().catch(() => /** @type {const} */ ("no-bridge"));
    // Without the bridge, no run is left to give its tabs back.
    await releaseAll();
    await sleep(RETRY_MS);
  }
}

/**
 * Returns only when the link is lost, with the reason.
 * @returns {Promise<LinkState>}
 */
async function serve() {
  const bridge = await connection();
  link.port = bridge.port;
  const health = await greet(bridge);
  link.expectedVersion = health.expected_version;
  if (!health.isOurs) {
    return "no-token";
  }
  const path = `/poll?v=${VERSION}&browser=${await browserId()}`;
  // The first poll does not wait, so that the popup soon knows where it stands.
  for (let query = "&wait=0"; ; query = "") {
    const response = await request(bridge, path + query, undefined, AbortSignal.timeout(60_000));
    if (!response.ok) {
      return response.status === 409 ? "other-browser" : "no-token";
    }
    link.state = "connected";
    const command = await response.json();
    if (command.id) {
      answer(bridge, command);
    }
  }
}

/**
 * @param {Connection} bridge
 * @param {Command} command
 */
async function answer(bridge, command) {
  const data = await carryOut(command, Boolean(bridge.fresh)).catch((error) => ({ error: messageOf(error) }));
  await request(bridge, "/result", { id: command.id, data }).catch(console.warn);
}

/** Tells this browser from another profile that has the extension too. */
async function browserId() {
  const { browser = crypto.randomUUID() } = await chrome.storage.local.get("browser");
  await chrome.storage.local.set({ browser });
  return browser;
}
