// Filling in fields where no key or click would do.

import { kept } from "./locate.js";
import { describe, tidy } from "./roles.js";
import { actual, everyElement, innermost, selfAndAncestors } from "./tree.js";

/** These take a whole value, and not keys. */
const SET_WHOLE = ["color", "date", "datetime-local", "month", "range", "time", "week"];

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Readies a field so that typing replaces what it holds. False if it took `text` whole instead.
 * @param {string} slot
 * @param {string} text
 */
export function focus(slot, text) {
  const element = kept(slot);
  const isInput = element instanceof HTMLInputElement;
  if (isInput && SET_WHOLE.includes(element.type)) {
    const before = element.value;
    element.value = text;
    if (element.value !== text) {
      element.value = before;
      throw new Error(
        `${describe(element)} does not take that. Dates are like 2030-01-31, times like 18:30.`,
      );
    }
    element.focus();
    announceChange(element);
    return false;
  }
  if (!(element instanceof HTMLElement) || !element.matches(":read-write")) {
    throw new Error(`${describe(element)} is not a field that can be typed in.`);
  }
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  element.focus();
  if (isInput || element instanceof HTMLTextAreaElement) {
    element.select();
  } else {
    getSelection()?.selectAllChildren(actual(element));
  }
  const focused = innermost((root) => root.activeElement);
  if (
    !focused ||
    ![...selfAndAncestors(element)].includes(focused) ||
    (focused === document.body && isInput)
  ) {
    throw new Error(`the page keeps the focus away from ${describe(element)}, so nothing was typed.`);
  }
  return true;
}

/**
 * The whole label of the option that `wanted` means, or null if the element is not a plain list.
 * @param {string} slot
 * @param {string} wanted
 */
export function optionLabel(slot, wanted) {
  const element = kept(slot);
  return element instanceof HTMLSelectElement ? tidy(optionOf(element, wanted).label, 80) : null;
}

/**
 * @param {string} slot
 * @param {string} wanted
 */
export function pick(slot, wanted) {
  const element = /** @type {HTMLSelectElement} */ (kept(slot));
  optionOf(element, wanted).selected = true;
  announceChange(element);
}

/**
 * @param {HTMLSelectElement} element
 * @param {string} wanted
 */
function optionOf(element, wanted) {
  const words = tidy(wanted).toLowerCase();
  const options = [...element.options].filter((option) => !option.disabled);
  const partial = options.filter((option) => option.label.toLowerCase().includes(words));
  const option =
    options.find((each) => tidy(each.label).toLowerCase() === words) ??
    options.find((each) => each.value === wanted) ??
    (partial.length === 1 ? partial[0] : undefined);
  if (!option) {
    const labels = (partial.length > 0 ? partial : options).map((each) => tidy(each.label, 40));
    throw new Error(
      `${describe(element)} has no one such option. It has ${JSON.stringify(labels.slice(0, 30))}.`,
    );
  }
  return option;
}

/**
 * @param {string} slot
 * @param {{name: string, type: string, base64: string}} file
 */
export function attach(slot, { name, type, base64 }) {
  const element = kept(slot);
  const named = (element instanceof HTMLLabelElement && element.control) || element;
  const all = [...everyElement()].filter((each) => each.matches("input[type=file]"));
  const near = all.filter((each) => named.contains(each));
  const [input, other] = near.length > 0 ? near : all;
  if (!(input instanceof HTMLInputElement) || other) {
    throw new Error(`${describe(element)} is not an upload field. browser_fields lists them.`);
  }
  const transfer = new DataTransfer();
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  transfer.items.add(new File([bytes], name, { type }));
  input.files = transfer.files;
  announceChange(input);
}
