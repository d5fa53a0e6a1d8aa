import { visible } from "../lib/format.js";
import { memo } from "../lib/store.js";
import { t } from "../lib/words.js";
import { html, useMemo, useState } from "../vendor/preact.js";
import { highlight } from "./highlight.js";
import { HunkStanding } from "./hunks.js";
import { parsePatch, sideBySide, withStatuses } from "./patch.js";

/** @import { HunkRecord } from "../lib/session.js" */
/** @import { Line } from "./patch.js" */

const LINES_AT_ONCE = 400;
const SIGNS = { added: "+", removed: "−", same: "", gap: "", note: "" };

export const Diff = memo(
  (/** @type {{path: string, diff: string, split?: boolean, hunks?: HunkRecord[]}} */ props) => {
    const { path, diff, split, hunks } = props;
    const own = () => hunks?.filter((hunk) => hunk.path === path) ?? [];
    const lines = useMemo(() => withStatuses(parsePatch(diff), own()), [path, diff, hunks]);
    const [limit, setLimit] = useState(LINES_AT_ONCE);
    const language = path.split(/[./]/).at(-1) ?? "";
    const number = (/** @type {Line | undefined} */ line, /** @type {"before" | "after"} */ side) =>
      html`<span class="diff-number ${line?.kind ?? "blank"}">${line?.[side]}</span>`;
    const text = (/** @type {Line | undefined} */ line) =>
      html`
      <code class="diff-text ${line?.kind ?? "blank"}" data-sign=${line && SIGNS[line.kind]}>
        ${line && paint(line, language)}
      </code>
    `;
    const row = (/** @type {[Line | undefined, Line | undefined]} */ [old, fresh]) => {
      if (old?.hunk)
        return html`<div class="diff-hunk"><${HunkStanding} hunk=${old.hunk} namesTests /></div>`;
      if (old?.kind === "gap" || old?.kind === "note") return html`<div class="diff-aside">${old.text}</div>`;
      return html`
        <div class="diff-row">
          ${number(old, "before")}${split && text(old)}${number(fresh, "after")}${text(fresh)}
        </div>
      `;
    };
    const shown = lines.slice(0, limit);
    return html`<div class="diff ${split ? "split" : "unified"}">
    ${split ? sideBySide(shown).map(row) : shown.map((line) => row([line, line]))}
    ${
      lines.length > limit &&
      html`<button type="button" class="diff-more" onClick=${() => setLimit(limit * 4)}>
        ${t("web-diff-more", { count: lines.length - limit })}
      </button>`
    }
  </div>`;
  },
);

/** @param {Line} line @param {string} language */
function paint({ text, span }, language) {
  const part = (/** @type {number} */ from, /** @type {number | undefined} */ to) =>
    highlight(visible(text.slice(from, to)), language);
  if (!span || span[0] === span[1]) return part(0, undefined);
  return [part(0, span[0]), html`<mark>${visible(text.slice(...span))}</mark>`, part(span[1], undefined)];
}

/** @param {{added: number, removed: number}} props */
export function DiffStat({ added, removed }) {
  return html`<span class="diffstat"><ins>+${added}</ins> <del>−${removed}</del></span>`;
}
