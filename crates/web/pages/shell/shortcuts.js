// Keys that work on every page, and the list of them.

import { go } from "../lib/route.js";
import { Store, useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { Dialog } from "../ui/controls.js";
import { html, useEffect } from "../vendor/preact.js";
import { isDrawerOpen } from "./header.js";
import { PAGES } from "./pages.js";

export const isHelpOpen = new Store(false);

const COMMAND = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
const NARROW = matchMedia("(max-width: 820px)");

export function Shortcuts() {
  useEffect(() => {
    const listening = new AbortController();
    addEventListener("keydown", press, { signal: listening.signal });
    NARROW.addEventListener("change", () => isDrawerOpen.set(false), { signal: listening.signal });
    return () => listening.abort();
  }, []);
  const keys = [
    ["web-key-send", "Enter"],
    ["web-key-line", "Shift", "Enter"],
    ["web-key-stop", "Esc"],
    ["web-search-threads", COMMAND, "K"],
    ["web-key-type", "/"],
    ...destinations().map(({ name }, index) => [`web-page-${name}`, "Alt", String(index + 1)]),
    ["web-keys", "?"],
  ];
  const row = (/** @type {string[]} */ [id, ...pressed]) =>
    html`<div><dt>${t(id)}</dt><dd>${pressed.map((key) => html`<kbd>${key}</kbd>`)}</dd></div>`;
  return (
    useStore(isHelpOpen) &&
    html`
      <${Dialog} title=${t("web-keys")} onClose=${() => isHelpOpen.set(false)}>
        <dl class="keys">${keys.map(row)}</dl>
      <//>
    `
  );
}

function destinations() {
  return PAGES.filter((page) => page.icon);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  const isChord = event.ctrlKey || event.metaKey;
  // On a Mac, Option with a digit types a character.
  const isJump = event.altKey && !isChord && !(isTyping && COMMAND === "⌘");
  const page = isJump && destinations()[Number(event.code.replace("Digit", "")) - 1];
  if (page) {
    // The page's own field takes the focus only if no other has it.
    if (event.target instanceof HTMLInputElement) event.target.blur();
    go(page.name);
  } else if (isChord && event.key.toLowerCase() === "k") {
    isDrawerOpen.set(NARROW.matches);
    const focus = () => document.getElementById("thread-search")?.focus();
    // In a narrow window it can take the focus only once the drawer has opened.
    if (NARROW.matches) requestAnimationFrame(focus);
    else focus();
  } else if (event.key === "Escape" && isDrawerOpen.value) isDrawerOpen.set(false);
  else if (isTyping || isChord) return;
  else if (event.key === "?") isHelpOpen.set(true);
  else if (event.key === "/")
    /** @type {HTMLElement | null} */ (document.querySelector("[data-main-field]"))?.focus();
  else return;
  event.preventDefault();
}
