// The page's words, from the Fluent files in crates/i18n.

import { FluentBundle, FluentResource } from "../vendor/fluent.js";
import { Store } from "./store.js";

let bundle = new FluentBundle("en", { useIsolating: false });

/** A tag that `Intl` takes. */
export const language = new Store("en");

export async function loadWords() {
  /** @type {{language: string, source: string}} */
  const words = await (await fetch("/words")).json();
  bundle = new FluentBundle(words.language, { useIsolating: false });
  bundle.addResource(new FluentResource(words.source));
  document.documentElement.lang = words.language;
  if (words.language !== language.value) language.set(words.language);
}

/** @param {string} id @param {Record<string, string | number>} [values] */
export function t(id, values) {
  return maybe(id, values) ?? id;
}

/**
 * For an id that is made from a name which the pages may not know, such as a tool's.
 * @param {string} id
 * @param {Record<string, string | number>} [values]
 */
export function maybe(id, values = {}) {
  const pattern = bundle.getMessage(id)?.value;
  return pattern ? bundle.formatPattern(pattern, values, []) : undefined;
}
