// A picture of the page, without Collie's pill, secret fields, or frames that Collie may not read.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { send } from "./debugger.js";

/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Page} from "./page.js" */

const USUAL_SIDE = 1568;
const TALLEST_PAGE = 8000;

/**
 * @param {Call} _
 * @param {Page} page
 * @param {Args} args
 * @returns {Promise<Outcome>}
 */
export async function screenshot(_, page, { full_page: isWhole, max_dim: side }) {
  const open = page.frames.filter((frame) => frame.isOpen);
  const closed = page.frames.filter((frame) => !frame.isOpen).map((frame) => frame.id);
  try {
    const view = await inPage(page.top, "cover", closed);
    await Promise.allSettled(open.slice(1).map((frame) => inPage(frame, "cover", closed)));
    await inPage(page.top, "show", null);
    // Frames from other sites are drawn by other processes, a moment later.
    await sleep(open.length > 1 || page.isSynthetic ? 150 : 0);
    const image = page.isSynthetic ? await ofVisibleTab(page) : await byDebugger(page, view, isWhole, side);
    // This fails if the tab went to another page meanwhile, whose picture it might be.
    await inPage(page.top, "changes");
    return {
      image,
      note: `The window is ${view.width} by ${view.height}, in the units of a click's x and y.`,
    };
  } finally {
    await Promise.allSettled(open.map((frame) => inPage(frame, "uncover")));
  }
}

/**
 * @param {Page} page
 * @param {{width: number, height: number, left: number, top: number, scale: number}} view
 * @param {boolean} [isWhole]
 * @param {number} [side]
 * @returns {Promise<string>}
 */
async function byDebugger({ tab }, view, isWhole, side) {
  const whole = isWhole && (await send(tab, "Page.getLayoutMetrics")).cssContentSize;
  const area = whole
    ? { x: 0, y: 0, width: whole.width, height: Math.min(whole.height, TALLEST_PAGE) }
    : { x: view.left, y: view.top, width: view.width, height: view.height };
  const scale =
    Math.min(1, Math.max(side || USUAL_SIDE, 64) / Math.max(area.width, area.height)) / view.scale;
  const options = {
    format: "jpeg",
    quality: 80,
    clip: { ...area, scale },
    captureBeyondViewport: Boolean(whole),
  };
  return (await send(tab, "Page.captureScreenshot", options)).data;
}

/** @param {Page} page */
async function ofVisibleTab({ tab }) {
  const details = await chrome.tabs.update(tab.id, { active: true });
  await sleep(200);
  const address = await chrome.tabs.captureVisibleTab(details?.windowId ?? -2, {
    format: "jpeg",
    quality: 80,
  });
  if (!(await chrome.tabs.get(tab.id)).active) {
    throw new Error("the user switched tabs, so the picture was not kept.");
  }
  return address.slice(address.indexOf(",") + 1);
}
