// What a field holds, exactly.

import { controlRole, isEditor, tidy, wordsIn } from "./roles.js";
import { childrenOf, parentOf, styleOf } from "./tree.js";

/** @param {Element} element */
export function valueIn(element) {
  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  }
  if (element instanceof HTMLInputElement && element.files) {
    return [...element.files].map((file) => file.name).join(", ");
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return /^(button|checkbox|image|radio|reset|submit)$/.test(element.type) ? "" : element.value;
  }
  if (isEditor(element)) {
    return editorLines(element).join("\n").replaceAll("\u00a0", " ");
  }
  // A list that the page draws itself shows its choice as its own words.
  const shown = controlRole(element) === "combobox" ? childrenOf(element).map(wordsIn).join("") : "";
  return element.ariaValueText ?? element.ariaValueNow ?? tidy(shown.replaceAll("\u200b", ""));
}

/**
 * `innerText` would put an empty line between paragraphs, and double each line that is empty.
 * @param {Element} editor
 */
function editorLines(editor) {
  /** @type {string[]} */
  const lines = [];
  /** @type {string | undefined} */
  let line;
  const endLine = () => {
    lines.push(...(line === undefined ? [] : [line]));
    line = undefined;
  };
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text) {
      const isLayout = !node.data.trim() && node.data.includes("\n") && line === undefined;
      line = isLayout ? line : (line ?? "") + node.data;
    } else if (node instanceof HTMLBRElement) {
      line ??= "";
      endLine();
    } else if (node instanceof Element && node.ariaHidden !== "true" && styleOf(node).display !== "none") {
      const isBlock = !/^(inline|contents)/.test(styleOf(node).display);
      const atEdge = isBlock ? endLine : () => {};
      atEdge();
      childrenOf(node).forEach(visit);
      atEdge();
    }
  };
  childrenOf(editor).forEach(visit);
  endLine();
  return lines;
}

/**
 * Some editors draw their text themselves, and take the keys through a field that nobody sees.
 * @param {Element} element
 */
export function isKeyCatcher(element) {
  if (!(element instanceof HTMLTextAreaElement)) {
    return !element.matches(":read-write, input");
  }
  const isSpeck = [element, parentOf(element)].some(
    (each) => each && each.clientHeight <= 2 && styleOf(each).overflowY === "hidden",
  );
  return isSpeck || element.offsetWidth <= 2 || styleOf(element).opacity === "0";
}
