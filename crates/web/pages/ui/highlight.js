// Colours comments, strings, numbers and keywords. That much is the same in most languages.

import { html } from "../vendor/preact.js";

const MAX_COLOURED = 50_000;
const HASH_COMMENTS = new Set(
  "py python sh bash shell zsh rb ruby toml yaml yml make makefile r pl".split(" "),
);
const SLASH_COMMENTS = new Set(
  "js mjs cjs jsx javascript ts tsx typescript rs rust go c h cc cpp hpp java kt swift cs php css json".split(
    " ",
  ),
);
const KEYWORDS =
  `as async await break case catch class const continue def defer do done elif else enum esac except
  export extends false False fi finally fn for from func function if impl import in interface is lambda let loop
  match mod mut new nil None not null or and package pass private pub public raise return self static struct
  switch then this throw trait true True try type use var void where while with yield`.split(/\s+/);
const KINDS = ["comment", "string", "number", "keyword", "call"];

/** @param {string} comment @param {string} quoted how a single quote begins a string */
function grammar(comment, quoted) {
  const string = String.raw`"(?:[^"\\\n]|\\.)*"|${quoted}`;
  const rest = String.raw`(\b\d[\w.]*)|\b(${KEYWORDS.join("|")})\b|(\b[A-Za-z_]\w*(?=\())`;
  return new RegExp(`(${comment})|(${string})|${rest}`, "g");
}

const QUOTED = String.raw`'(?:[^'\\\n]|\\.)*'`;
const SLASHES = String.raw`//.*|/\*[^]*?\*/`;
const HASH = grammar(String.raw`(?<![$\w{])#.*`, QUOTED);
const SLASH = grammar(SLASHES, QUOTED);
// A lone quote there begins a lifetime.
const RUST = grammar(SLASHES, String.raw`'(?:[^'\\\n]|\\.)'`);

/** @param {string} code @param {string} language a name or a file's extension */
export function highlight(code, language) {
  const name = language.toLowerCase();
  const general = HASH_COMMENTS.has(name) ? HASH : SLASH_COMMENTS.has(name) ? SLASH : null;
  const pattern = name === "rs" || name === "rust" ? RUST : general;
  if (!pattern || code.length > MAX_COLOURED) return [code];
  const parts = [];
  let end = 0;
  for (const match of code.matchAll(pattern)) {
    const kind = KINDS[match.slice(1).findIndex(Boolean)];
    parts.push(code.slice(end, match.index), html`<span class="code-${kind}">${match[0]}</span>`);
    end = match.index + match[0].length;
  }
  return [...parts, code.slice(end)];
}
