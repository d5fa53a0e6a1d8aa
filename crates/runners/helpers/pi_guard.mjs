// A Pi extension that puts every call and every request to Collie first. Pi has no approvals of its own,
// but in RPC mode an extension's questions go to whoever is driving it.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";

/** @typedef {{ cwd: string, ui: { input(title: string, detail: string): Promise<string | undefined> } }} Context */
/** @typedef {{ toolCallId: string, toolName: string, input: { path?: string } }} Call */

/**
 * The path in a form that Pi takes literally, so that the file it opens is the one that Collie ruled on.
 * @param {string} path
 * @param {string} cwd
 * @returns {string}
 */
function settled(path, cwd) {
  const plain = path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "");
  return resolve(
    cwd,
    plain.replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/**
 * @param {Call} call
 * @param {Context} context
 */
async function beforeCall(call, context) {
  call.input.path = settled(call.input.path ?? ".", context.cwd);
  const answer = await context.ui.input("collie:call", JSON.stringify(call));
  return answer === "allow" ? undefined : { block: true, reason: answer ?? "Collie gave no answer." };
}

/**
 * @param {unknown} _request
 * @param {Context} context
 */
async function beforeRequest(_request, context) {
  // This event cannot refuse a request, and an error thrown here would only be logged.
  if ((await context.ui.input("collie:request", "")) !== "allow") process.exit(1);
}

/**
 * Node recompiles its HTTP parser, which is WebAssembly, on another core as soon as a reply comes. That gains
 * a model's stream nothing, and on a small machine every answer from Collie has to queue behind it.
 */
function keepACoreFree() {
  if (!process.versions.bun) setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
}

/** @param {{ on: Function, registerProvider: Function }} pi */
export default function guard(pi) {
  keepACoreFree();
  const route = process.env.COLLIE_ROUTE;
  if (route) pi.registerProvider("collie", JSON.parse(route));
  pi.on("tool_call", beforeCall);
  pi.on("before_provider_request", beforeRequest);
}
