// Keeps what is in a password or payment field out of results, wherever the page has copied it to.

import { inPage } from "../shared/inject.js";

/** @import {Outcome} from "./commands.js" */
/** @import {Page} from "./page.js" */

/** Anything shorter would turn up in ordinary text by chance. */
const SHORTEST = 6;

/** The secrets that a run has met, which outlive their fields. They are kept in memory only. */
export class Mask {
  /** @type {Set<string>} */
  #known = new Set();

  /** @param {string[]} secrets */
  add(secrets) {
    for (const secret of secrets.filter((each) => each.length >= SHORTEST)) {
      this.#known.add(secret);
    }
  }

  /** @param {string} words */
  hide = (words) => without([...this.#known], words);

  /**
   * @param {Outcome} outcome
   * @returns {Outcome}
   */
  over({ text, url, title, dialogs, ...rest }) {
    const { hide } = this;
    return {
      ...rest,
      text: text && hide(text),
      url: url && hide(url),
      title: title && hide(title),
      dialogs: dialogs?.map((dialog) => ({ ...dialog, message: hide(dialog.message) })),
    };
  }
}

/**
 * What `produce` gives, without anything that is in a secret field now, short codes too.
 * @param {Page} page
 * @param {() => Promise<string>} produce
 */
export async function masked(page, produce) {
  const gather = () => Promise.all(page.frames.map((frame) => inPage(frame, "secrets").catch(() => [])));
  const before = await gather();
  const text = await produce();
  return without([...before, ...(await gather())].flat(), text);
}

/**
 * @param {string[]} secrets
 * @param {string} text
 */
function without(secrets, text) {
  /** @param {string} secret */
  const spellings = (secret) => {
    const inQuery = new URLSearchParams([["", secret]]).toString().slice(1);
    return [secret, JSON.stringify(secret).slice(1, -1), inQuery, inQuery.replaceAll("+", "%20")];
  };
  return secrets
    .flatMap(spellings)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "••••"), text);
}
