// What the user chose in the popup.

import { covers, holdsMoney, isPrivate } from "./sites.js";

/**
 * @typedef {object} Preferences
 * @property {number} version
 * @property {"sensitive" | "every"} askOn Which sites ask before Collie may open or read them.
 * @property {string[]} sensitive Domains that ask, beside the built-in ones.
 * @property {string[]} allowed Hosts that the user has allowed for good.
 * @property {string[]} synthetic Hosts that get DOM events in place of the debugger's input.
 */

/** @type {Preferences} */
const DEFAULTS = { version: 1, askOn: "sensitive", sensitive: [], allowed: [], synthetic: [] };

/** @returns {Promise<Preferences>} */
export async function preferences() {
  const stored = /** @type {{preferences?: Preferences}} */ (await chrome.storage.local.get("preferences"));
  if ((stored.preferences?.version ?? 1) > DEFAULTS.version) {
    throw new Error("the extension's settings were saved by a newer version. Load that version again.");
  }
  return { ...DEFAULTS, ...stored.preferences };
}

/** @param {Partial<Preferences>} changes */
export async function savePreferences(changes) {
  await chrome.storage.local.set({ preferences: { ...(await preferences()), ...changes } });
}

/**
 * Why the user must be asked before Collie reads this site. Empty if they need not be.
 * @param {string} host
 */
export async function reasonToAsk(host) {
  const { askOn, sensitive, allowed } = await preferences();
  if (covers(sensitive, host)) {
    return "It is on your list of sensitive sites.";
  }
  if (allowed.includes(host) || allowed.includes(host.replace(/^www\./, ""))) {
    return "";
  }
  if (holdsMoney(host)) {
    return "It looks like a bank, payment, brokerage or wallet site.";
  }
  if (isPrivate(host)) {
    return "It is on your private network.";
  }
  return askOn === "every" ? "You chose to be asked about every site." : "";
}
