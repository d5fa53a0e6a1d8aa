// Requests to the bridge on this computer.

/**
 * @typedef {object} Connection
 * @property {number} port
 * @property {string} token Empty until the user has given one.
 * @property {boolean} [fresh] Collie started this browser itself, so it has no user and no logins.
 */

/** @typedef {{expected_version: string, proof?: string}} Health */

export const VERSION = chrome.runtime.getManifest().version;

/** @returns {Promise<Connection>} */
export async function connection() {
  const { pasted } = /** @type {{pasted?: Connection}} */ (await chrome.storage.local.get("pasted"));
  return (
    pasted ??
    fetch(chrome.runtime.getURL("bridge.json"))
      .then((response) => response.json())
      .catch(() => ({ port: 8677, token: "" }))
  );
}

/**
 * Any program can listen on the port, so the token goes only to one that shows it has it already.
 * @param {Connection} to
 * @returns {Promise<Health & {isOurs: boolean}>}
 */
export async function greet(to) {
  const challenge = crypto.randomUUID();
  const response = await fetch(`http://127.0.0.1:${to.port}/health?challenge=${challenge}`, {
    signal: AbortSignal.timeout(10_000),
  });
  const health = /** @type {Health} */ (await response.json());
  const expected = to.token && (await sign(to.token, `collie-bridge-v1|${to.port}|${challenge}`));
  return { ...health, isOurs: Boolean(expected) && health.proof === expected };
}

/**
 * @param {Connection} to A bridge that has been greeted.
 * @param {string} path
 * @param {unknown} [body] With one, the request is a POST.
 * @param {AbortSignal} [signal]
 */
export function request(to, path, body, signal) {
  return fetch(`http://127.0.0.1:${to.port}${path}`, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      "X-Collie-Bridge": "1",
      Authorization: `Bearer ${to.token}`,
      "Content-Type": "application/json",
    },
    // Half of a surrogate pair, which a page can hold, is not valid JSON text to the bridge.
    body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    cache: "no-store",
    signal,
  });
}

/**
 * @param {string} token
 * @param {string} text
 */
async function sign(token, text) {
  const bytes = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes.encode(token), algorithm, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes.encode(text)));
  return [...signature].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
