// What an element is, and what a person would call it.

import { iconOf } from "./markup.js";
import { childrenOf, isDrawn, selfAndAncestors, styleOf, unshadowed } from "./tree.js";

const CONTROL_ROLES = new Set(
  `button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio searchbox slider
  spinbutton switch tab textbox treeitem`.split(/\s+/),
);

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  checkbox: "checkbox",
  color: "color",
  date: "date",
  "datetime-local": "datetime",
  file: "file",
  hidden: "",
  image: "button",
  month: "month",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
  time: "time",
  week: "week",
};

/** @type {Record<string, string>} */
const TAG_ROLES = { button: "button", select: "select", summary: "button", textarea: "textbox" };

export const UNSEEN_TAGS = new Set(["head", "noscript", "script", "style", "template"]);

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/**
 * @param {Element} element
 * @returns {element is Field}
 */
export function isField(element) {
  return ["input", "textarea", "select"].includes(element.localName);
}

/** @param {Element} element */
export function isEditor(element) {
  if (!(element instanceof HTMLElement && element.isContentEditable)) {
    return false;
  }
  return !(element.parentElement && unshadowed(element.parentElement).isContentEditable);
}

/** @param {Element} element */
export function isTypable(element) {
  return element.matches(
    ":read-write, [role=textbox]:not(input, textarea, [aria-readonly=true], [contenteditable=false])",
  );
}

/**
 * The role of something that can be operated. Empty for anything else.
 * @param {Element} element
 * @returns {string}
 */
export function controlRole(element) {
  const stated = element.getAttribute("role")?.split(" ")[0] ?? "";
  if (CONTROL_ROLES.has(stated)) {
    return stated;
  }
  if (element instanceof HTMLInputElement) {
    return INPUT_ROLES[element.type] ?? "textbox";
  }
  // A styled checkbox is often a hidden input, worked through its label.
  if (element instanceof HTMLLabelElement && element.control && !isDrawn(element.control)) {
    return controlRole(element.control);
  }
  if (element.matches("a[href], area[href]")) {
    return "link";
  }
  return isEditor(element) ? "textbox" : (TAG_ROLES[element.localName] ?? "");
}

/**
 * @param {string} text
 * @param {number} [most]
 */
export function tidy(text, most = Number.POSITIVE_INFINITY) {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > most ? `${line.slice(0, most)}…` : line;
}

/**
 * The words inside `node`, without what is hidden or typed into a field.
 * @param {Node} node
 * @returns {string}
 */
export function wordsIn(node) {
  if (!(node instanceof Element)) {
    return node instanceof Text ? node.data : "";
  }
  const { display } = styleOf(node);
  if (display === "none" || UNSEEN_TAGS.has(node.localName) || isField(node) || node.ariaHidden === "true") {
    return "";
  }
  const stated = node.ariaLabel || node.getAttribute("alt");
  const words = stated || childrenOf(node).map(wordsIn).join("");
  return display === "inline" && !stated ? words : ` ${words} `;
}

/** @param {Element} element */
export function statedName(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const named = (element.getAttribute("aria-labelledby") ?? "")
    .split(" ")
    .flatMap((id) => root.getElementById(id) ?? [])
    .map(unshadowed)
    // A list that names itself by its choice has that as its value.
    .filter((each) => controlRole(element) !== "combobox" || !element.contains(each));
  const words = named.map((each) => wordsIn(each) || each.textContent).join(" ");
  return tidy(words) || tidy(element.ariaLabel ?? "");
}

/** @param {Element} element */
export function nameOf(element) {
  /** @param {string[]} names */
  const attribute = (...names) => names.map((name) => element.getAttribute(name)).find(Boolean) ?? "";
  const stated = statedName(element);
  if (stated) {
    return stated;
  }
  if (element instanceof HTMLInputElement && controlRole(element) === "button") {
    return tidy(attribute("alt", "value", "title") || element.type);
  }
  if (isField(element) || controlRole(element) === "combobox") {
    return labelOf(element) || tidy(attribute("placeholder", "title", "name", "id"));
  }
  const inside = isEditor(element) ? "" : tidy(childrenOf(element).map(wordsIn).join(""));
  const tip = controlRole(element) && element.querySelector("[title]")?.getAttribute("title");
  return inside || tidy(attribute("alt", "title", "aria-placeholder", "data-placeholder") || tip || "");
}

/**
 * A widget that stands in for a hidden list comes straight after it, and goes by that list's label.
 * @param {Element} field
 */
function labelOf(field) {
  const before = [...selfAndAncestors(field)].slice(0, 6).map((each) => each.previousElementSibling);
  const replaced = before.filter((each) => each instanceof HTMLSelectElement && isKeptFromView(each));
  const labels = [field, ...replaced].flatMap((each) =>
    each && isField(each) ? [...(each.labels ?? [])] : [],
  );
  return tidy(labels.map(wordsIn).join(" "));
}

/** @param {Element} element */
export function isKeptFromView(element) {
  return !isDrawn(element) || element.ariaHidden === "true";
}

/**
 * `"Pay now"`, or `(icon trash)` for a control with no words.
 * @param {Element} element
 * @param {number} most
 */
export function title(element, most) {
  const name = tidy(nameOf(element), most);
  const icon = !name && !isTypable(element) && iconOf(element);
  return name ? JSON.stringify(name) : icon ? `(icon ${icon.replace(/[^\w:-]/g, "")})` : "";
}

/**
 * Such as `button "Pay now"`. It is what an approval shows, and what is compared again before acting.
 * @param {Element} element
 */
export function describe(element) {
  if (element === document.body || element === document.documentElement) {
    return "the page";
  }
  return `${controlRole(element) || element.localName} ${title(element, 80)}`.trim();
}
