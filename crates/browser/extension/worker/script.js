// Several steps under one approval.

import { messageOf } from "../shared/basics.js";
import { ACTIONS } from "./act.js";
import { whatIsNew } from "./effects.js";
import { AS_NAMED, intentOf } from "./intent.js";
import { parseAddress } from "./navigate.js";
import { outline, READINGS } from "./observe.js";
import { currentPage } from "./page.js";
import { View } from "./view.js";

/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Intent} from "./intent.js" */

const MOST_STEPS = 50;
const MOST_CHARS = 40_000;

/** @param {Args[]} steps */
function requireSteps(steps) {
  if (!Array.isArray(steps) || steps.length === 0 || steps.length > MOST_STEPS) {
    throw new Error(`a script has from 1 to ${MOST_STEPS} steps.`);
  }
}

/**
 * Leave for the site does not cover a doubtful control, so a script that may work one asks for itself.
 * @param {Call} call
 * @param {Args[]} steps
 * @returns {Promise<Intent>}
 */
export async function intentOfScript(call, steps) {
  requireSteps(steps);
  const { origin } = steps[0].action === "open" ? parseAddress(steps[0].url) : (await currentPage(call)).url;
  const planned = [];
  for (const [index, { action, ...args }] of steps.entries()) {
    const isOnThisPage = !steps.slice(0, index).some((step) => ["open", "history"].includes(step.action));
    const followsFocus =
      index > 0 && !(args.ref || args.selector || args.label || (action !== "type" && args.text));
    const canLook = Object.hasOwn(ACTIONS, action) && isOnThisPage && !followsFocus;
    const seen = canLook ? await intentOf(call, action, args).catch(() => null) : null;
    planned.push(
      seen ? { line: seen.deed, covers: seen.isDoubtful ? seen.final : "" } : unseen(action, args),
    );
  }
  const acts = steps.some(({ action }) => Object.hasOwn(ACTIONS, action));
  const doubtful = planned.filter(({ covers }) => covers).map(({ line }) => line);
  return {
    origin,
    deed: acts ? ["take these steps:", ...planned.map(({ line }) => line)].join("\n") : "",
    final: doubtful.join("; "),
    covered: planned.map(({ covers }) => covers),
  };
}

/**
 * A step whose element cannot be looked at yet. What it types may be a password.
 * @param {string} action
 * @param {Args} args
 */
function unseen(action, args) {
  const shown = action === "type" ? { ...args, text: "••••" } : args;
  const isNamed = action === "click" ? Boolean(args.text) : action === "press" || Boolean(args.submit);
  return { line: `${action} ${JSON.stringify(shown)}`, covers: isNamed ? AS_NAMED : "" };
}

/**
 * Stops at the first step that fails. It shows what the steps read, and then what they changed between them.
 * @param {Call} call
 * @param {Args[]} steps
 * @param {(call: Call, action: string, args: Args) => Promise<Outcome>} run
 * @returns {Promise<Outcome>}
 */
export async function script(call, steps, run) {
  requireSteps(steps);
  const { approved, space } = call;
  const seen = new Map(space.tabs.map((tab) => [tab, Object.assign(new View(), tab.view)]));
  /** @type {string[]} */
  const events = [];
  let failure = "";
  for (const [index, { action, ...args }] of steps.entries()) {
    const leave = approved && { origin: approved.origin, covered: approved.covered?.slice(index, index + 1) };
    const done = await (["script", "tabs", "screenshot"].includes(action)
      ? Promise.reject(new Error(`${action} cannot be a step. Make it a call by itself.`))
      : run({ ...call, approved: leave }, action, args)
    ).catch((error) => /** @type {Outcome} */ ({ note: messageOf(error), failed: true }));
    const said = Object.hasOwn(READINGS, action) ? [done.text, done.note] : [done.warning];
    const lines = [...(done.events ?? []), ...said].filter(Boolean);
    events.push(...(lines.length > 0 ? [`Step ${index + 1}: ${lines.join("\n")}`] : []));
    if (done.failed) {
      failure = `Step ${index + 1} failed, and those before it were taken: ${done.note}`;
      break;
    }
  }
  const news = await changesSince(call, seen).catch((error) => ({ note: messageOf(error) }));
  const told = events.join("\n");
  const notes = [
    failure || `All ${steps.length} steps were taken.`,
    told.length > MOST_CHARS && "The start is left out.",
    news.note,
  ];
  return {
    ...news,
    events: [told.slice(-MOST_CHARS)],
    note: notes.filter(Boolean).join(" "),
    failed: Boolean(failure),
  };
}

/**
 * @param {Call} call
 * @param {Map<import("./tab.js").HeldTab, View>} seen What the model had seen of each tab.
 */
async function changesSince(call, seen) {
  for (const tab of call.space.tabs) {
    tab.view = seen.get(tab) ?? new View();
  }
  const page = await currentPage(call);
  return whatIsNew(page, await outline(call.space, page, "all"));
}
