// Pairs each frame element with the browser's id for it, which no DOM call gives. The child posts a
// one-time word that the service worker told both sides.

import { everyElement, isFrame } from "./tree.js";

/** @type {Map<number, Element>} */
const elements = new Map();
/** @type {Map<string, MessageEventSource | null>} */
const senders = new Map();

addEventListener(
  "message",
  (event) => {
    if (event.isTrusted && typeof event.data?.collieFrame === "string") {
      event.stopImmediatePropagation();
      senders.set(event.data.collieFrame, event.source);
    }
  },
  true,
);

/** @param {string} word */
export function announce(word) {
  parent.postMessage({ collieFrame: word }, "*");
}

/**
 * False while the child's message has not come.
 * @param {string} word
 * @param {number} frameId
 */
export function link(word, frameId) {
  const sender = senders.get(word);
  senders.delete(word);
  for (const element of sender ? everyElement() : []) {
    if (isFrame(element) && /** @type {HTMLIFrameElement} */ (element).contentWindow === sender) {
      elements.set(frameId, element);
    }
  }
  return Boolean(sender);
}

/** @param {number} frameId */
export function frameOf(frameId) {
  return elements.get(frameId);
}

/** @param {Element} element */
export function idOf(element) {
  return [...elements].findLast(([, each]) => each === element)?.[0];
}
