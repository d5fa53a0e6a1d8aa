// A thread's turns, a few to a chapter. A chapter that has not changed is not drawn again, and one that is out
// of sight is not laid out, so a token costs the same however long the thread is.

import { html, useMemo } from "../vendor/preact.js";
import { TurnView } from "./timeline.js";

/**
 * @typedef {object} Props
 * @property {import("./thread.js").Thread} thread
 * @property {import("./turn.js").Turn[]} turns
 * @property {import("../lib/types.js").RunSummary | null} live for the last turn
 * @property {boolean} canAccept for the last turn
 */

const CHAPTER = 8;

/** @param {Props} props */
export function Turns({ thread, turns, live, canAccept }) {
  const chapters = [];
  for (let start = 0; start < turns.length; ) {
    // Boundaries go by index, so that they stay put when earlier turns arrive.
    const end = start + CHAPTER - (turns[start].index % CHAPTER);
    const isLast = end >= turns.length;
    chapters.push(html`
      <${Chapter}
        key=${Math.floor(turns[start].index / CHAPTER)}
        thread=${thread}
        turns=${turns.slice(start, end)}
        live=${isLast ? live : null}
        canAccept=${isLast && canAccept}
      />
    `);
    start = end;
  }
  return chapters;
}

/** @param {Props} props */
function Chapter({ thread, turns, live, canAccept }) {
  const draw = (/** @type {Props["turns"][number]} */ turn) => {
    const isLast = turn === turns.at(-1);
    return html`
      <${TurnView}
        key=${turn.index}
        thread=${thread}
        turn=${turn}
        live=${isLast ? live : null}
        canAccept=${isLast && canAccept}
      />
    `;
  };
  const inputs = [live, canAccept, ...Array.from({ length: CHAPTER }, (_, at) => turns[at])];
  return useMemo(() => html`<section class="chapter">${turns.map(draw)}</section>`, inputs);
}
