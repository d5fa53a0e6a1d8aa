// The page in a space's current tab, as one command finds it. Nothing reads or acts but through this.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { obstacleTo, requireAccess } from "./access.js";
import { applyFidelity } from "./debugger.js";

/** @import {Match, Point, Spec} from "../page/locate.js" */
/** @import {Call} from "./commands.js" */
/** @import {Mask} from "./mask.js" */
/** @import {HeldTab} from "./tab.js" */
/**
 * @typedef {object} Frame
 * @property {number} tabId
 * @property {string} documentId
 * @property {number} id
 * @property {string} url
 * @property {boolean} isOpen Whether Collie may read it.
 * @property {Frame} [parent]
 */
/** @typedef {{tab: HeldTab, url: URL, top: Frame, frames: Frame[], isSynthetic: boolean, mask: Mask}} Page */
/** @typedef {Match & {frame: Frame, slot: string}} Target */

const MOST_FRAMES = 40;
/** @type {WeakMap<HeldTab, Set<string>>} Documents that are watched, and known to their parents. */
const prepared = new WeakMap();

/**
 * @param {Call} call
 * @param {boolean} [askForFrames] Whether a frame from a sensitive site is worth a question.
 * @returns {Promise<Page>}
 */
export async function currentPage(call, askForFrames = false) {
  call.space.check();
  const tab = call.space.tabs.at(-1);
  if (!tab) {
    throw new Error("no page is open. Use browser_open, or browser_tabs to take one of the user's.");
  }
  const all = (await chrome.webNavigation.getAllFrames({ tabId: tab.id })) ?? [];
  const live = all.filter((frame) => frame.documentLifecycle === "active");
  const main = live.find((frame) => frame.frameId === 0);
  const url = URL.parse(main?.url ?? "");
  if (!main || !url || url.protocol === "about:" || (main.errorOccurred && !(await answers(tab, main)))) {
    throw new Error(`the page did not load${tab.traffic.trouble && `: ${tab.traffic.trouble}`}.`);
  }
  await requireAccess(call, url);
  await tab.attaching;
  const { isSynthetic } = await applyFidelity(tab, url);

  /** @type {Frame[]} */
  const frames = [{ tabId: tab.id, documentId: main.documentId, id: 0, url: url.href, isOpen: true }];
  for (const parent of frames) {
    for (const { frameId, documentId, url } of live.filter((frame) => frame.parentFrameId === parent.id)) {
      const isOpen = parent.isOpen && frames.length < MOST_FRAMES && (await mayRead(call, url, askForFrames));
      frames.push({ tabId: tab.id, documentId, id: frameId, url, isOpen, parent });
    }
  }
  await prepare(tab, frames);
  call.space.check();
  return { tab, url, top: frames[0], frames, isSynthetic, mask: call.space.mask };
}

/**
 * Chrome also marks a frame as failed when a later navigation was given up, and the old page stayed.
 * @param {HeldTab} tab
 * @param {{documentId: string}} frame
 */
function answers(tab, { documentId }) {
  return inPage({ tabId: tab.id, documentId }, "changes").then(Boolean, () => false);
}

/**
 * @param {Call} call
 * @param {string} address
 * @param {boolean} mayAsk
 */
async function mayRead(call, address, mayAsk) {
  const url = URL.parse(address.replace(/^blob:/, ""));
  if (!url || ["about:", "data:"].includes(url.protocol)) {
    return true;
  }
  if (mayAsk) {
    await requireAccess(call, url).catch(() => {});
  }
  return !(await obstacleTo(call, url));
}

/**
 * @param {HeldTab} tab
 * @param {Frame[]} frames
 */
async function prepare(tab, frames) {
  const known = prepared.get(tab) ?? new Set();
  prepared.set(tab, new Set(frames.map((frame) => frame.documentId)));
  const fresh = frames.filter((frame) => !known.has(frame.documentId)).slice(0, MOST_FRAMES);
  await Promise.all(fresh.map((frame) => tab.watch(frame.documentId)));
  await Promise.allSettled(fresh.map(introduce));
}

/** @param {Frame} frame */
async function introduce(frame) {
  if (frame.parent) {
    const word = crypto.randomUUID();
    await inPage(frame, "announce", word);
    for (let tries = 0; tries < 50 && !(await inPage(frame.parent, "link", word, frame.id)); tries++) {
      await sleep(20);
    }
  }
}

/**
 * The one element that `spec` names, in whichever frame it is.
 * @param {Page} page
 * @param {Spec} spec
 * @param {string} [slot]
 * @returns {Promise<Target>}
 */
export async function locate(page, spec, slot = "target") {
  const named = spec.ref || spec.selector || spec.text || spec.label;
  const searched = named ? page.frames.filter((frame) => frame.isOpen) : [page.top];
  const found = await Promise.all(
    searched.map(async (frame) => {
      const match = await inPage(frame, "find", spec, slot).catch((error) =>
        frame.parent ? null : Promise.reject(error),
      );
      return match ? [{ ...match, frame, slot }] : [];
    }),
  );
  const best = found.flat().filter((match, _, all) => match.exact || !all.some((other) => other.exact));
  const count = best.reduce((sum, match) => sum + match.count, 0);
  if (count === 0 && spec.ref) {
    throw new Error(`ref ${spec.ref} is stale: that element is no longer on the page. Take a new snapshot.`);
  }
  if (count !== 1) {
    const what = JSON.stringify(named ?? spec);
    throw new Error(`${count || "no"} elements match ${what}. Take a snapshot, and name one by its ref.`);
  }
  return descend(page, best[0]);
}

/**
 * A point, or the focus, may lie in a frame.
 * @param {Page} page
 * @param {Target} target
 * @returns {Promise<Target>}
 */
async function descend(page, target) {
  const { inner, slot, origin } = target;
  page.mask.add(target.secrets);
  if (!inner) {
    return { ...target, origin: origin === "null" ? page.url.origin : origin };
  }
  const frame = page.frames.find((each) => each.id === inner.frameId && each.isOpen);
  const match = frame && (await inPage(frame, "find", inner.spec, slot));
  if (!frame || !match) {
    throw new Error(
      "that is in a frame which Collie may not enter. A snapshot with frames: true asks the user.",
    );
  }
  return descend(page, { ...match, frame, slot });
}

/**
 * Scrolls the target into view, shows the pointer on it, and gives its place in the tab.
 * @param {Page} page
 * @param {Target} target
 * @param {boolean} toClick
 * @returns {Promise<Point>}
 */
export async function aimAt(page, target, toClick) {
  let point = await inPage(target.frame, "aim", target.slot, toClick);
  for (let frame = target.frame; frame.parent; frame = frame.parent) {
    point = await inPage(frame.parent, "through", frame.id, point);
  }
  await inPage(page.top, "point", point.x, point.y);
  return point;
}
