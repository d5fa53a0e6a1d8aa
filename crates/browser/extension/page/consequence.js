// Whether working a control can be taken back. That is read from what the control does and where it stands, so
// it holds in any language. Words can only add to it.

import { attributeWords, markupWords } from "./markup.js";
import { controlRole, isEditor, isField, isTypable, nameOf, tidy, wordsIn } from "./roles.js";
import { everyElement, selfAndAncestors, styleOf, unshadowed } from "./tree.js";

/**
 * Empty for reading, moving about and filling in. "doubtful" is a command of which nothing says what it does.
 * @typedef {"" | "doubtful" | "final"} Consequence
 */

const DESTROYS =
  /\b(delete\w*|remove|trash|erase|destroy|purge|discard|revoke|unsubscribe|confirm)\b|[删刪]除|[确確][认認]/i;
const COMMITS =
  /\b(pay|buy|purchase|order|check ?out|donate|subscribe|transfer|withdraw|send|reply|post|publish|share|merge|deploy|grant|allow|authori[sz]e|approve|invite)\b|支付|付款|[购購][买買]|[发發][送布佈]|授[权權]/i;
/** An address that guards against forgery is one that changes something. */
const TOKEN = /[?&][^=]*(csrf|xsrf|token|nonce|sesskey|sectok)[^=]*=/i;
const SCRIPTED =
  /^((on|ng-|phx-|wire:|x-on:|@)(click|submit)\b.*|hx-(post|put|patch|delete)|data-(turbo-)?(method|confirm))$/;
const BUTTON = "button, input[type=submit], input[type=button], [role=button]";
const TEXT_FIELD =
  "textarea, [contenteditable], input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button])";
const FILLED_IN =
  /^(checkbox|color|combobox|date|datetime|file|month|radio|searchbox|select|slider|spinbutton|switch|textbox|time|week)$/;
const OPENS = "summary, [aria-expanded], [aria-haspopup]:not([aria-haspopup=false]), [popovertarget]";
const MOVES =
  "[role=tab], [role=treeitem], [role=option], [role=gridcell][aria-selected], [aria-pressed], [aria-current]";
const DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const ROW = "tr, li, [role=row], [role=listitem], [role=treeitem]";

/**
 * @param {Element} element
 * @param {string} selector
 */
function around(element, selector) {
  return [...selfAndAncestors(element)].find((each) => each.matches(selector));
}

/** @param {Element} element */
function isScripted(element) {
  return element.getAttributeNames().some((name) => SCRIPTED.test(name));
}

/**
 * Whether `part` is a command of its own inside a row or a tab, such as the cross that deletes it.
 * @param {Element} part
 * @param {Element} whole
 */
export function isCommandIn(part, whole) {
  /** @param {Element} element */
  const hasWords = (element) => /[\p{L}\p{N}]/u.test(element.textContent ?? "");
  return (
    whole.matches(`${ROW}, [role=tab], [role=option], summary`) &&
    hasWords(whole) &&
    !hasWords(part) &&
    (isScripted(part) || DESTROYS.test(attributeWords([part])))
  );
}

/**
 * A dialog with no button, such as a palette of commands, is confirmed by choosing from it.
 * @param {Element} choice
 */
function confirmsDialog(choice) {
  const dialog = around(choice, DIALOG);
  const buttons = [...(dialog?.querySelectorAll(BUTTON) ?? [])];
  // The cross that closes it confirms nothing.
  return (
    Boolean(dialog) &&
    !buttons.some((each) => /\p{L}/u.test(each.textContent || each.getAttribute("value") || ""))
  );
}

/** @param {string} words */
function soundsFinal(words) {
  return DESTROYS.test(words) || COMMITS.test(words);
}

/**
 * @param {Element} element
 * @returns {Consequence}
 */
export function ofClick(element) {
  const [role, name] = [controlRole(element), nameOf(element)];
  const form = formSubmittedBy(element);
  if (form) {
    return changesData(form, element) || soundsFinal(name) ? "final" : "";
  }
  if (FILLED_IN.test(role) || element.matches(OPENS)) {
    return "";
  }
  const isInDialog = Boolean(around(element, DIALOG));
  if (isPlainLink(element)) {
    const destroys = DESTROYS.test(`${name} ${markupWords(element)}`);
    return destroys || isInDialog || TOKEN.test(element.href) ? "final" : "";
  }
  if (element.matches(MOVES) || (!role && isPartOfList(element))) {
    // A row's words are the user's data, and its pictures belong to the buttons in it.
    const words = `${role === "option" ? name : ""} ${attributeWords([element])}`;
    const confirms = (!role || role === "option") && confirmsDialog(element);
    return confirms || DESTROYS.test(words) || (role === "button" && soundsFinal(name)) ? "final" : "";
  }
  if (isInDialog || !/[\p{L}\p{N}]/u.test(name) || soundsFinal(`${name} ${markupWords(element)}`)) {
    return "final";
  }
  const isPageNumber = /^\d+$/.test(name) && around(element, "nav, [role=navigation]");
  return isPageNumber ? "" : "doubtful";
}

/**
 * @param {Element} element It has the focus.
 * @returns {Consequence}
 */
export function ofEnter(element) {
  const role = controlRole(element);
  const isInDialog = Boolean(around(element, DIALOG));
  if (!isTypable(element) && !(isField(element) && role !== "button")) {
    // A dialog takes Enter for its default button, wherever the focus is.
    return isInDialog ? "final" : ofClick(element);
  }
  const active = role === "combobox" && element.ariaExpanded === "true" && activeOption(element);
  if (active) {
    return ofClick(active);
  }
  // In a chat, Enter is the Send button.
  if (isEditor(element) || element.localName === "textarea") {
    return "final";
  }
  const submitter = submitterOf(element);
  if (submitter) {
    return ofClick(submitter);
  }
  const form = isField(element) && element.form;
  if (form) {
    return changesData(unshadowed(form), element) ? "final" : "";
  }
  return isInDialog ? "final" : role === "searchbox" ? "" : "doubtful";
}

/** @param {Element} list */
function activeOption(list) {
  const root = /** @type {Document | ShadowRoot} */ (list.getRootNode());
  return root.getElementById(list.getAttribute("aria-activedescendant") ?? "");
}

/**
 * What is dropped in a list or a folder can be dragged back. A button takes it for its own purpose.
 * @param {Element} element
 * @returns {Consequence}
 */
export function ofDrop(element) {
  const isBin = DESTROYS.test(`${tidy(nameOf(element), 30)} ${attributeWords([element])}`);
  return isBin ? "final" : controlRole(element) === "button" ? ofClick(element) : "";
}

/**
 * A list that waits for its form's button does nothing yet. Any other may act as soon as it changes.
 * @param {Element} list
 * @param {string} option
 * @returns {Consequence}
 */
export function ofPick(list, option) {
  if (!/^(select|combobox)$/.test(controlRole(list))) {
    return soundsFinal(option) ? "final" : ofClick(list);
  }
  const waits = submitterOf(list) && !list.hasAttribute("onchange");
  return sendsItsForm(list) || confirmsDialog(list) || (!waits && soundsFinal(option)) ? "final" : "";
}

/**
 * An arrow key changes the choice in a plain list, to any of its options.
 * @param {Element} element It has the focus.
 * @returns {Consequence}
 */
export function ofArrow(element) {
  return element instanceof HTMLSelectElement
    ? ofPick(element, [...element.options].map(optionWords).join(" "))
    : "";
}

/** @param {HTMLOptionElement} option */
export function optionWords({ label, value }) {
  return `${label} ${value.replaceAll("_", " ")}`;
}

/**
 * Whether a change of choice posts something. A form that posts and has no button can be sent in no other way.
 * @param {Element} list
 */
function sendsItsForm(list) {
  const form = list instanceof HTMLSelectElement && list.form && unshadowed(list.form);
  const posts = form && form.getAttribute("method")?.toLowerCase() === "post";
  const submits = /submit/i.test(list.getAttribute("onchange") ?? "");
  return (
    (posts && (submits || !(submitterOf(list) || form.querySelector(BUTTON)))) || list.hasAttribute("hx-post")
  );
}

/**
 * The button that Enter in a field presses. It need not be inside the form.
 * @param {Element} field
 */
export function submitterOf(field) {
  const root = /** @type {Document | ShadowRoot} */ (field.getRootNode());
  const form = isField(field) && controlRole(field) !== "button" && field.form;
  /** @type {HTMLButtonElement[]} */
  const candidates = form ? Array.from(root.querySelectorAll("button, input")) : [];
  return candidates.find((each) => each.form === form && ["submit", "image"].includes(each.type));
}

/** @param {Element} element */
function formSubmittedBy(element) {
  const isButton = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  return isButton && ["submit", "image"].includes(element.type) && element.form && unshadowed(element.form);
}

/**
 * Only a search or a filter changes nothing. A form that names no method and no address is sent by a script, which
 * may do anything with it.
 * @param {HTMLFormElement} form
 * @param {Element} submitter
 */
function changesData(form, submitter) {
  const method = (submitter.getAttribute("formmethod") ?? form.getAttribute("method"))?.toLowerCase();
  const action = (form.getAttribute("action") ?? "").replace(/^(#|javascript:).*/, "");
  const hidden = [...form.querySelectorAll("input[type=hidden]")].map(
    (each) => `&${each.getAttribute("name")}=`,
  );
  if (
    (method && method !== "get") ||
    TOKEN.test(hidden.join("")) ||
    DESTROYS.test(`${action} ${attributeWords([submitter])}`)
  ) {
    return true;
  }
  const texts = [...form.querySelectorAll(TEXT_FIELD)];
  if (around(form, "search, [role=search]") || (texts.length === 1 && texts[0].matches("[type=search]"))) {
    return false;
  }
  // With nothing to fill in it is a command, and with a message in it, it sends.
  const isQuery =
    form.querySelector(`${TEXT_FIELD}, select, [type=checkbox], [type=radio]`) &&
    !texts.some((each) => each.matches("textarea, [contenteditable]"));
  return !isQuery || (!method && (!action || isScripted(form)));
}

/**
 * Whether `address` is that of a link here which says that it changes something.
 * @param {string} address
 */
export function isFinalLink(address) {
  const { pathname, search } = new URL(address);
  return (
    (TOKEN.test(search) || DESTROYS.test(pathname + search)) &&
    [...everyElement()].some((each) => each instanceof HTMLAnchorElement && each.href === address)
  );
}

/**
 * @param {Element} element
 * @returns {element is HTMLAnchorElement}
 */
function isPlainLink(element) {
  return (
    element instanceof HTMLAnchorElement &&
    /^(https?|blob|data):/.test(element.href) &&
    !/^(#!?)?$/.test(element.getAttribute("href")?.trim() ?? "") &&
    !element.matches("[role=button][href^='#']") &&
    !isScripted(element)
  );
}

/**
 * A click on a row chooses or opens it. A menu is often made of rows too, and its are commands.
 * @param {Element} element
 */
function isPartOfList(element) {
  const row = around(element, ROW);
  const holders = [...selfAndAncestors(row ?? null)].slice(0, 3);
  const isMenu = holders.some((each) =>
    /menu|drop ?down|toolbar/i.test(`${each.role} ${attributeWords([each])}`),
  );
  const isCell = element.matches("td, th, [role$=cell], [role$=header]");
  const isOwnButton =
    element !== row &&
    (isCell ? element.matches("td") && isScripted(element) : looksLikeButton(element, row));
  return Boolean(row) && !isMenu && !isOwnButton;
}

/**
 * @param {Element} element
 * @param {Element} [row]
 */
function looksLikeButton(element, row) {
  /** @param {Element} [each] */
  const isPointer = (each) => each !== undefined && styleOf(each).cursor === "pointer";
  const isStyledSo = /\b(btn|button)\b/i.test(element.getAttribute("class") ?? "");
  return (
    isScripted(element) ||
    isStyledSo ||
    !/[\p{L}\p{N}]/u.test(nameOf(element)) ||
    (isPointer(element) && !isPointer(row))
  );
}

/**
 * Where a control stands, for a question about it: ` in the row "Ann, 2030"`.
 * @param {Element} element
 */
export function placeOf(element) {
  /** @param {Element} holder */
  const wordsOf = (holder) => JSON.stringify(tidy(wordsIn(holder), 120));
  const [dialog, row, form] = [around(element, DIALOG), around(element, ROW), formSubmittedBy(element)];
  if (row && tidy(wordsIn(row)) !== nameOf(element) && tidy(wordsIn(row))) {
    return ` in the row ${wordsOf(row)}`;
  }
  if (dialog) {
    return ` in the dialog ${wordsOf(dialog)}`;
  }
  return form && form.method === "post"
    ? ` on the page ${JSON.stringify(tidy(document.title, 80))}, which posts to ${URL.parse(form.action)?.pathname}`
    : "";
}
