// The pill that says what Collie is doing in this tab, and the pointer that shows where.

import { OWN_TAG } from "./tree.js";

/** @typedef {"Observing" | "Acting" | "Ready" | "Waiting" | "Paused"} State */

/** @type {Partial<Record<State, string>>} */
const HINTS = { Waiting: "for your answer", Paused: "resume from the Collie toolbar button" };

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function part(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

const host = document.createElement(OWN_TAG);
const shadow = host.attachShadow({ mode: "closed" });
const [label, hint, stop] = [part("span", "state"), part("span", "hint"), part("button", "stop", "Stop")];
const pill = part("div", "pill", part("span", "dot"), part("b", "name", "Collie"), label, hint, stop);
const pointer = part("div", "pointer");
shadow.append(pill, pointer);
host.popover = "manual";
pill.role = "status";
stop.addEventListener("click", (event) => {
  if (event.isTrusted) {
    chrome.runtime.sendMessage({ type: "stop" });
  }
});

/** @type {Promise<void> | undefined} */
let styled;

async function loadStyles() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(await (await fetch(new URL("pill.css", import.meta.url))).text());
  shadow.adoptedStyleSheets = [sheet];
}

/** @param {State | null} state None hides it, as for a screenshot. */
export async function show(state) {
  styled ??= loadStyles();
  await styled;
  if (!state || !document.documentElement) {
    hidePill();
    return;
  }
  label.textContent = state;
  hint.textContent = HINTS[state] ?? "";
  pill.dataset.state = state;
  stop.hidden = state === "Paused";
  pointer.classList.toggle("gone", state === "Paused");
  if (!host.isConnected) {
    document.documentElement.append(host);
    host.showPopover();
  }
}

export function hidePill() {
  host.remove();
}

/**
 * Also moves the pill out of the way, if it is there.
 * @param {number} x
 * @param {number} y
 */
export function point(x, y) {
  pointer.style.translate = `${x}px ${y}px`;
  pointer.classList.add("placed");
  const box = pill.getBoundingClientRect();
  const isInTheWay = x > box.left - 40 && x < box.right + 40 && y > box.top - 8 && y < box.bottom + 8;
  if (isInTheWay) {
    pill.classList.toggle("high");
  }
}
