// What has been typed and not sent, for each thread. It outlasts a reload.

import { Store } from "../lib/store.js";

/** @type {Map<string, Store<string>>} */
const drafts = new Map();

/** @param {string} thread empty for a new one */
export function draftOf(thread) {
  const known = drafts.get(thread);
  if (known) return known;
  const key = `collie.draft.${thread}`;
  const draft = new Store(sessionStorage.getItem(key) ?? "");
  draft.watch(() => {
    try {
      sessionStorage.setItem(key, draft.value);
    } catch {
      // A draft that is too long to store is still in the field.
    }
  });
  drafts.set(thread, draft);
  return draft;
}

/**
 * Returns words that nothing acted on.
 * @param {string} thread
 * @param {string[]} texts
 */
export function handBack(thread, texts) {
  const draft = draftOf(thread);
  if (texts.length > 0) draft.set([...texts, draft.value].filter(Boolean).join("\n\n"));
}

/**
 * The run that this tab has steered and has not seen end, or "". It may end with those words unsent.
 * @param {string} thread
 */
export function steeredRun(thread) {
  return sessionStorage.getItem(`collie.steered.${thread}`) ?? "";
}

/** @param {string} thread @param {string} run */
export function setSteeredRun(thread, run) {
  sessionStorage.setItem(`collie.steered.${thread}`, run);
}
