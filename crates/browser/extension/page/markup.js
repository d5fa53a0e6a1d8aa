// What a page's author called an element. Classes, ids and icons stay in English when the page is translated.

import { everyElement } from "./tree.js";

const NAMING = /^(id|class|name|value|href|src|formaction|onclick|icon|data-.*|hx-.*)$/;
const ICON_CLASS =
  /(?:^|\s)(?:fa|bi|mdi|icon|glyphicon|lucide|codicon|ti|ri|(?:[\w-]+-)(?:icon|image))-(?!solid|regular|button|fw|lg|sm|xs|\d)([a-z][\w-]*)|(?:^|\s)(?:\w+-)?(\w+)Icon(?:\s|$)/;
const MOST_PARTS = 8;

/**
 * The element, and the pictures inside it.
 * @param {Element} element
 */
function withIcons(element) {
  const parts = [element];
  for (const each of everyElement(element)) {
    if (parts.length > MOST_PARTS) {
      break;
    }
    if (each.matches("svg, use, img, i, span:empty")) {
      parts.push(each);
    }
  }
  return parts;
}

/**
 * The words in the attributes that name `parts`, such as "btn delete row" for `class="btn deleteRow"`.
 * @param {Element[]} parts
 */
export function attributeWords(parts) {
  return parts
    .flatMap((part) => [...part.attributes])
    .filter(({ name, value }) => NAMING.test(name) && !value.startsWith("data:"))
    .map(({ value }) => value.slice(0, 300))
    .join(" ")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ");
}

/** @param {Element} control */
export function markupWords(control) {
  return attributeWords(withIcons(control));
}

/**
 * The name of the picture on a control that has no words. Empty if nothing says.
 * @param {Element} control
 */
export function iconOf(control) {
  const names = withIcons(control).toReversed().map(pictureName);
  return (names.find(Boolean) ?? control.id).replace(/Icon$/, "").slice(0, 40);
}

/** @param {Element} part */
function pictureName(part) {
  /** @param {string} name */
  const attribute = (name) => part.getAttribute(name) ?? "";
  const file = part.matches("use, img")
    ? attribute("href") || attribute("xlink:href") || attribute("src")
    : "";
  const [, inClass, beforeIcon] = ICON_CLASS.exec(attribute("class")) ?? [];
  return (
    attribute("data-icon") ||
    attribute("icon") ||
    attribute("data-testid") ||
    (!file.startsWith("data:") && /([\w-]+)(\.\w+)?(\?.*)?$/.exec(file)?.[1]) ||
    inClass ||
    beforeIcon ||
    // An icon font draws a word such as "delete" as its picture.
    (part.matches("i") ? (part.textContent ?? "").trim() : "")
  );
}
