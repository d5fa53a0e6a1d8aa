// Waits until a page has finished reacting: nothing loading, and its document still for a moment.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";

/** @import {Space} from "./spaces.js" */
/** @import {HeldTab} from "./tab.js" */

/** A page has to keep still for a tenth of the time that it has taken so far, within these bounds. */
const STILL_MS = { least: 60, most: 1000 };
/** Some pages never stop changing. One that took long to load is given twice as long again to draw itself. */
const RESTLESS_MS = { least: 1200, most: 10_000 };
/** Some requests never end. */
const REQUEST_MS = 5000;
const LOAD_MS = 30_000;
/** A page that is left while it is being asked never answers. */
const ANSWER_MS = 1000;
const LEAVING = { count: 0, isFading: false, isParsed: false };

/**
 * @param {number} milliseconds
 * @param {{least: number, most: number}} bounds
 */
function within(milliseconds, { least, most }) {
  return Math.min(Math.max(milliseconds, least), most);
}

/**
 * Says what the page was still doing if it was given up on, and is otherwise empty.
 * @param {Space} space
 * @param {number} since When the action began.
 * @returns {Promise<"" | "loading" | "changing">}
 */
export async function settle(space, since) {
  let before = "";
  let loadedAt = Date.now();
  while (Date.now() < since + LOAD_MS) {
    const tab = space.tabs.at(-1);
    if (!tab || space.isReleased || tab.state === "Paused") {
      return "";
    }
    const now = await look(tab, since);
    loadedAt = now ? loadedAt : Date.now();
    if (now && (now === before || Date.now() > loadedAt + within(2 * (loadedAt - since), RESTLESS_MS))) {
      return now === before ? "" : "changing";
    }
    before = now;
    await sleep(now ? within((Date.now() - since) / 10, STILL_MS) : 20);
  }
  return "loading";
}

/**
 * Something that differs whenever the tab's documents have changed. Empty while it is loading.
 * @param {HeldTab} tab
 * @param {number} since
 */
async function look(tab, since) {
  const details = await chrome.tabs.get(tab.id).catch(() => undefined);
  const isStarting = details?.status === "loading" && (details.pendingUrl || !details.url);
  if (!details || isStarting || tab.traffic.isBusy(since, REQUEST_MS)) {
    return "";
  }
  const frames = (await chrome.webNavigation.getAllFrames({ tabId: tab.id })) ?? [];
  const states = await Promise.all(
    frames.slice(0, 10).map(async ({ documentId, frameId }) => {
      const asking = inPage({ tabId: tab.id, documentId }, "changes").catch(() => undefined);
      const state = await (frameId === 0
        ? Promise.race([asking, sleep(ANSWER_MS).then(() => LEAVING)])
        : asking);
      return frameId === 0 && state && !state.isParsed
        ? ""
        : `${documentId}:${state?.isFading ? Date.now() : state?.count}`;
    }),
  );
  return states.includes("") || tab.traffic.isBusy(since, REQUEST_MS) ? "" : `${tab.id} ${states.join()}`;
}
