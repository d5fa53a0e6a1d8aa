// Reading a page.

import { inPage } from "../shared/inject.js";
import { obstacleTo } from "./access.js";
import { masked } from "./mask.js";
import { locate } from "./page.js";
import { describeRequest } from "./traffic.js";

/** @import {Detail, Line} from "../page/outline.js" */
/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Frame, Page} from "./page.js" */
/** @import {Space} from "./spaces.js" */
/** @import {Request} from "./traffic.js" */

const USUAL_CHARS = 12_000;
const MOST_CHARS = 100_000;
const LONGEST_LINE = 2000;

/**
 * The whole page, with each frame's lines in its place.
 * @param {Space} space
 * @param {Page} page
 * @param {Detail} detail
 * @param {boolean} [withFrames]
 */
export async function outline(space, page, detail, withFrames = true) {
  /** @type {(frame: Frame) => Promise<string[]>} */
  const linesOf = async (frame) => {
    const listing = await inPage(frame, "outline", space.numbering, detail);
    space.numbering.next = listing.next;
    page.mask.add(listing.secrets);
    const groups = [];
    for (const line of listing.lines) {
      groups.push(typeof line === "string" ? wrapped(line) : await expand(line));
    }
    return groups.flat();
  };
  /** @type {(line: Exclude<Line, string>) => Promise<string[]>} */
  const expand = async ({ frame: id, name, indent }) => {
    const frame = page.frames.find((each) => each.id === id);
    const heading = indent + ["frame", name, URL.parse(frame?.url ?? "")?.host].filter(Boolean).join(" ");
    if (frame && !frame.isOpen) {
      return [`${heading} (closed to Collie; a snapshot with frames: true asks the user)`];
    }
    const lines = frame && withFrames ? await linesOf(frame).catch(() => null) : null;
    return lines ? [`${heading}:`, ...lines.map((line) => `${indent} ${line}`)] : [`${heading} (not read)`];
  };
  return linesOf(page.top);
}

/**
 * Splits a very long line between sentences or controls, so that a search or a cap can take part of it.
 * @param {string} line
 */
function wrapped(line) {
  const lines = [];
  let rest = line;
  while (rest.length > LONGEST_LINE) {
    const start = rest.slice(0, LONGEST_LINE);
    const end = [start.lastIndexOf("[e"), start.lastIndexOf(". ") + 2].find((at) => at > 100) ?? LONGEST_LINE;
    lines.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...lines, rest];
}

/**
 * As many lines as fit, and a note on how to get at the rest.
 * @param {string[]} all
 * @param {{max?: number, find?: string, offset?: number}} view
 * @returns {Outcome}
 */
export function excerpt(all, { max, find, offset = 0 }) {
  const words = find?.toLowerCase();
  const lines = words ? all.filter((line) => line.toLowerCase().includes(words)) : all;
  const most = Math.min(max || USUAL_CHARS, MOST_CHARS);
  let end = Math.max(0, offset);
  for (let size = 0; end < lines.length && (size === 0 || size + lines[end].length < most); end++) {
    size += lines[end].length + 1;
  }
  const text = lines.slice(offset, end).join("\n").slice(0, most);
  if (end < lines.length) {
    return {
      text,
      note: `Lines ${offset + 1} to ${end} of ${lines.length}. offset: ${end} goes on; find searches them all.`,
    };
  }
  if (words && all.some((line) => line.endsWith("scroll for the rest]"))) {
    return {
      text,
      note: "A part of the page is not drawn, and was not searched. browser_scroll with until reaches it.",
    };
  }
  return { text, note: text ? undefined : words ? "No line has that." : "There is nothing to show." };
}

/**
 * @param {Space} space
 * @param {Page} page
 * @param {"fields" | "links"} what
 */
async function listed(space, page, what) {
  const groups = [];
  for (const frame of page.frames.filter((each) => each.isOpen)) {
    const listing = await inPage(frame, what, space.numbering).catch(() => null);
    space.numbering.next = listing?.next ?? space.numbering.next;
    groups.push(listing?.lines.map(String) ?? []);
  }
  return groups.flat();
}

/**
 * Without those made by or to a site that Collie may not read, such as one that a redirect passed through.
 * @param {Call} call
 * @param {Request[]} requests
 */
export async function readableRequests(call, requests) {
  /** @type {Map<string, boolean>} */
  const open = new Map();
  /** @param {Request} request */
  const siteOf = ({ type, url, initiator }) =>
    new URL(type.endsWith("frame") ? url : (URL.parse(initiator ?? "") ?? url)).origin;
  for (const site of new Set(requests.map(siteOf))) {
    open.set(site, URL.canParse(site) && !(await obstacleTo(call, new URL(site))));
  }
  return requests.filter((request) => open.get(siteOf(request)));
}

/** @type {Record<string, (call: Call, page: Page, args: Args) => Promise<Outcome>>} */
export const READINGS = {
  async snapshot({ space }, page, { max, find, offset, text = true, frames = true }) {
    const lines = await outline(space, page, text ? "all" : "controls", frames);
    // What a search leaves out has not been seen.
    if (text && frames && !find) {
      page.tab.view.show(page.top.documentId, lines);
    }
    return lines.length > 0 ? excerpt(lines, { max, find, offset }) : { note: "The page is empty." };
  },

  async read({ space }, page, { ref, max_chars: max, find, offset }) {
    if (!ref) {
      return excerpt(await outline(space, page, "text"), { max, find, offset });
    }
    const { frame, slot } = await locate(page, { ref });
    const { lines, isCutShort } = await inPage(frame, "textIn", slot);
    const { text, note } = excerpt(lines, { max, find, offset });
    const part = isCutShort && "This is only the part that is drawn; browser_scroll reaches the rest.";
    return { text, note: [note, part].filter(Boolean).join(" ") };
  },

  async fields({ space }, page, { offset }) {
    return excerpt(await listed(space, page, "fields"), { offset });
  },

  async links({ space }, page, { filter, offset }) {
    return excerpt(await listed(space, page, "links"), { find: filter, offset });
  },

  async network(call, page, { filter }) {
    const requests = await readableRequests(call, page.tab.traffic.log);
    // Scripts, styles and pictures that arrived would bury the rest.
    const telling = requests.filter(
      ({ type, answer }) => filter || /frame|request|socket/.test(type) || !/^[23]/.test(answer),
    );
    const lines = telling.map((request) => describeRequest(request, page.url, true)).toReversed();
    const { text, note } = excerpt(lines, { find: filter, max: 6000 });
    const left = text && note ? "Older ones are left out; filter searches them all." : note;
    return {
      text: await masked(page, async () => text ?? ""),
      note: `The latest is first. ${left ?? ""}`.trim(),
    };
  },

  async console(_, page, { clear }) {
    if (page.isSynthetic) {
      throw new Error(
        "the console needs Chrome's debugger, and the user chose synthetic input for this site.",
      );
    }
    const text = await masked(page, async () => page.tab.console.join("\n"));
    page.tab.console = clear ? [] : page.tab.console;
    page.tab.errors = [];
    const cut = text.length > USUAL_CHARS ? "Earlier lines are left out." : undefined;
    return { text: text.slice(-USUAL_CHARS), note: text ? cut : "The console is empty." };
  },
};
