// Website access: whether Collie may open or read a site at all. It gives no leave to act there.

import { sleep } from "../shared/basics.js";
import { preferences, reasonToAsk, savePreferences } from "../shared/preferences.js";
import { hostOf, isLoopback, isPrivate } from "../shared/sites.js";

/** @import {Call} from "./commands.js" */
/** @import {Space} from "./spaces.js" */
/** @typedef {{id: string, host: string, url: string, why: string}} Question */
/** @typedef {{refused: string} | {ask: string} | undefined} Obstacle */

const PATIENCE_MS = 60_000;

/** @type {Map<string, {question: Question, space: Space, windowId?: number}>} */
const questions = new Map();

/**
 * @param {Call} call
 * @param {URL} url
 * @returns {Promise<Obstacle>}
 */
export async function obstacleTo({ space, limits, isFresh }, url) {
  const host = hostOf(url);
  const {
    domains = [],
    closed_ports: closedPorts = [],
    allow_private: allowPrivate,
    own_host: ownHost,
  } = limits;
  /** @param {string} rule */
  const fits = (rule) => (rule.startsWith("*.") ? host.endsWith(rule.slice(1)) : rule === host);
  if (!["http:", "https:"].includes(url.protocol)) {
    return { refused: `Collie works on http and https pages, and not on ${url.protocol} ones.` };
  }
  if (domains.length > 0 && !domains.some(fits) && url.host !== ownHost) {
    return { refused: `${host} is not among this run's domains, which are ${domains.join(", ")}.` };
  }
  // There it could answer its own questions.
  if (closedPorts.includes(Number(url.port)) && (isLoopback(host) || isPrivate(host))) {
    return { refused: "that is Collie's own workbench, which Collie does not drive." };
  }
  if (isFresh) {
    const isClosed = isPrivate(host) && !allowPrivate;
    return isClosed
      ? { refused: `${host} is on a private network, and ALLOW_PRIVATE_ADDRESSES is off.` }
      : undefined;
  }
  if (space.refused.includes(host)) {
    return { refused: `the user does not allow ${host} in this run. Do not try it another way.` };
  }
  const why = space.granted.includes(host) ? "" : await reasonToAsk(host);
  return why ? { ask: why } : undefined;
}

/**
 * Returns once Collie may be at `url`, asking the user if need be.
 * @param {Call} call
 * @param {URL} url
 */
export async function requireAccess(call, url) {
  const { space } = call;
  const deadline = Date.now() + PATIENCE_MS;
  let obstacle = await obstacleTo(call, url);
  if (obstacle && "ask" in obstacle) {
    const id = await ask(space, url, obstacle.ask);
    await space.tabs.at(-1)?.show("Waiting");
    while (questions.has(id) && Date.now() < deadline && !space.isReleased) {
      await sleep(100);
    }
    space.check();
    obstacle = await obstacleTo(call, url);
  }
  if (obstacle) {
    const silence = `${hostOf(url)} needs the user's leave. The browser is asking them, and they have not answered yet.`;
    throw new Error("refused" in obstacle ? obstacle.refused : silence);
  }
}

/**
 * @param {Space} space
 * @param {URL} url
 * @param {string} why
 */
async function ask(space, url, why) {
  const host = hostOf(url);
  const earlier = [...questions.values()].find((each) => each.space === space && each.question.host === host);
  if (earlier) {
    return earlier.question.id;
  }
  const question = { id: crypto.randomUUID(), host, url: url.href, why };
  questions.set(question.id, { question, space });
  const page = chrome.runtime.getURL(`ui/ask.html#${question.id}`);
  const window = await chrome.windows.create({ url: page, type: "popup", width: 440, height: 400 });
  Object.assign(questions.get(question.id) ?? {}, { windowId: window?.id });
  return question.id;
}

// Closing the window is a no.
chrome.windows.onRemoved.addListener((windowId) => {
  const closed = [...questions.values()].find((each) => each.windowId === windowId);
  if (closed) {
    answerQuestion(closed.question.id, "no");
  }
});

export function openQuestions() {
  return [...questions.values()].map(({ question }) => question);
}

/** @param {string} spaceName */
export async function withdrawQuestions(spaceName) {
  const own = [...questions.values()].filter(({ space }) => space.name === spaceName);
  await Promise.all(own.map(({ question }) => answerQuestion(question.id, "no")));
}

/**
 * @param {string} id
 * @param {"run" | "always" | "no"} answer
 */
export async function answerQuestion(id, answer) {
  const open = questions.get(id);
  if (!open) {
    return;
  }
  const { question, space, windowId } = open;
  (answer === "run" || answer === "always" ? space.granted : space.refused).push(question.host);
  questions.delete(id);
  if (answer === "always") {
    await savePreferences({ allowed: [...(await preferences()).allowed, question.host] });
  }
  if (windowId !== undefined) {
    await chrome.windows.remove(windowId).catch(() => {});
  }
}
