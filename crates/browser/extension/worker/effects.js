// Does a deed, and reports what came of it: only what is read back from the page, and nothing that was hoped for.

import { messageOf, sleep } from "../shared/basics.js";
import { masked } from "./mask.js";
import { excerpt, outline, readableRequests } from "./observe.js";
import { currentPage } from "./page.js";
import { settle } from "./settle.js";
import { describeRequest, isWorthTelling } from "./traffic.js";

/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Page} from "./page.js" */
/** @import {HeldTab} from "./tab.js" */
/**
 * What a deed has to say for itself.
 * @typedef {object} Done
 * @property {string} [value] Shown in place of the page's changes.
 * @property {(page: Page) => Promise<Outcome & {known?: string}>} [readBack] Called once the page has settled.
 *   `known` is a field's text, which the model need not be shown again.
 * @property {boolean} [mayDoNothing] So no late effect is waited for.
 */

const UNCHANGED = "The page's text and controls did not change.";
const MOST_EVENTS = 4;
const MOST_GONE = 3;
/** How long a page gets to react, or to draw anything at all, before it is said not to have. */
const LATE_EFFECT_MS = 700;
const LATE_PAGE_MS = 3000;

/**
 * @param {Call} call
 * @param {HeldTab} tab
 * @param {Args} args
 * @param {string} origin
 * @param {(commit: () => void) => Promise<Done | void>} deed
 * @returns {Promise<Outcome>}
 */
export async function act(call, tab, args, origin, deed) {
  const { space } = call;
  const since = Date.now();
  const commit = () => {
    if (!tab.isActing && args.dialog === "accept") {
      tab.mayAccept = { origin, text: args.dialog_text };
    }
    tab.isActing = true;
  };
  tab.traffic.trouble = "";
  try {
    const done = (await deed(commit)) ?? {};
    const unsettled = await settle(space, since);
    // From here on a failure must not read as if nothing had been done.
    const found = await effectsOf(call, done, since).catch((error) => {
      if (args.url && tab.downloads.length === 0) {
        throw error;
      }
      const note = args.url ? "" : `It was done, and the page cannot be read now: ${messageOf(error)}`;
      return /** @type {Outcome} */ ({ note });
    });
    const notes = [
      space.tabs.at(-1) !== tab &&
        (space.tabs.includes(tab) ? "It opened a new tab, which is now the current one." : "Its tab closed."),
      tab.traffic.trouble.startsWith("HTTP") && `The server answered ${tab.traffic.trouble}.`,
      unsettled && `The page is still ${unsettled}.`,
    ];
    const warning = [...notes, found.warning].filter(Boolean).join(" ");
    return { ...found, warning, note: [...notes, found.note].filter(Boolean).join(" ") };
  } finally {
    space.lastAction = { since, until: Date.now(), origin };
    for (const each of [tab, ...space.tabs]) {
      Object.assign(each, { isActing: false, mayAccept: undefined });
    }
  }
}

/**
 * @param {Call} call
 * @param {Done} done
 * @param {number} since
 * @returns {Promise<Outcome>}
 */
async function effectsOf(call, { value, readBack, mayDoNothing }, since) {
  const { page, lines } = await awaitEffect(call, since, mayDoNothing || value !== undefined);
  const { known, ...finding } = (await readBack?.(page)) ?? {};
  const events = [...(finding.events ?? []), ...(await eventsOn(call, page))];
  const news = value === undefined ? await whatIsNew(page, lines, known) : excerpt(value.split("\n"), {});
  const warning = news.note === UNCHANGED && !finding.note && events.length === 0 ? UNCHANGED : "";
  return {
    ...news,
    events,
    warning,
    failed: finding.failed,
    note: [finding.note, news.note].filter(Boolean).join(" "),
  };
}

/**
 * Gives the page as it is once something has changed, or once it has had time to.
 * @param {Call} call
 * @param {number} since
 * @param {boolean} mayDoNothing
 */
async function awaitEffect(call, since, mayDoNothing) {
  for (const start = Date.now(); ; ) {
    const page = await currentPage(call);
    const lines = await outline(call.space, page, "all");
    const { view, dialogs, downloads, chooser, errors } = page.tab;
    const hasEvent = dialogs.length + downloads.length + errors.length > 0 || chooser?.isNew;
    const isSame =
      !mayDoNothing && page.top.documentId === view.documentId && lines.join("\n") === view.seen.join("\n");
    const patience = hasEvent ? 0 : lines.length === 0 ? LATE_PAGE_MS : isSame ? LATE_EFFECT_MS : 0;
    if (Date.now() - start >= patience) {
      return { page, lines };
    }
    await sleep(100);
    await settle(call.space, since);
  }
}

/**
 * @param {Page} page
 * @param {string[]} lines
 * @param {string} [known]
 * @returns {Promise<Outcome>}
 */
export async function whatIsNew(page, lines, known) {
  const { view } = page.tab;
  const { added, gone, isBack } = view.show(page.top.documentId, lines);
  const [placeBefore, where] = [view.place, await whereIs(page)];
  const moved = view.place === placeBefore ? {} : where;
  if (lines.length === 0) {
    return { ...where, note: "The page is empty." };
  }
  const knownLines = new Set(known?.split("\n").map((line) => `> ${line}`));
  const news = added.filter((line) => !knownLines.has(line.trimStart()));
  if (news.length > lines.length * 0.8) {
    return { ...excerpt(lines, {}), ...moved };
  }
  const { text, note: isCut } = excerpt(news, {});
  const listed = gone.length <= MOST_GONE ? gone.map((line) => `Gone: ${line.trim().slice(0, 100)}`) : [];
  const notes = [
    isBack && "The page that was covered is back.",
    news.length > 0 &&
      `Only changed lines are shown${isCut ? ", and not all of them; take a snapshot" : ""}.`,
    gone.length > MOST_GONE && `${gone.length} lines went.`,
    added.length + gone.length === 0 && !isBack && UNCHANGED,
  ];
  return {
    text: [text, ...listed].filter(Boolean).join("\n"),
    note: notes.filter(Boolean).join(" "),
    ...moved,
  };
}

/** @param {Page} page */
export async function whereIs({ tab, url }) {
  const details = await chrome.tabs.get(tab.id);
  const title = URL.parse(details.url ?? "")?.origin === url.origin ? details.title : "";
  tab.view.place = `${url.href} ${title}`;
  return { url: url.href, title };
}

/**
 * What has gone wrong on the page or been sent from it, and has not been reported yet.
 * @param {Call} call
 * @param {Page} page
 */
export async function eventsOn(call, page) {
  const { tab } = page;
  const requests = await readableRequests(call, tab.traffic.takeUntold().filter(isWorthTelling));
  const errors = [...new Set(tab.errors.splice(0))].map((error) => `The page threw: ${error}`);
  const sent = [...new Set(requests.map((request) => describeRequest(request, page.url)))];
  const lines = [...some(errors, "browser_console"), ...some(sent, "browser_network")];
  if (tab.chooser?.isNew) {
    tab.chooser.isNew = false;
    lines.push("The page asked for a file. browser_upload gives it one.");
  }
  return lines.length > 0 ? [await masked(page, async () => lines.join("\n"))] : [];
}

/**
 * @param {string[]} lines
 * @param {string} tool
 */
function some(lines, tool) {
  const more = lines.length - MOST_EVENTS;
  return more > 0 ? [...lines.slice(0, MOST_EVENTS), `${tool} has ${more} more.`] : lines;
}
