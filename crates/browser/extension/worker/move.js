// Moving about in a page, which needs no more leave than reading it.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { send } from "./debugger.js";
import { outline } from "./observe.js";
import { currentPage, locate } from "./page.js";
import { settle } from "./settle.js";

/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Done} from "./effects.js" */
/** @import {Page} from "./page.js" */

const SEARCH_MS = 60_000;
const LONGEST_WAIT_S = 60;
const SIDES = { least: 200, most: 5000 };

/**
 * @param {Outcome} outcome
 * @returns {Done}
 */
function saying(outcome) {
  return { mayDoNothing: true, readBack: async () => outcome };
}

/** @type {Record<string, (call: Call, page: Page, args: Args) => Promise<Done | void>>} */
export const MOVES = {
  async scroll({ space }, page, { ref, direction = "down", until, percent }) {
    const { frame, slot } = ref ? await locate(page, { ref }) : { frame: page.top, slot: null };
    let state = await inPage(frame, "scroll", slot, { direction, percent, until });
    const { hasMoved } = state;
    for (const deadline = Date.now() + SEARCH_MS; until && !state.isFound && Date.now() < deadline; ) {
      // At its end, a list may fetch more.
      await settle(space, Date.now() - 1000);
      space.check();
      state = await inPage(frame, "scroll", slot, { direction, until, isSame: true });
      if (!state.hasMoved) {
        break;
      }
    }
    const place = `${hasMoved ? "Scrolled to" : "It did not move, and is at"} ${state.percent}%`;
    const failed = Boolean(until) && !state.isFound;
    return saying({ note: `${place}${failed ? ", and that text did not show" : ""}.`, failed });
  },

  async wait(call, _, { text, gone = false, seconds = 10 }) {
    const patience = Math.min(Math.max(seconds, 0), LONGEST_WAIT_S);
    const words = String(text ?? "")
      .replace(/\s+/g, " ")
      .toLowerCase();
    for (const deadline = Date.now() + patience * 1000; ; await sleep(200)) {
      call.space.check();
      // Between two pages there is none to read.
      const lines =
        text &&
        (await currentPage(call)
          .then((page) => outline(call.space, page, "all"))
          .catch(() => null));
      if (lines && lines.join(" ").replace(/\s+/g, " ").toLowerCase().includes(words) !== gone) {
        return saying({ note: gone ? "That text is not on the page." : "That text is on the page." });
      }
      if (Date.now() >= deadline) {
        const unmet = text ? `, and that text is ${gone ? "still" : "not"} on the page` : "";
        return saying({ note: `Waited ${patience} s${unmet}.`, failed: Boolean(text) });
      }
    }
  },

  async history(_, page, { go }) {
    await inPage(page.top, "goThroughHistory", go === "back" ? -1 : 1);
  },

  async resize(_, page, { width, height }) {
    if (page.isSynthetic) {
      throw new Error("that needs Chrome's debugger, and the user chose synthetic input for this site.");
    }
    if (![width, height].every((side) => side >= SIDES.least && side <= SIDES.most)) {
      throw new Error(`each side has to be from ${SIDES.least} to ${SIDES.most}.`);
    }
    await send(page.tab, "Emulation.setDeviceMetricsOverride", {
      width,
      height,
      deviceScaleFactor: 0,
      mobile: false,
    });
    return {
      mayDoNothing: true,
      readBack: async ({ top }) => ({
        note: `The viewport is ${(await inPage(top, "viewport")).join(" by ")}.`,
      }),
    };
  },
};
