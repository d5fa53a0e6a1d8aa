// Pairs a phone's browser, with the secret that the scanned address has after its `#`.
// An unpaired device may load only this one path, so the modules come through it too.

const part = (/** @type {string} */ name) => `/api/pair?part=${name}`;

/** @type {[typeof import("../vendor/hmac.js"), typeof import("../vendor/fluent.js"), {language: string, source: string}]} */
const [{ sign, bytesToHex, hexToBytes }, { FluentBundle, FluentResource }, words] = await Promise.all([
  import(part("hmac")),
  import(part("fluent")),
  fetch(part("words")).then((response) => response.json()),
]);
const bundle = new FluentBundle(words.language, { useIsolating: false });
bundle.addResource(new FluentResource(words.source));
document.documentElement.lang = words.language;

/** @param {string} title @param {string} [help] */
function show(title, help) {
  for (const [selector, id] of Object.entries({ h1: title, p: help })) {
    const element = /** @type {Element} */ (document.querySelector(selector));
    element.textContent = (id && bundle.formatPattern(bundle.getMessage(id)?.value ?? id, {}, [])) ?? "";
  }
}

function deviceName() {
  const find = (/** @type {string[]} */ names) => names.find((name) => navigator.userAgent.includes(name));
  const system = find(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return [system, find(["Firefox", "Chrome", "Safari"])].filter(Boolean).join(" · ");
}

async function pair() {
  const secret = hexToBytes(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  if (secret.length === 0) throw new Error("the address has no code");
  const nonce = bytesToHex(crypto.getRandomValues(new Uint8Array(16)));
  const key = (/** @type {string} */ label) =>
    sign(secret, new TextEncoder().encode(`collie-pair-v1|${label}|${nonce}`));
  const body = JSON.stringify({ nonce, proof: bytesToHex(key("client")), name: deviceName() });
  const answer = await (await fetch("/api/pair", { method: "POST", body })).json();
  if (answer.server_proof !== bytesToHex(key("server"))) throw new Error(answer.error);
  const pad = key("token");
  localStorage.setItem(
    "collie.token",
    bytesToHex(hexToBytes(answer.sealed_token).map((byte, at) => byte ^ pad[at])),
  );
  location.replace("/");
}

function attempt() {
  show("web-pairing");
  pair().catch(() => show("web-pairing-failed", "web-pairing-failed-help"));
}

// Scanning a new code may reuse this tab, and then only the fragment changes.
addEventListener("hashchange", attempt);
attempt();

export {};
