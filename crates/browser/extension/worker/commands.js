// Carries out one command from the bridge.

import { messageOf } from "../shared/basics.js";
import { requireAccess, withdrawQuestions } from "./access.js";
import { ACTIONS } from "./act.js";
import { Input } from "./input.js";
import { goTo, listTabs, parseAddress, releaseTab, tabFor, tabToAttach } from "./navigate.js";
import { excerpt, outline, READINGS } from "./observe.js";
import { currentPage } from "./page.js";
import { screenshot } from "./screenshot.js";
import { settle } from "./settle.js";
import { release, save, spaceNamed } from "./spaces.js";

/** @import {Space} from "./spaces.js" */
/** @import {Dialog, HeldTab} from "./tab.js" */
/** @typedef {Record<string, any>} Args */
/** @typedef {{domains?: string[], closed_ports?: number[], allow_private?: boolean, own_host?: string}} Limits */
/**
 * What a command would do. `deed` is empty if it only reads.
 * @typedef {{origin: string, element?: string, deed: string, final: string}} Intent
 */
/**
 * `approved` is the intent that the user agreed to. A step of a script has the origin alone.
 * @typedef {{space: Space, limits: Limits, isFresh: boolean, approved?: Partial<Intent>}} Call
 */
/** @typedef {Args & {id: string, action: string, space?: string, arguments?: Args}} Command */
/**
 * `text` is the page's, and `note` is Collie's own.
 * @typedef {{text?: string, note?: string, image?: string, url?: string, title?: string, dialogs?: Dialog[]}} Outcome
 */

const MOST_STEPS = 50;
const NEWS_CHARS = 3000;
const ALL_READINGS = /** @type {typeof READINGS} */ ({ ...READINGS, screenshot });

/**
 * @param {Command} command
 * @param {boolean} isFresh
 * @returns {Promise<Outcome | Intent>}
 */
export async function carryOut(command, isFresh) {
  const {
    id,
    action,
    space: name = "default",
    arguments: nested,
    limits = {},
    approved,
    plan,
    ...rest
  } = command;
  // This does not wait its turn: it is what stops the command under way.
  if (action === "release") {
    await Promise.all([release(name), withdrawQuestions(name)]);
    return {};
  }
  const space = spaceNamed(name);
  const call = { space, limits, isFresh, approved };
  const args = { ...rest, ...nested };
  const outcome = space.turn.then(async () => {
    let awaitsApproval = false;
    try {
      space.check();
      if (!plan) {
        const done = await run(call, action, args);
        return space.mask.over({ ...done, dialogs: space.tabs.flatMap((tab) => tab.dialogs.splice(0)) });
      }
      const intent = await intentOf(call, action, args);
      awaitsApproval = intent.deed !== "" || action === "script";
      return intent;
    } catch (error) {
      // Pausing takes the debugger away, and what then fails would not say why.
      space.check();
      throw error;
    } finally {
      save();
      for (const tab of space.tabs) {
        tab.show(awaitsApproval && tab === space.tabs.at(-1) ? "Waiting" : "Ready");
      }
    }
  });
  space.turn = outcome.catch(() => {});
  return outcome;
}

/**
 * @param {Call} call
 * @param {string} action
 * @param {Args} args
 * @returns {Promise<Intent>}
 */
async function intentOf(call, action, args) {
  if (Object.hasOwn(ACTIONS, action)) {
    return withAcceptance(await ACTIONS[action](await currentPage(call), args), args);
  }
  if (action === "tabs") {
    const { id, url, title } = await tabToAttach(args);
    const isOwn = call.space.tabs.some((tab) => tab.id === id);
    await requireAccess(call, url);
    const deed = isOwn ? "" : `take over your tab ${JSON.stringify(title.slice(0, 80))}`;
    return { origin: url.origin, deed, final: "" };
  }
  if (action === "open" && args.adopt) {
    const { origin } = parseAddress(args.url);
    return { origin, deed: `take over your tab on this site, and open ${args.url}`, final: "" };
  }
  if (action === "script" && args.steps?.[0]?.action === "open") {
    return { origin: parseAddress(args.steps[0].url).origin, deed: "", final: "" };
  }
  const { origin } = (await currentPage(call)).url;
  return withAcceptance({ origin, deed: action === "open" ? `leave for ${args.url}` : "", final: "" }, args);
}

/**
 * @param {Intent} intent
 * @param {Args} args
 * @returns {Intent}
 */
function withAcceptance({ origin, element, deed, final }, { dialog, dialog_text: text }) {
  if (dialog !== "accept") {
    return { origin, element, deed, final };
  }
  const answer = text === undefined ? "OK" : `OK, with ${JSON.stringify(text)},`;
  return {
    origin,
    element,
    deed: `${deed}, and answer ${answer} to the dialog that follows`,
    final: `OK after: ${deed.slice(0, 120)}`,
  };
}

/**
 * Throws unless what is about to be done is what was approved.
 * @param {Call} call
 * @param {Intent} now
 */
function holdToApproval({ approved }, now) {
  if (!approved) {
    return;
  }
  if (now.origin !== approved.origin) {
    throw new Error(
      `nothing was done: this was approved for ${approved.origin}, and would now act on ${now.origin}.`,
    );
  }
  if (approved.deed === undefined && now.final) {
    throw new Error(
      `nothing was done: this step needs an approval of its own (${now.final}). Make it a call by itself.`,
    );
  }
  const parts = /** @type {const} */ (["element", "deed", "final"]);
  if (approved.deed !== undefined && parts.some((part) => (approved[part] ?? "") !== (now[part] ?? ""))) {
    throw new Error(
      "nothing was done: the page changed while this waited for approval. Take a new snapshot.",
    );
  }
}

/**
 * @param {Call} call
 * @param {string} action
 * @param {Args} args
 * @returns {Promise<Outcome>}
 */
async function run(call, action, args) {
  if (Object.hasOwn(ALL_READINGS, action)) {
    const page = await currentPage(call, args.frames === true);
    await page.tab.show("Observing");
    return { ...(await ALL_READINGS[action](call, page, args)), ...(await whereIs(page)) };
  }
  if (Object.hasOwn(ACTIONS, action)) {
    const page = await currentPage(call);
    await page.tab.show("Acting");
    const plan = await ACTIONS[action](page, args);
    holdToApproval(call, withAcceptance(plan, args));
    return act(call, page.tab, args, plan.origin, (commit) =>
      plan.perform(new Input(call.space, page, commit)),
    );
  }
  switch (action === "tabs" ? `tabs ${args.action ?? "list"}` : action) {
    case "open":
      return open(call, args);
    case "script":
      return script(call, args.steps);
    case "tabs list":
      return listTabs(call);
    case "tabs release":
      return releaseTab(call, args);
    case "tabs attach":
      holdToApproval(call, await intentOf(call, action, args));
      call.space.take((await tabToAttach(args)).id, true);
      return run(call, "snapshot", {});
    default:
      throw new Error(
        `the extension has no action ${JSON.stringify(action)}. It may be out of date: see its popup.`,
      );
  }
}

/** @param {import("./page.js").Page} page */
async function whereIs({ tab, url }) {
  const details = await chrome.tabs.get(tab.id);
  return { url: url.href, title: URL.parse(details.url ?? "")?.origin === url.origin ? details.title : "" };
}

/**
 * @param {Call} call
 * @param {Args} args
 */
async function open(call, args) {
  const url = parseAddress(args.url);
  const intent = args.adopt || args.dialog === "accept" ? await intentOf(call, "open", args) : undefined;
  if (intent) {
    holdToApproval(call, {
      ...intent,
      final: call.approved?.deed === undefined ? intent.deed : intent.final,
    });
  }
  const { tab, isThere } = await tabFor(call, url, args);
  tab.seen = [];
  await tab.show("Acting");
  const accepting = args.adopt ? {} : args;
  return act(call, tab, accepting, intent?.origin ?? "", async (commit) => {
    commit();
    if (!isThere) {
      await goTo(call.space, tab, url);
    }
  });
}

/**
 * Does the deed, waits for the page to settle, and says what is new on it.
 * @param {Call} call
 * @param {HeldTab} tab
 * @param {Args} args
 * @param {string} origin
 * @param {(commit: () => void) => Promise<string | void>} deed
 * @returns {Promise<Outcome>}
 */
async function act(call, tab, args, origin, deed) {
  const since = Date.now();
  const commit = () => {
    if (!tab.isActing && args.dialog === "accept") {
      tab.mayAccept = { origin, text: args.dialog_text };
    }
    tab.isActing = true;
  };
  let value;
  let isSettled;
  tab.traffic.trouble = "";
  try {
    value = await deed(commit);
    isSettled = await settle(call.space, since);
  } finally {
    for (const each of [tab, ...call.space.tabs]) {
      Object.assign(each, { isActing: false, mayAccept: undefined });
    }
  }
  // From here on a failure must not read as if nothing had been done.
  const news = await whatIsNew(call).catch((error) => {
    if (args.url) {
      throw error;
    }
    return /** @type {Outcome} */ ({ note: `Done, but the page cannot be read now: ${messageOf(error)}` });
  });
  const notes = [
    call.space.tabs.at(-1) !== tab &&
      call.space.tabs.includes(tab) &&
      "It opened a new tab, which is now the current one.",
    tab.traffic.trouble.startsWith("HTTP") && `The server answered ${tab.traffic.trouble}.`,
    !isSettled && "The page is still loading.",
    typeof value !== "string" && news.note,
  ];
  const shown = typeof value === "string" ? excerpt(value.split("\n"), {}).text : news.text;
  return { ...news, text: shown, note: notes.filter(Boolean).join(" ") };
}

/**
 * @param {Call} call
 * @returns {Promise<Outcome>}
 */
async function whatIsNew(call) {
  const page = await currentPage(call);
  const before = new Set(page.tab.seen);
  const lines = await outline(call.space, page, "all");
  page.tab.seen = lines;
  const added = lines.filter((line) => !before.has(line));
  if (added.length > lines.length / 2) {
    return { ...excerpt(lines, {}), ...(await whereIs(page)) };
  }
  const gone = before.size - new Set(lines.filter((line) => before.has(line))).size - added.length;
  const { text, note: isCut } = excerpt(added, { max: NEWS_CHARS });
  const notes = [
    added.length > 0
      ? `Done. The lines above are new${isCut ? ", and more; take a snapshot" : ""}.`
      : "Done.",
    gone > 0 ? `${gone} other lines went.` : added.length === 0 && "Nothing in the snapshot changed.",
  ];
  return { text, note: notes.filter(Boolean).join(" "), ...(await whereIs(page)) };
}

/**
 * Stops at the first step that fails. Only the last step, and those that read, show the page.
 * @param {Call} call
 * @param {Args[]} steps
 * @returns {Promise<Outcome & {failed?: boolean}>}
 */
async function script(call, steps) {
  if (!Array.isArray(steps) || steps.length === 0 || steps.length > MOST_STEPS) {
    throw new Error(`a script has from 1 to ${MOST_STEPS} steps.`);
  }
  const each = { ...call, approved: call.approved && { origin: call.approved.origin } };
  const texts = [];
  /** @type {Outcome} */
  let last = {};
  for (const [index, { action, ...args }] of steps.entries()) {
    try {
      if (["script", "tabs", "screenshot"].includes(action)) {
        throw new Error(`${action} cannot be a step. Make it a call by itself.`);
      }
      last = await run(each, action, args);
    } catch (error) {
      const note = `Step ${index + 1} failed, and those before it were done: ${messageOf(error)}`;
      return { ...last, text: texts.join("\n").slice(-40_000), note, failed: true };
    }
    if (Object.hasOwn(READINGS, action)) {
      texts.push(`Step ${index + 1}:\n${last.text}`);
    } else if (index === steps.length - 1) {
      last = await run(each, "snapshot", {}).catch(() => last);
      texts.push(last.text);
    }
  }
  return {
    ...last,
    text: texts.join("\n").slice(-40_000),
    note: `All ${steps.length} steps were done. ${last.note ?? ""}`,
  };
}
