// A thread's turns, a few to a chapter. A chapter that has not changed is not drawn again, and one that is out
// of sight is not laid out, so a token costs the same however long the thread is.

import { html, useMemo } from "../vendor/preact.js";
import { TurnView } from "./timeline.js";

/**
 * @typedef {object} Props
 * @property {import("./thread.js").Thread} thread
 * @property {import("../lib/session.js").Turn[]} turns
 * @property {import("../lib/session.js").RunSummary | null} live
 * @property {import("./turn.js").Pending | null} pending null for the chapters that the run is not adding to
 */

const CHAPTER = 8;

/** @param {Props} props */
export function Turns({ thread, turns, live, pending }) {
  const chapters = [];
  for (let start = 0; start < turns.length; ) {
    // Boundaries go by index, so that they stay put when earlier turns arrive.
    const end = start + CHAPTER - (turns[start].index % CHAPTER);
    const own = turns.slice(start, end);
    const isLive = live && own.some((turn) => turn.index === pending?.turn);
    chapters.push(html`
      <${Chapter}
        key=${Math.floor(turns[start].index / CHAPTER)}
        thread=${thread}
        turns=${own}
        live=${isLive ? live : null}
        pending=${isLive ? pending : null}
      />
    `);
    start = end;
  }
  return chapters;
}

/** @param {Props} props */
function Chapter({ thread, turns, live, pending }) {
  const draw = (/** @type {Props["turns"][number]} */ turn) => {
    const isLive = turn.index === pending?.turn;
    return html`
      <${TurnView}
        key=${turn.index}
        thread=${thread}
        turn=${turn}
        live=${isLive ? live : null}
        pending=${isLive ? pending : null}
      />
    `;
  };
  const inputs = [live, pending, ...Array.from({ length: CHAPTER }, (_, at) => turns[at])];
  return useMemo(() => html`<section class="chapter">${turns.map(draw)}</section>`, inputs);
}
