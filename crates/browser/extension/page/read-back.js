// What an element holds, once an action on it is over.

import { heldBefore } from "./forms.js";
import { stillThere } from "./locate.js";
import { linesOf } from "./outline.js";
import { describe, isEditor, isField, tidy, wordsIn } from "./roles.js";
import { isPartlyDrawn } from "./scroll.js";
import { isSecret, MASK } from "./secrets.js";
import { selfAndAncestors } from "./tree.js";
import { isKeyCatcher, valueIn } from "./values.js";

/** @import {Where} from "./forms.js" */

/** @param {Element} element */
function isCutShort(element) {
  return [...selfAndAncestors(element)].slice(0, isEditor(element) ? 4 : 1).some(isPartlyDrawn);
}

/**
 * How the field took `text`. "unknown" if it has gone, or does not give its text back.
 * @param {string} slot
 * @param {string} text
 * @param {Where} where
 * @returns {{result: "exact" | "differs" | "unchanged" | "unknown", shown: string}}
 */
export function typingIn(slot, text, where) {
  const field = stillThere(slot);
  if (!field || isKeyCatcher(field) || isCutShort(field)) {
    return { result: "unknown", shown: "" };
  }
  const [value, typed] = [valueIn(field), text.replaceAll("\r\n", "\n")];
  const isExact = {
    all: value === typed,
    end: value === heldBefore + typed,
    caret: value !== heldBefore && value.includes(typed),
  }[where];
  const shown = isSecret(field)
    ? MASK
    : JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);
  return { result: isExact ? "exact" : value === heldBefore ? "unchanged" : "differs", shown };
}

/**
 * Whether the list shows `label` as chosen. Null if the list has gone.
 * @param {string} slot
 * @param {string} label
 */
export function showsChoice(slot, label) {
  const list = stillThere(slot);
  if (!list) {
    return null;
  }
  if (list instanceof HTMLSelectElement) {
    return [...list.selectedOptions].some((option) => tidy(option.label, 80) === label);
  }
  // A list of several choices shows them as chips beside its field.
  const beside = [...selfAndAncestors(list)].slice(0, 3).map(wordsIn);
  return tidy([valueIn(list), ...beside].join(" "))
    .toLowerCase()
    .includes(label.replace(/…$/, "").toLowerCase());
}

/**
 * A field's exact text, or any other element's lines.
 * @param {string} slot
 */
export function textIn(slot) {
  const element = stillThere(slot);
  if (!element || isSecret(element)) {
    throw new Error(`${element ? describe(element) : "that"} holds a secret or has gone, and is not read.`);
  }
  const lines =
    isField(element) || isEditor(element) ? valueIn(element).split("\n") : linesOf("text", element);
  return { lines: lines.filter((line) => typeof line === "string"), isCutShort: isCutShort(element) };
}
