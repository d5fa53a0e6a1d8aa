// Filling in fields where no key or click would do.

import { ofPick, optionWords } from "./consequence.js";
import { giveFile } from "./give-file.js";
import { kept } from "./locate.js";
import { describe, isEditor, isTypable, tidy } from "./roles.js";
import { actual, everyElement, innermost, parentOf, selfAndAncestors } from "./tree.js";
import { isKeyCatcher, valueIn } from "./values.js";

/** @typedef {"all" | "end" | "caret"} Where What typing replaces, or where it goes. */

/** These take a whole value, and not keys. */
const SET_WHOLE = ["color", "date", "datetime-local", "month", "range", "time", "week"];

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** What the field that is being typed in held before. It stays here, since it may be a secret. */
export let heldBefore = "";

/**
 * Readies a field for typing, and says how it takes text. One that takes it "whole" has it already.
 * @param {string} slot
 * @param {string} text
 * @param {Where} where
 * @returns {"whole" | "parts" | "line" | "area" | "editor"}
 */
export function focus(slot, text, where) {
  const element = kept(slot);
  const isInput = element instanceof HTMLInputElement;
  heldBefore = valueIn(element);
  if (isInput && SET_WHOLE.includes(element.type)) {
    if (where !== "all") {
      throw new Error(`${describe(element)} takes only a whole value.`);
    }
    element.value = text;
    if (element.value !== text) {
      element.value = heldBefore;
      throw new Error(
        `${describe(element)} does not take that. Dates are like 2030-01-31, times like 18:30.`,
      );
    }
    element.focus();
    announceChange(element);
    return "whole";
  }
  if (!(element instanceof HTMLElement) || !isTypable(element)) {
    throw new Error(`${describe(element)} is not a field that can be typed in.`);
  }
  // Chrome takes a line break in such a field for Enter, and sends the form.
  if (isInput && /[\r\n]/.test(text)) {
    throw new Error(`${describe(element)} takes one line, so nothing was typed. \`submit\` presses Enter.`);
  }
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  const part = firstPart(element);
  if (part && text) {
    part.focus();
    return "parts";
  }
  element.focus();
  if (where !== "caret") {
    if (isInput || element instanceof HTMLTextAreaElement) {
      element.select();
    } else if (element.isContentEditable) {
      getSelection()?.selectAllChildren(actual(element));
    }
  }
  if (where === "end") {
    // A number or e-mail field has no `setSelectionRange`.
    getSelection()?.modify("move", "forward", "character");
  }
  const focused = innermost((root) => root.activeElement);
  if (
    !focused ||
    ![...selfAndAncestors(element)].includes(focused) ||
    (focused === document.body && isInput)
  ) {
    throw new Error(`the page keeps the focus away from ${describe(element)}, so nothing was typed.`);
  }
  return isEditor(element) || isKeyCatcher(element) ? "editor" : isInput ? "line" : "area";
}

/**
 * A date may be drawn as a part each for its day, month and year, which take keys one by one and pass the focus on.
 * @param {Element} field One of the parts, or the hidden field that holds the whole.
 */
function firstPart(field) {
  const parts = "[role=spinbutton][contenteditable=true]";
  const part = field.ariaHidden === "true" ? parentOf(field)?.querySelector(parts) : field;
  return part instanceof HTMLElement && part.matches(parts) ? part : undefined;
}

/** @param {string} slot */
export function isExpanded(slot) {
  return kept(slot).ariaExpanded === "true";
}

/**
 * What picking `wanted` would do. `label` is the option's whole label, or null if the element is not a plain list.
 * @param {string} slot
 * @param {string} wanted
 */
export function planPick(slot, wanted) {
  const element = kept(slot);
  const option = element instanceof HTMLSelectElement ? optionOf(element, wanted) : undefined;
  const words = option ? optionWords(option) : wanted;
  return { label: option ? tidy(option.label, 80) : null, consequence: ofPick(element, words) };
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
 * The upload field that is, or is inside, the element.
 * @param {string} slot
 */
function uploadField(slot) {
  const element = kept(slot);
  const named = (element instanceof HTMLLabelElement && element.control) || element;
  const within = [named, ...everyElement(named)].filter((each) => each.matches("input[type=file]"));
  const [input, other] = within.length > 0 ? within : uploadFieldsOver(named);
  return input instanceof HTMLInputElement && !other ? input : undefined;
}

/**
 * A page often styles an upload field by laying it, unseen, over a button beside it.
 * @param {Element} button
 */
function uploadFieldsOver(button) {
  const { x, y, width, height } = button.getBoundingClientRect();
  const [across, down] = [x + width / 2, y + height / 2];
  return [...(parentOf(button)?.querySelectorAll("input[type=file]") ?? [])].filter((field) => {
    const { left, right, top, bottom } = field.getBoundingClientRect();
    return left < across && across < right && top < down && down < bottom;
  });
}

/** @param {string} slot */
export function isUploadField(slot) {
  return uploadField(slot) !== undefined;
}

/**
 * @param {string} slot
 * @param {{name: string, type: string, base64: string}} file
 */
export function attach(slot, file) {
  const input = uploadField(slot);
  if (!input) {
    throw new Error(`${describe(kept(slot))} is not an upload field. browser_fields lists them.`);
  }
  giveFile.call(input, file);
}
