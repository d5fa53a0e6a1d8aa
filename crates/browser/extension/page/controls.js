// One control, as the model sees it: `[e4 textbox "Email" ="ann@a.test" required]`.

import { refOf } from "./refs.js";
import { tidy } from "./roles.js";
import { isSecret, MASK } from "./secrets.js";
import { valueIn } from "./values.js";

const MOST_OPTIONS = 12;
const LONGEST_VALUE = 200;

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} title
 */
export function control(element, role, title) {
  const field = (element instanceof HTMLLabelElement && element.control) || element;
  const parts = [refOf(element), role, title, contents(field), ...states(field)];
  return `[${parts.filter(Boolean).join(" ")}]`;
}

/**
 * A value that is too long for its control's own line follows it, a line at a time and exactly as it is.
 * @param {Element} element
 */
export function valueLines(element) {
  const value = isSecret(element) ? "" : valueIn(element);
  return value.length > LONGEST_VALUE || value.includes("\n")
    ? value.split("\n").map((line) => `> ${line}`)
    : [];
}

/** @param {Element} element */
function contents(element) {
  const value = valueIn(element);
  const { length } = valueLines(element);
  const whole = length > 0 ? `(${length} line${length > 1 ? "s" : ""} below)` : JSON.stringify(value);
  const shown = value && `=${isSecret(element) ? MASK : whole}`;
  if (!(element instanceof HTMLSelectElement)) {
    return shown;
  }
  const labels = [...element.options].slice(0, MOST_OPTIONS).map((option) => tidy(option.label, 40));
  const more = element.length - labels.length;
  return `${shown} of ${labels.join("|")}${more > 0 ? `|+${more} more` : ""}`.trim();
}

const STATES = Object.entries({
  checked: ":checked, [aria-checked=true]",
  mixed: "[type=checkbox]:indeterminate, [aria-checked=mixed]",
  selected: "[aria-selected=true]",
  pressed: "[aria-pressed=true]",
  expanded: "[aria-expanded=true], details[open] > summary",
  collapsed: "[aria-expanded=false], details:not([open]) > summary",
  disabled: ":disabled, [aria-disabled=true]",
  required: ":required, [aria-required=true]",
  invalid: ":user-invalid, [aria-invalid=true]",
});

/** @param {Element} element */
function states(element) {
  return STATES.filter(([, selector]) => element.matches(selector)).map(([state]) => state);
}
