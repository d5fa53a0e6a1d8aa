// A frame as lines of text, with its controls standing where they do on the page.

import { idOf } from "./children.js";
import { control } from "./controls.js";
import { nextNumber, refOf, resume } from "./refs.js";
import { controlRole, isEditor, isField, nameOf, statedName, tidy, UNSEEN_TAGS } from "./roles.js";
import { secrets } from "./secrets.js";
import { childrenOf, everyElement, frontmost, isDrawn, isFrame, OWN_TAG, styleOf } from "./tree.js";

/** @import {Numbering} from "./refs.js" */
/** @typedef {string | {frame?: number, name: string, indent: string}} Line */
/** @typedef {{lines: Line[], next: number}} Listing */
/** @typedef {"all" | "controls" | "text"} Detail */
/** @typedef {{mute: boolean, pointer: boolean, inRow: boolean, style: CSSStyleDeclaration}} Around */

const LONGEST_NAME = 120;
/** @type {Record<string, string>} */
const REGION_TAGS = { aside: "aside", dialog: "dialog", footer: "footer", main: "main", nav: "navigation" };
const REGION_ROLES = ["alert", "alertdialog", "dialog", "listbox", "main", "menu", "navigation", "tablist"];

class Outliner {
  /** @type {Line[]} */
  lines = [];
  line = "";
  marker = "";
  indent = "";

  /** @param {Detail} detail */
  constructor(detail) {
    this.detail = detail;
  }

  endLine() {
    const line = tidy(this.line).replace(/^(\| ?)+$|^\| /, "");
    if (line) {
      this.lines.push(this.indent + this.marker + line);
      this.marker = "";
    }
    this.line = "";
  }

  /**
   * @param {Text} node
   * @param {Around} around
   */
  text(node, { mute, inRow, style }) {
    if (mute || style.visibility !== "visible") {
      return;
    }
    const keepsLines = !inRow && style.whiteSpaceCollapse !== "collapse";
    const [first, ...rest] = keepsLines ? node.data.split("\n") : [node.data];
    this.line += first;
    for (const line of rest) {
      this.endLine();
      this.line = line;
    }
  }

  /**
   * @param {Element} element
   * @param {Around} around
   */
  element(element, around) {
    const tag = element.localName;
    const style = styleOf(element);
    const isHidden =
      style.display === "none" || element.hasAttribute("inert") || element.ariaHidden === "true";
    // Upload fields are mostly hidden behind a button, and work all the same.
    if (UNSEEN_TAGS.has(tag) || tag === OWN_TAG || (isHidden && !element.matches("input[type=file]"))) {
      return;
    }
    if (isFrame(element)) {
      this.endLine();
      this.lines.push({ frame: idOf(element), name: tidy(nameOf(element), 60), indent: this.indent });
      return;
    }
    const isRow = element.matches("tr, [role=row]") && !element.querySelector("table");
    const breaksLine = !/^(inline|contents|ruby|math)/.test(style.display) || tag === "br";
    const isBlock = breaksLine && !around.inRow;
    const { indent } = this;
    if (isBlock) {
      this.endLine();
      this.openBlock(element);
    } else if (breaksLine) {
      this.line += element.matches("td, th, [role$=cell], [role$=header]") ? " | " : " ";
    }
    const inside = { ...around, style, pointer: style.cursor === "pointer", inRow: around.inRow || isRow };
    inside.mute = this.mention(element, around, style) || around.mute;
    if (!isField(element) && !(isEditor(element) && this.detail !== "text")) {
      for (const child of childrenOf(element)) {
        if (child instanceof Element) {
          this.element(child, inside);
        } else if (child instanceof Text) {
          this.text(child, inside);
        }
      }
    }
    if (isBlock) {
      this.endLine();
      this.indent = indent;
      this.marker = element.matches("h1, h2, h3, h4, h5, h6, li") ? "" : this.marker;
    }
  }

  /** @param {Element} element */
  openBlock(element) {
    const tag = element.localName;
    const role = element.getAttribute("role") ?? "";
    const region = REGION_ROLES.includes(role) ? role : REGION_TAGS[tag];
    if (/^h[1-6]$/.test(tag)) {
      this.marker = `${"#".repeat(Number(tag[1]))} `;
    } else if (tag === "li") {
      this.marker = "- ";
    } else if (region && this.detail !== "text") {
      this.lines.push(`${this.indent}${`${region} ${tidy(statedName(element), 60)}`.trim()}:`);
      this.indent += " ";
    }
  }

  /**
   * Writes the element itself, if it is a control or a picture. True if that covered its words.
   * @param {Element} element
   * @param {Around} around
   * @param {CSSStyleDeclaration} style
   */
  mention(element, around, style) {
    if (this.detail === "text" || style.visibility !== "visible") {
      return false;
    }
    const role = controlRole(element) || looseRole(element, around, style);
    if (role) {
      const name = nameOf(element);
      const isCard = name.length > LONGEST_NAME && !isField(element) && this.detail === "all";
      this.line += control(element, role, isCard ? "" : tidy(name, LONGEST_NAME));
      return !isCard;
    }
    if (element.matches("img[alt]:not([alt='']), [role=img], canvas") && !around.mute) {
      this.line += ` (${`${element.localName} ${tidy(nameOf(element), LONGEST_NAME)}`.trim()}) `;
    }
    return element instanceof HTMLLabelElement && Boolean(element.control) && !element.control?.ariaLabel;
  }
}

/**
 * For what the page lets people operate without saying so.
 * @param {Element} element
 * @param {Around} around
 * @param {CSSStyleDeclaration} style
 */
function looseRole(element, around, style) {
  if (element.getAttribute("draggable") === "true") {
    return "draggable";
  }
  const looksClickable = style.cursor === "pointer" && !around.pointer && !element.matches("label, body");
  return looksClickable || element.matches("[onclick], [tabindex='0']:not(pre)") ? "clickable" : "";
}

/**
 * @param {Numbering} numbering
 * @param {Detail} detail
 * @returns {Listing & {secrets: string[]}}
 */
export function outline(numbering, detail) {
  resume(numbering);
  return { lines: linesOf(detail), next: nextNumber(), secrets: secrets() };
}

/** This frame's own text, with nothing from any field. */
export function words() {
  return linesOf("text")
    .filter((line) => typeof line === "string")
    .join("\n");
}

/** @param {Detail} detail */
function linesOf(detail) {
  const outliner = new Outliner(detail);
  const root = frontmost();
  outliner.element(root, {
    mute: detail === "controls",
    pointer: false,
    inRow: false,
    style: styleOf(root),
  });
  outliner.endLine();
  return outliner.lines;
}

/**
 * @param {Numbering} numbering
 * @returns {Listing}
 */
export function fields(numbering) {
  resume(numbering);
  const lines = [...everyElement(frontmost())]
    .filter((element) => !["", "link"].includes(controlRole(element)))
    .filter((element) => isField(element) || controlRole(element) !== "button" || element.matches("form *"))
    .filter((element) => isDrawn(element) || element.matches("input[type=file]"))
    .map((element) => control(element, controlRole(element), tidy(nameOf(element), LONGEST_NAME)));
  return { lines, next: nextNumber() };
}

/**
 * @param {Numbering} numbering
 * @returns {Listing}
 */
export function links(numbering) {
  resume(numbering);
  const lines = [...everyElement()]
    .filter((element) => element instanceof HTMLAnchorElement)
    .filter((link) => link.href && isDrawn(link))
    .map(
      (link) => `${refOf(link)} ${JSON.stringify(tidy(nameOf(link), LONGEST_NAME))} ${tidy(link.href, 500)}`,
    );
  return { lines, next: nextNumber() };
}
