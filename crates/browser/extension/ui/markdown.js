// The little Markdown that short answers use. Links and images stay text, so an answer cannot load anything.

import { make } from "./dom.js";

const ITEM = /^\s*([-*]|\d+[.)])\s+/;

/** @param {string} text */
function inline(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, index) => {
    if (index % 2 === 0) {
      return part;
    }
    return part.startsWith("`") ? make("code", {}, part.slice(1, -1)) : make("b", {}, part.slice(2, -2));
  });
}

/** @param {string} text */
function prose(text) {
  /** @type {HTMLElement[]} */
  const blocks = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const marker = ITEM.exec(line)?.[1];
    if (marker) {
      const tag = /\d/.test(marker) ? "ol" : "ul";
      if (blocks.at(-1)?.localName !== tag) {
        blocks.push(tag === "ol" ? make("ol", { start: Number.parseInt(marker, 10) }) : make("ul", {}));
      }
      blocks.at(-1)?.append(make("li", {}, ...inline(line.replace(ITEM, ""))));
    } else {
      blocks.push(make(/^#+ /.test(line) ? "h2" : "p", {}, ...inline(line.replace(/^#+ /, ""))));
    }
  }
  return blocks;
}

/** @param {string} text */
export function markdown(text) {
  return text
    .split(/^```.*\n?/m)
    .flatMap((part, index) => (index % 2 ? make("pre", {}, part.trimEnd()) : prose(part)));
}
