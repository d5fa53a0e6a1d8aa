// A space is the tabs that one run holds. What is known of them is also kept in session storage, in
// case Chrome restarts the worker.

import { applyFidelity, detach } from "./debugger.js";
import { Mask } from "./mask.js";
import { HeldTab } from "./tab.js";

/** @typedef {{id: number, isUsers: boolean}} SavedTab */
/** @typedef {{name: string, numbering: Numbering, granted: string[], tabs: SavedTab[]}} SavedSpace */
/** @typedef {{tabId: number, origin: string, numbering: Numbering}} Handoff */
/** @import {Numbering} from "../page/refs.js" */

export class Space {
  /** @type {HeldTab[]} The last is the current one. */
  tabs = [];
  /** @type {string[]} Sites that the user allowed for this run. */
  granted = [];
  /** @type {string[]} And those that they refused. */
  refused = [];
  /** @type {Numbering} */
  numbering = { space: crypto.randomUUID(), next: 1 };
  mask = new Mask();
  began = Date.now();
  lastAction = { since: 0, until: 0, origin: "" };
  /** @type {Map<number, "awaited" | "told">} The downloads that are known to be its own, by id. */
  downloads = new Map();
  isReleased = false;
  /** @type {Promise<unknown>} Commands take turns within a space. */
  turn = Promise.resolve();

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** Throws unless Collie may go on. It is asked before every piece of input. */
  check() {
    const reason = this.tabs.map((tab) => paused.get(tab.id)).find(Boolean);
    if (reason || this.isReleased) {
      throw new Error(reason ? pausedComplaint(reason) : "the run has let go of the browser.");
    }
  }

  /**
   * Makes a tab the current one.
   * @param {number} tabId
   * @param {boolean} isUsers
   */
  take(tabId, isUsers) {
    const own = this.tabs.find((tab) => tab.id === tabId);
    const reason = paused.get(tabId);
    if (reason || (!own && heldTab(tabId))) {
      throw new Error(reason ? pausedComplaint(reason) : "another run holds that tab.");
    }
    const tab = own ?? new HeldTab(tabId, isUsers);
    this.tabs = [...this.tabs.filter((each) => each !== tab), tab];
    save();
    return tab;
  }

  /** @param {HeldTab} tab */
  async drop(tab) {
    this.tabs = this.tabs.filter((each) => each !== tab);
    await Promise.all([tab.letGo(), detach(tab)]);
    save();
  }
}

/** @type {Map<string, Space>} */
const spaces = new Map();
/** @type {Map<number, string>} Why each paused tab is. This outlasts the run that held it. */
export const paused = new Map();
/** @type {Map<string, Handoff>} Where each space left off, for the next turn of the same chat. */
const handoffs = new Map();

/** @param {string} reason */
function pausedComplaint(reason) {
  return `the tab is paused: the user ${reason}. Only they can resume it, from Collie's toolbar button. Tell them, and do not try another way.`;
}

export function save() {
  const saved = [...spaces.values()].map(({ name, numbering, granted, tabs }) => {
    return { name, numbering, granted, tabs: tabs.map(({ id, isUsers }) => ({ id, isUsers })) };
  });
  chrome.storage.session.set({ held: { spaces: saved, paused: [...paused], handoffs: [...handoffs] } });
  chrome.action.setBadgeText({ text: paused.size > 0 ? "II" : "" });
}

async function restore() {
  /** @type {{held?: {spaces: SavedSpace[], paused: [number, string][], handoffs: [string, Handoff][]}}} */
  const { held } = await chrome.storage.session.get("held");
  for (const [tabId, reason] of held?.paused ?? []) {
    paused.set(tabId, reason);
  }
  for (const [name, handoff] of held?.handoffs ?? []) {
    handoffs.set(name, handoff);
  }
  for (const saved of held?.spaces ?? []) {
    const tabs = saved.tabs.map(({ id, isUsers }) => new HeldTab(id, isUsers));
    for (const tab of tabs) {
      tab.state = paused.has(tab.id) ? "Paused" : "Ready";
    }
    spaces.set(saved.name, Object.assign(new Space(saved.name), saved, { tabs }));
  }
}

export const restored = restore();

/** @param {string} name */
export function spaceNamed(name) {
  let space = spaces.get(name);
  if (!space) {
    space = new Space(name);
    space.turn = pickUp(space);
    spaces.set(name, space);
  }
  return space;
}

/**
 * Goes on in the tab where the space left off, unless the user has taken that to another site.
 * @param {Space} space
 */
async function pickUp(space) {
  const handoff = handoffs.get(space.name);
  handoffs.delete(space.name);
  if (handoff && !heldTab(handoff.tabId) && (await originOf(handoff.tabId)) === handoff.origin) {
    const tab = new HeldTab(handoff.tabId, true);
    tab.state = paused.has(tab.id) ? "Paused" : "Ready";
    Object.assign(space, { numbering: handoff.numbering, tabs: [tab] });
  }
}

/** @param {number} tabId */
async function originOf(tabId) {
  const tab = await chrome.tabs.get(tabId).catch(() => undefined);
  return URL.parse(tab?.url ?? "")?.origin;
}

/** @param {number | undefined} tabId */
function holderOf(tabId) {
  return [...spaces.values()].find((space) => space.tabs.some((tab) => tab.id === tabId));
}

/** @param {number | undefined} tabId */
export function heldTab(tabId) {
  return holderOf(tabId)?.tabs.find((tab) => tab.id === tabId);
}

export function heldTabIds() {
  return [...spaces.values()].flatMap((space) => space.tabs.map((tab) => tab.id));
}

/**
 * Gives the tabs back. Of those that Collie opened, the current one stays, as does any that the user took over.
 * @param {string} name
 */
export async function release(name) {
  const space = spaces.get(name);
  if (!space) {
    return;
  }
  spaces.delete(name);
  space.isReleased = true;
  const last = space.tabs.at(-1);
  for (const tab of [...space.tabs]) {
    await space.drop(tab);
    if (tab !== last && !tab.isUsers && !paused.has(tab.id)) {
      await chrome.tabs.remove(tab.id).catch(() => {});
    }
  }
  const origin = last && (await originOf(last.id));
  if (last && origin) {
    handoffs.set(name, { tabId: last.id, origin, numbering: space.numbering });
  }
  save();
}

export async function releaseAll() {
  await Promise.all([...spaces.keys()].map(release));
}

/**
 * @param {HeldTab} tab
 * @param {string} reason
 */
export async function pause(tab, reason) {
  // A press on Stop is first seen as input to the page. The later reason is the more exact.
  if (paused.has(tab.id) && reason === "used the page") {
    return;
  }
  paused.set(tab.id, reason);
  Object.assign(tab, { state: "Paused", isUsers: true, mayAccept: undefined });
  save();
  // Dialogs are the user's to answer from here on.
  await Promise.all([detach(tab), tab.drawPill()]);
}

/** @param {number} tabId */
export async function resume(tabId) {
  paused.delete(tabId);
  save();
  const tab = heldTab(tabId);
  if (tab) {
    tab.state = "Ready";
    await tab.drawPill();
  }
}

/**
 * A tab that one of Collie's actions opened joins its space.
 * @param {number} openerId
 * @param {number} tabId
 */
export function adoptPopup(openerId, tabId) {
  if (heldTab(openerId)?.isActing && !paused.has(openerId)) {
    const tab = holderOf(openerId)?.take(tabId, false);
    Object.assign(tab ?? {}, { isActing: true });
    if (tab && heldTab(openerId)?.isAttached) {
      tab.attaching = applyFidelity(tab).catch(console.warn);
    }
  }
}

/** @param {number} tabId */
export async function forgetTab(tabId) {
  const [space, tab] = [holderOf(tabId), heldTab(tabId)];
  const names = [...handoffs].filter(([, handoff]) => handoff.tabId === tabId).map(([name]) => name);
  for (const name of names) {
    handoffs.delete(name);
  }
  if (space && tab) {
    await space.drop(tab);
  }
  paused.delete(tabId);
  save();
}
