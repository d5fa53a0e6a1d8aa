// Markdown as elements. No HTML is ever parsed: a tag in the source is shown as the text that it is.

import { memo } from "../lib/store.js";
import { Lexer } from "../vendor/marked.js";
import { h, html } from "../vendor/preact.js";
import { CopyButton } from "./controls.js";
import { highlight } from "./highlight.js";

/** @import { Cell, Token } from "../vendor/marked.js" */
/** @import { View } from "../vendor/preact.js" */

/** @type {Record<string, string>} */
const WRAPPERS = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
  list_item: "li",
};
/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

export const Markdown = memo((/** @type {{text: string}} */ { text }) => {
  try {
    return html`<div class="prose">${draw(Lexer.lex(text, { gfm: true, breaks: true }))}</div>`;
  } catch {
    // Nesting that is deep enough overflows the stack.
    return html`<div class="prose verbatim">${text}</div>`;
  }
});

/** @param {Token[]} [tokens] @returns {View} */
function draw(tokens = []) {
  return tokens.map(drawOne);
}

/** @param {Token} token @returns {View} */
function drawOne(token) {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "heading":
      return html`<p class="heading heading-${Math.min(token.depth, 3)}">${draw(token.tokens)}</p>`;
    case "code":
      return html`<${Code} code=${token.text} language=${token.lang?.split(/\s/)[0] ?? ""} />`;
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "list":
      return token.ordered
        ? html`<ol start=${token.start}>${draw(token.items)}</ol>`
        : html`<ul>${draw(token.items)}</ul>`;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "br":
    case "hr":
      return h(token.type, {});
    // An image is not loaded, since its address could carry what the model has read to another host.
    case "image":
    case "link":
      return link(token);
    case "escape":
      return token.text;
    case "text":
      return token.tokens
        ? draw(token.tokens)
        : token.text.replace(/&(#?\w+);/g, (all, name) =>
            Object.hasOwn(ENTITIES, name) ? ENTITIES[name] : all,
          );
    default:
      return token.type in WRAPPERS ? h(WRAPPERS[token.type], {}, draw(token.tokens)) : token.raw;
  }
}

/** @param {Token} token */
function link({ href, tokens, text }) {
  const label = text ? (tokens ? draw(tokens) : text) : href;
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return label;
  return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${label}</a>`;
}

/** @param {Token} token */
function table({ header, rows }) {
  const row = (/** @type {string} */ tag, /** @type {Cell[]} */ cells) =>
    html`
    <tr>
      ${cells.map((cell) => h(tag, { style: { textAlign: cell.align ?? "start" } }, draw(cell.tokens)))}
    </tr>
  `;
  return html`<div class="scrolls" tabindex="0">
    <table><thead>${row("th", header)}</thead><tbody>${rows.map((cells) => row("td", cells))}</tbody></table>
  </div>`;
}

/** @param {{code: string, language: string}} props */
function Code({ code, language }) {
  return html`<div class="code-block">
    <div class="code-head"><span>${language}</span><${CopyButton} text=${code} /></div>
    <pre tabindex="0"><code>${highlight(code, language)}</code></pre>
  </div>`;
}
