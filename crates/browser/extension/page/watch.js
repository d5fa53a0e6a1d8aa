// While Collie holds the tab: reports real input, and counts changes to the document.

import { hidePill } from "./pill.js";

let changeCount = 0;
const observer = new MutationObserver((records) => {
  // Animations rewrite styles for ever, and add nothing to wait for.
  changeCount += records.filter((record) => record.attributeName !== "style").length;
});
const LONGEST_FADE_MS = 500;
const INPUTS = ["pointerdown", "keydown", "wheel"];

/** @param {Event} event */
function report(event) {
  // Switching tabs or windows starts with these, and is not using the page.
  const isOnlyModifier =
    event instanceof KeyboardEvent && ["Alt", "Control", "Meta", "Shift"].includes(event.key);
  if (event.isTrusted && !isOnlyModifier) {
    chrome.runtime.sendMessage({ type: "input", kind: event.type, at: Date.now() }).catch(letGo);
  }
}

export function hold() {
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  for (const type of INPUTS) {
    addEventListener(type, report, { capture: true, passive: true });
  }
}

export function letGo() {
  observer.disconnect();
  for (const type of INPUTS) {
    removeEventListener(type, report, { capture: true });
  }
  hidePill();
}

export function changes() {
  // A page often finishes a change, such as closing a dialog, only when its transition has ended.
  const isFading = document.getAnimations().some(({ playState, effect }) => {
    const { endTime, localTime } = effect?.getComputedTiming() ?? {};
    return playState === "running" && Number(endTime) - Number(localTime) < LONGEST_FADE_MS;
  });
  return { count: changeCount, isFading, isParsed: document.readyState !== "loading" };
}

/** @param {number} steps */
export function goThroughHistory(steps) {
  history.go(steps);
}
