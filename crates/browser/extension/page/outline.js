// A frame as lines of text, with its controls standing where they do on the page.

import { idOf } from "./children.js";
import { control, valueLines } from "./controls.js";
import { nextNumber, refOf, resume } from "./refs.js";
import {
  controlRole,
  isEditor,
  isField,
  isKeptFromView,
  nameOf,
  statedName,
  tidy,
  title,
  UNSEEN_TAGS,
} from "./roles.js";
import { isPartlyDrawn } from "./scroll.js";
import { isSecret, secrets } from "./secrets.js";
import { childrenOf, everyElement, frontmost, isDrawn, isFrame, OWN_TAG, shadowOf, styleOf } from "./tree.js";
import { valueIn } from "./values.js";

/** @import {Numbering} from "./refs.js" */
/** @typedef {string | {frame?: number, name: string, indent: string}} Line */
/** @typedef {{lines: Line[], next: number}} Listing */
/** @typedef {"all" | "controls" | "text" | "prose"} Detail "prose" is the text with nothing from any field. */
/** @typedef {{mute: boolean, control: string, pointer: boolean, inRow: boolean, style: CSSStyleDeclaration}} Around */

const LONGEST_NAME = 120;
const MOST_VALUE_LINES = 2000;
/** @type {Record<string, string>} */
const REGION_TAGS = { aside: "aside", dialog: "dialog", footer: "footer", main: "main", nav: "navigation" };
const REGION_ROLES = ["alert", "alertdialog", "dialog", "listbox", "main", "menu", "navigation", "tablist"];

class Outliner {
  /** @type {Line[]} */
  lines = [];
  line = "";
  marker = "";
  indent = "";
  /** The spaces at the start of a line of code. */
  margin = "";

  /** @param {Detail} detail */
  constructor(detail) {
    this.detail = detail;
    this.hasControls = detail === "all" || detail === "controls";
  }

  endLine() {
    const line = tidy(this.line).replace(/^(\| ?)+$|^\| /, "");
    if (line) {
      this.lines.push(this.indent + this.marker + this.margin + line);
      this.marker = "";
    }
    this.line = "";
    this.margin = "";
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
    for (const [index, part] of (keepsLines ? node.data.split("\n") : [node.data]).entries()) {
      if (index > 0) {
        this.endLine();
      }
      if (keepsLines && !this.line.trim()) {
        this.margin += part.slice(0, part.length - part.trimStart().length);
      }
      this.line += part;
    }
  }

  /**
   * @param {Element} element
   * @param {Around} around
   */
  element(element, around) {
    const tag = element.localName;
    const style = styleOf(element);
    // Upload fields are mostly hidden behind a button, and work all the same.
    if (
      UNSEEN_TAGS.has(tag) ||
      tag === OWN_TAG ||
      (isHidden(element, style) && !element.matches("input[type=file]"))
    ) {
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
    this.mention(element, around, inside);
    if ((isField(element) || isEditor(element)) && this.detail !== "prose") {
      this.value(element, style);
    } else if (!isField(element)) {
      for (const child of childrenOf(element)) {
        if (child instanceof Element) {
          this.element(child, inside);
        } else if (child instanceof Text) {
          this.text(child, inside);
        }
      }
    }
    if (
      (/auto|scroll/.test(style.overflowY) || isEditor(element)) &&
      this.detail !== "prose" &&
      isPartlyDrawn(element)
    ) {
      this.endLine();
      this.lines.push(`${this.indent}[${refOf(element)} only a part of this is drawn; scroll for the rest]`);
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
    } else if (region && this.hasControls) {
      this.lines.push(`${this.indent}${`${region} ${tidy(statedName(element), 60)}`.trim()}:`);
      this.indent += " ";
    }
  }

  /**
   * Writes the element itself, if it is a control or a picture, and mutes `inside` if that covered its words.
   * @param {Element} element
   * @param {Around} around
   * @param {Around} inside
   */
  mention(element, around, inside) {
    if (!this.hasControls || inside.style.visibility !== "visible") {
      return;
    }
    const role = controlRole(element) || looseRole(element, around, inside.style);
    if (role) {
      const name = nameOf(element);
      const isCard = name.length > LONGEST_NAME && !isField(element) && this.detail === "all";
      // A custom element is often a shell around one real control, which is the same thing to a user.
      const isRepeat =
        around.control !== "" &&
        !isField(element) &&
        !isEditor(element) &&
        (role === "clickable" || around.control === `${role} ${name}`);
      this.line += isRepeat ? "" : control(element, role, isCard ? "" : title(element, LONGEST_NAME));
      inside.mute ||= !isCard;
      inside.control = isCard || role === "clickable" ? around.control : `${role} ${name}`;
    } else if (element.matches("img[alt]:not([alt='']), [role=img], canvas") && !around.mute) {
      this.line += ` (${`${element.localName} ${tidy(nameOf(element), LONGEST_NAME)}`.trim()}) `;
    } else if (element instanceof HTMLLabelElement && element.control) {
      inside.mute ||= !element.control.ariaLabel && !isKeptFromView(element.control);
    }
  }

  /**
   * @param {Element} field
   * @param {CSSStyleDeclaration} style
   */
  value(field, style) {
    const lines = this.detail === "controls" || style.visibility !== "visible" ? [] : valueLines(field);
    if (lines.length > 0) {
      this.endLine();
      this.lines.push(...lines.slice(0, MOST_VALUE_LINES).map((line) => this.indent + line));
      this.line =
        lines.length > MOST_VALUE_LINES ? `(browser_read with ref ${refOf(field)} gives the rest)` : "";
    } else if (this.detail === "text" && controlRole(field) && !isSecret(field)) {
      this.line += ` ${valueIn(field)} `;
    }
  }
}

/**
 * Besides the usual ways, a tab that is not in front may be shrunk to nothing or left undrawn.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isHidden(element, style) {
  const isShrunk = style.transform.startsWith("matrix(0, 0, 0, 0") || style.scale === "0";
  const isUndrawn = style.display === "none" || style.contentVisibility === "hidden";
  return isUndrawn || isShrunk || element.hasAttribute("inert") || element.ariaHidden === "true";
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
  const takesFocus = element.matches("[tabindex='0']:not(pre, [role=menu])") && title(element, 1) !== "";
  const mayBeClicked = looksClickable || takesFocus || element.hasAttribute("onclick");
  return mayBeClicked && !isShell(element) ? "clickable" : "";
}

/**
 * Whether it has nothing to say but the name of a control inside it, which is listed in its place.
 * @param {Element} element
 */
function isShell(element) {
  const name = nameOf(element);
  const inside = [...everyElement(shadowOf(element) ?? element)];
  return inside.some((each) => controlRole(each) && isDrawn(each) && (!name || nameOf(each) === name));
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
  return linesOf("prose")
    .filter((line) => typeof line === "string")
    .join("\n");
}

/**
 * @param {Detail} detail
 * @param {Element} [root]
 */
export function linesOf(detail, root = frontmost()) {
  const outliner = new Outliner(detail);
  outliner.element(root, {
    mute: detail === "controls",
    control: "",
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
    .flatMap((element) => [
      control(element, controlRole(element), title(element, LONGEST_NAME)),
      ...valueLines(element),
    ]);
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
    .map((link) => `${refOf(link)} ${title(link, LONGEST_NAME)} ${tidy(link.href, 500)}`);
  return { lines, next: nextNumber() };
}
