// The files that a space's tabs have had the browser save.

import { sleep } from "../shared/basics.js";
import { obstacleTo } from "./access.js";

/** @import {Call} from "./commands.js" */
/** @import {Space} from "./spaces.js" */
/** @typedef {{path: string, bytes: number}} Download */

const PATIENCE_MS = 20_000;
/** Chrome lists a download a moment after the tab has announced it. */
const LISTING_MS = 3000;

/**
 * Chrome does not say which tab a download came from, and the user's own must stay unknown.
 * @param {Space} space
 * @param {chrome.downloads.DownloadItem} item
 */
function isOwn({ tabs, lastAction, downloads }, { id, url, finalUrl, referrer, startTime }) {
  const began = Date.parse(startTime);
  const source = URL.parse(url.startsWith("blob:") ? url : referrer)?.origin;
  return (
    downloads.has(id) ||
    tabs.some((tab) => tab.downloads.includes(url) || tab.downloads.includes(finalUrl)) ||
    (began >= lastAction.since && began <= lastAction.until && source === lastAction.origin)
  );
}

/**
 * Waits a while for those that are new. `others` are sentences on those that have not arrived.
 * @param {Call} call
 * @returns {Promise<{finished: Download[], others: string[]}>}
 */
export async function finishedDownloads(call) {
  const { space } = call;
  const startedAfter = new Date(space.began).toISOString();
  /** @type {chrome.downloads.DownloadItem[]} */
  let items = [];
  for (const start = Date.now(); !space.isReleased; await sleep(50)) {
    const all = await chrome.downloads.search({ startedAfter });
    items = all.filter((item) => space.downloads.get(item.id) !== "told" && isOwn(space, item));
    const fresh = items.filter((item) => !space.downloads.has(item.id));
    const isUnlisted = space.tabs.flatMap((tab) => tab.downloads).length > fresh.length;
    const isArriving = fresh.some((item) => item.state === "in_progress");
    if (Date.now() - start >= (isArriving ? PATIENCE_MS : isUnlisted ? LISTING_MS : 0)) {
      break;
    }
  }
  const announced = space.tabs.flatMap((tab) => tab.downloads.splice(0));
  /** @type {Download[]} */
  const finished = [];
  const others =
    announced.length > items.length ? ["The page began a download, which the browser has not saved."] : [];
  for (const { id, state, error, filename, fileSize, bytesReceived, finalUrl } of items) {
    space.downloads.set(id, state === "in_progress" ? "awaited" : "told");
    if (finalUrl.startsWith("http") && (await obstacleTo(call, new URL(finalUrl)))) {
      others.push("A download came from a site that is closed to Collie.");
    } else if (state === "complete") {
      finished.push({ path: filename, bytes: Math.max(fileSize, bytesReceived) });
    } else {
      others.push(error ? `A download failed: ${error}.` : "A download is under way, or waits for the user.");
    }
  }
  return { finished, others };
}
