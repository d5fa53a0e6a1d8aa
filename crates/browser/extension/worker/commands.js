// Carries out one command from the bridge.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { withdrawQuestions } from "./access.js";
import { ACTIONS } from "./act.js";
import { finishedDownloads } from "./downloads.js";
import { act, eventsOn, whereIs } from "./effects.js";
import { Input } from "./input.js";
import { holdToApproval, intentOf, withAcceptance } from "./intent.js";
import { MOVES } from "./move.js";
import { goTo, listTabs, parseAddress, releaseTab, tabFor, tabToAttach } from "./navigate.js";
import { READINGS } from "./observe.js";
import { currentPage } from "./page.js";
import { screenshot } from "./screenshot.js";
import { intentOfScript, script } from "./script.js";
import { release, save, spaceNamed } from "./spaces.js";
import { areSecret } from "./typing.js";

/** @import {Download} from "./downloads.js" */
/** @import {Intent} from "./intent.js" */
/** @import {Space} from "./spaces.js" */
/** @import {Dialog} from "./tab.js" */
/** @typedef {Record<string, any>} Args */
/** @typedef {{domains?: string[], closed_ports?: number[], allow_private?: boolean, own_host?: string}} Limits */
/**
 * `approved` is the intent that the user agreed to. A step of a script has no deed in it.
 * @typedef {{space: Space, limits: Limits, isFresh: boolean, approved?: Partial<Intent>}} Call
 */
/** @typedef {Args & {id: string, action: string, space?: string, arguments?: Args}} Command */
/**
 * @typedef {object} Outcome
 * @property {string} [text] The page's own words.
 * @property {string[]} [events] What happened, in sentences that may quote the page. They go before the text.
 * @property {string} [note] Collie's own words.
 * @property {string} [warning] The part of the note that a script must not drop.
 * @property {boolean} [failed]
 * @property {string} [image]
 * @property {string} [url]
 * @property {string} [title]
 * @property {Dialog[]} [dialogs]
 * @property {Download[]} [downloads]
 */

/** A page that hangs can still be left. */
const LINK_SEARCH_MS = 3000;
const ALL_READINGS = /** @type {typeof READINGS} */ ({ ...READINGS, screenshot });

/**
 * @param {Command} command
 * @param {boolean} isFresh
 * @returns {Promise<Outcome | Intent | {steps: (boolean | null)[]}>}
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
      if (action === "are_secret") {
        return { steps: await areSecret(call, args.steps) };
      }
      if (!plan) {
        return await reported(call, await run(call, action, args));
      }
      const intent = await (action === "script"
        ? intentOfScript(call, args.steps)
        : intentOf(call, action, args));
      awaitsApproval = intent.deed !== "";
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
 * Adds all that has happened since the last result, and takes the secrets out.
 * @param {Call} call
 * @param {Outcome} done
 * @returns {Promise<Outcome>}
 */
async function reported(call, { events = [], text = "", warning, ...rest }) {
  const { finished, others } = await finishedDownloads(call);
  return call.space.mask.over({
    ...rest,
    text: [...events, ...others, text].filter(Boolean).join("\n"),
    dialogs: call.space.tabs.flatMap((tab) => tab.dialogs.splice(0)),
    downloads: finished,
  });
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
    const read = await ALL_READINGS[action](call, page, args);
    return { ...read, events: await eventsOn(call, page), ...(await whereIs(page)) };
  }
  if (Object.hasOwn(MOVES, action)) {
    const page = await currentPage(call);
    await page.tab.show("Acting");
    if (args.dialog === "accept") {
      holdToApproval(call, await intentOf(call, action, args));
    }
    return act(call, page.tab, args, page.url.origin, (commit) => {
      commit();
      return MOVES[action](call, page, args);
    });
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
      return script(call, args.steps, run);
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
  if (await isLinkThatActs(call, url)) {
    throw new Error("a link on this page has that address, and it may change something. Click the link.");
  }
  const { tab, isThere } = await tabFor(call, url, args);
  tab.view.forget();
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
 * Opening counts as reading, so it must not be a way round the question that a click would ask.
 * @param {Call} call
 * @param {URL} url
 */
async function isLinkThatActs(call, url) {
  const tabId = call.space.tabs.at(-1)?.id;
  const top = tabId && (await chrome.webNavigation.getFrame({ tabId, frameId: 0 }).catch(() => null));
  if (!top || URL.parse(top.url)?.origin !== url.origin || top.url === url.href) {
    return false;
  }
  const asking = inPage({ tabId, documentId: top.documentId }, "isFinalLink", url.href).catch(() => false);
  return Promise.race([asking, sleep(LINK_SEARCH_MS)]);
}
