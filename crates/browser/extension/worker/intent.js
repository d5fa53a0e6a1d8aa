// What a command would do, which is what the user approves, and whether it still would.

import { requireAccess } from "./access.js";
import { ACTIONS } from "./act.js";
import { parseAddress, tabToAttach } from "./navigate.js";
import { currentPage } from "./page.js";

/** @import {Args, Call} from "./commands.js" */
/**
 * @typedef {object} Intent
 * @property {string} origin The site of the frame that is acted on.
 * @property {string} [element] Which element it is, where there is one.
 * @property {string} deed Such as `click button "Save"`. Empty if it only reads.
 * @property {string} final What sets it apart from the actions that leave for the site covers, if anything does.
 * @property {boolean} [isDoubtful] It is final only because nothing says what the control does.
 * @property {string[]} [covered] For each step of a script, the doubtful control that its approval covers.
 */

/** Stands for whichever doubtful control a step names, where that cannot be looked at beforehand. */
export const AS_NAMED = "*";

/**
 * @param {Call} call
 * @param {string} action
 * @param {Args} args
 * @returns {Promise<Intent>}
 */
export async function intentOf(call, action, args) {
  const { deed, final, ...rest } = await unmasked(call, action, args);
  return { ...rest, deed: call.space.mask.hide(deed), final: call.space.mask.hide(final) };
}

/**
 * @param {Call} call
 * @param {string} action
 * @param {Args} args
 * @returns {Promise<Intent>}
 */
async function unmasked(call, action, args) {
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
  const { origin } = (await currentPage(call)).url;
  const leaving = action === "open" ? `leave for ${args.url}` : `go ${args.go}`;
  return withAcceptance({ origin, deed: args.dialog === "accept" ? leaving : "", final: "" }, args);
}

/**
 * @param {Intent} intent
 * @param {Args} args
 * @returns {Intent}
 */
export function withAcceptance({ origin, element, deed, final, isDoubtful }, { dialog, dialog_text: text }) {
  if (dialog !== "accept") {
    return { origin, element, deed, final, isDoubtful };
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
export function holdToApproval({ approved, space }, now) {
  if (!approved) {
    return;
  }
  if (now.origin !== approved.origin) {
    throw new Error(
      `nothing was done: this was approved for ${approved.origin}, and would now act on ${now.origin}.`,
    );
  }
  const isCovered = now.isDoubtful && approved.covered?.some((each) => [AS_NAMED, now.final].includes(each));
  if (approved.deed === undefined && now.final && !isCovered) {
    throw new Error(
      `nothing was done: this step needs an approval of its own (${space.mask.hide(now.final)}). Make it a call by itself.`,
    );
  }
  /** @param {Partial<Intent>} intent */
  const gist = ({ element = "", deed = "", final = "" }) =>
    [element, space.mask.hide(`${deed}\n${final}`)].join();
  if (approved.deed !== undefined && gist(approved) !== gist(now)) {
    throw new Error(
      "nothing was done: the page changed while this waited for approval. Take a new snapshot.",
    );
  }
}
