// Which tab a space is on, and where that tab goes.

import { sleep } from "../shared/basics.js";
import { hostOf } from "../shared/sites.js";
import { requireAccess } from "./access.js";
import { applyFidelity } from "./debugger.js";
import { heldTab } from "./spaces.js";

/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Space} from "./spaces.js" */
/** @import {HeldTab} from "./tab.js" */

const ARRIVAL_MS = 30_000;

/** @param {unknown} address */
export function parseAddress(address) {
  const url = URL.parse(String(address));
  if (!url) {
    throw new Error(`${JSON.stringify(address)} is not a web address.`);
  }
  return url;
}

/**
 * The tab that is to show `url`: one of the user's on that site, a new one, or the current one.
 * @param {Call} call
 * @param {URL} url
 * @param {Args} args
 */
export async function tabFor(call, url, { adopt, window }) {
  const { space } = call;
  await requireAccess(call, url);
  const isOnSite = (/** @type {chrome.tabs.Tab} */ tab) => URL.parse(tab.url ?? "")?.origin === url.origin;
  const users = adopt ? (await chrome.tabs.query({})).filter((tab) => isOnSite(tab) && !heldTab(tab.id)) : [];
  const adopted = users.find((tab) => tab.url === url.href) ?? users[0];
  let tab = space.tabs.at(-1);
  if (adopted?.id !== undefined) {
    tab = space.take(adopted.id, true);
  } else if (!tab || window) {
    tab = space.take(await blankTab(window), false);
  }
  // Before the page loads, so that a dialog which it opens at once is answered too.
  await applyFidelity(tab, url);
  space.check();
  return { tab, isThere: adopted?.url === url.href };
}

/**
 * Returns once the tab has arrived, failed to, or been kept where it was by a dialog.
 * @param {Space} space
 * @param {HeldTab} tab
 * @param {URL} url
 */
export async function goTo(space, tab, url) {
  const top = () => chrome.webNavigation.getFrame({ tabId: tab.id, frameId: 0 }).catch(() => null);
  const [before, earlier] = [await top(), [...tab.dialogs]];
  // With a fragment, going to the same address would not load it again.
  await (before?.url === url.href
    ? chrome.tabs.reload(tab.id)
    : chrome.tabs.update(tab.id, { url: url.href }));
  for (const deadline = Date.now() + ARRIVAL_MS; Date.now() < deadline; await sleep(15)) {
    space.check();
    const now = await top();
    const hasMoved =
      now && now.url !== "about:blank" && (now.documentId !== before?.documentId || now.url !== before?.url);
    const wasKept = tab.dialogs.some((dialog) => dialog.answer === "Cancel" && !earlier.includes(dialog));
    const { trouble } = tab.traffic;
    if (trouble === "net::ERR_ABORTED" && !wasKept) {
      // The request for a download is given up just before the download is announced.
      await sleep(300);
    }
    if (trouble.startsWith("net::") && !wasKept && tab.downloads.length === 0) {
      const isNoPage = trouble === "net::ERR_ABORTED";
      throw new Error(
        `the page did not load: ${isNoPage ? "it is a download, or has no content" : trouble}.`,
      );
    }
    if (hasMoved || wasKept || tab.isReleased || tab.downloads.length > 0) {
      return;
    }
  }
  throw new Error(`${hostOf(url)} has not answered in ${ARRIVAL_MS / 1000} seconds.`);
}

/**
 * It opens behind, so that what the user is typing goes on going where it did.
 * @param {boolean} inOwnWindow
 */
async function blankTab(inOwnWindow) {
  const needsWindow = inOwnWindow || (await chrome.windows.getAll({ windowTypes: ["normal"] })).length === 0;
  const tab = needsWindow
    ? (await chrome.windows.create({ url: "about:blank", focused: false }))?.tabs?.[0]
    : await chrome.tabs.create({ url: "about:blank", active: false });
  if (tab?.id === undefined) {
    throw new Error("the browser would not open a tab.");
  }
  // Chrome can drop a navigation that starts while the blank page is still arriving.
  const deadline = Date.now() + ARRIVAL_MS;
  while ((await chrome.tabs.get(tab.id)).status !== "complete" && Date.now() < deadline) {
    await sleep(5);
  }
  return tab.id;
}

/**
 * The tab that `tabs attach` means: the one with that id, or else the one that the user is looking at.
 * @param {Args} args
 */
export async function tabToAttach({ tab_id: id }) {
  const tab = id
    ? await chrome.tabs.get(id).catch(() => undefined)
    : (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0];
  if (tab?.id === undefined) {
    throw new Error("there is no such tab. browser_tabs lists them.");
  }
  return { id: tab.id, url: parseAddress(tab.url), title: tab.title ?? "" };
}

/**
 * Of the user's own tabs it gives the site alone, since a title can say a great deal.
 * @param {Call} call
 * @returns {Promise<Outcome>}
 */
export async function listTabs({ space }) {
  const lines = (await chrome.tabs.query({})).flatMap(({ id, url: address, active }) => {
    const url = URL.parse(address ?? "");
    const own = space.tabs.find((tab) => tab.id === id);
    if (!url?.protocol.startsWith("http") || (!own && heldTab(id))) {
      return [];
    }
    const whose = own ? (own === space.tabs.at(-1) ? "yours, current" : "yours") : "the user's";
    return `${id} ${hostOf(url)} (${whose}${active && !own ? ", in front" : ""})`;
  });
  return { text: lines.join("\n"), note: lines.length > 0 ? undefined : "No web page is open." };
}

/**
 * @param {Call} call
 * @param {Args} args
 * @returns {Promise<Outcome>}
 */
export async function releaseTab({ space }, { tab_id: id, close }) {
  const tab = id ? space.tabs.find((each) => each.id === id) : space.tabs.at(-1);
  if (!tab) {
    throw new Error("this run holds no such tab.");
  }
  await space.drop(tab);
  if (close && !tab.isUsers) {
    await chrome.tabs.remove(tab.id);
    return { note: "Closed the tab." };
  }
  return { note: close ? "Let go of the tab. It is the user's, so it stays open." : "Let go of the tab." };
}
