// Waits until a page has finished reacting: nothing loading, and its document still for a moment.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";

/** @import {Space} from "./spaces.js" */
/** @import {HeldTab} from "./tab.js" */

const STILL_MS = 60;
/** Some pages never stop changing, and some requests never end. */
const RESTLESS_MS = 1200;
const REQUEST_MS = 5000;
const LOAD_MS = 30_000;

/**
 * False if it gave up on a page that is still loading.
 * @param {Space} space
 * @param {number} since When the action began.
 */
export async function settle(space, since) {
  let before = "";
  let loadedAt = Date.now();
  while (Date.now() < since + LOAD_MS) {
    const tab = space.tabs.at(-1);
    if (!tab || space.isReleased || tab.state === "Paused") {
      return true;
    }
    const now = await look(tab, since);
    loadedAt = now ? loadedAt : Date.now();
    if (now && (now === before || Date.now() > loadedAt + RESTLESS_MS)) {
      return true;
    }
    before = now;
    await sleep(now ? STILL_MS : 20);
  }
  return false;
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
      const state = await inPage({ tabId: tab.id, documentId }, "changes").catch(() => undefined);
      return frameId === 0 && state && !state.isParsed ? "" : `${documentId}:${state?.count}`;
    }),
  );
  return states.includes("") || tab.traffic.isBusy(since, REQUEST_MS) ? "" : `${tab.id} ${states.join()}`;
}
