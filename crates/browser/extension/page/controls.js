// One control, as the model sees it: `[e4 textbox "Email" ="ann@a.test" required]`.

import { refOf } from "./refs.js";
import { isEditor, tidy } from "./roles.js";
import { isSecret, MASK } from "./secrets.js";

const MOST_OPTIONS = 12;

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
export function control(element, role, name) {
  const field = (element instanceof HTMLLabelElement && element.control) || element;
  const parts = [refOf(element), role, name && JSON.stringify(name), contents(field), ...states(field)];
  return `[${parts.filter(Boolean).join(" ")}]`;
}

/** @param {Element} element */
function contents(element) {
  const value = tidy(currentValue(element), 200);
  const shown = value && `=${isSecret(element) ? MASK : JSON.stringify(value)}`;
  if (!(element instanceof HTMLSelectElement)) {
    return shown;
  }
  const labels = [...element.options].slice(0, MOST_OPTIONS).map((option) => tidy(option.label, 40));
  const more = element.length - labels.length;
  return `${shown} of ${labels.join("|")}${more > 0 ? `|+${more} more` : ""}`.trim();
}

/** @param {Element} element */
function currentValue(element) {
  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  }
  if (element instanceof HTMLInputElement && element.files) {
    return [...element.files].map((file) => file.name).join(", ");
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return /^(button|checkbox|image|radio|reset|submit)$/.test(element.type) ? "" : element.value;
  }
  if (element instanceof HTMLElement && isEditor(element)) {
    // biome-ignore lint/performance/useDomNodeTextContent: only this keeps paragraphs apart
    return element.innerText;
  }
  return element.ariaValueText ?? element.ariaValueNow ?? "";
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
