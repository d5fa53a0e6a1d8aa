// Input as DOM events, for the sites where the user chose that. The page can tell it from a person's.

import { aim, kept } from "./locate.js";
import { isField } from "./roles.js";
import { innermost, unshadowed } from "./tree.js";

const REACHING = { bubbles: true, cancelable: true, composed: true };

/**
 * @param {string} slot
 * @param {string[]} phases
 * @param {MouseEventInit} [held] The button and the keys.
 */
function mouse(slot, phases, held = {}) {
  const element = kept(slot);
  const { x, y } = aim(slot, false);
  const details = { ...REACHING, ...held, clientX: x, clientY: y, view: window };
  for (const phase of phases) {
    element.dispatchEvent(new PointerEvent(`pointer${phase}`, { ...details, pointerType: "mouse" }));
    element.dispatchEvent(new MouseEvent(`mouse${phase}`, details));
  }
  return { element, details };
}

/** @param {string} slot */
export function fakeHover(slot) {
  mouse(slot, ["over", "enter", "move"]);
}

/** @param {string[]} modifiers */
function keysHeld(modifiers) {
  const [altKey, ctrlKey, metaKey, shiftKey] = ["Alt", "Control", "Meta", "Shift"].map((each) =>
    modifiers.includes(each),
  );
  return { altKey, ctrlKey, metaKey, shiftKey };
}

/**
 * @param {string} slot
 * @param {{button: string, count: number, modifiers: string[]}} manner
 */
export function fakeClick(slot, { button, count, modifiers }) {
  const held = { ...keysHeld(modifiers), button: ["left", "middle", "right"].indexOf(button) };
  const { element, details } = mouse(slot, ["over", "move", "down", "up"], held);
  if (element instanceof HTMLElement) {
    element.focus();
  }
  const types =
    { middle: ["auxclick"], right: ["contextmenu"] }[button] ??
    (count === 2 ? ["click", "click", "dblclick"] : ["click"]);
  for (const [index, type] of types.entries()) {
    element.dispatchEvent(new MouseEvent(type, { ...details, detail: Math.min(index + 1, 2) }));
  }
}

/**
 * @param {string} from
 * @param {string} to
 */
export function fakeDrag(from, to) {
  const [source, target] = [kept(from), kept(to)];
  const dataTransfer = new DataTransfer();
  /** @type {(element: Element, type: string) => boolean} */
  const drag = (element, type) => element.dispatchEvent(new DragEvent(type, { ...REACHING, dataTransfer }));
  mouse(from, ["down"]);
  if (source.closest("[draggable=true]") && drag(source, "dragstart")) {
    drag(target, "dragenter");
    drag(target, "dragover");
    drag(target, "drop");
    drag(source, "dragend");
  } else {
    mouse(to, ["move", "up"]);
  }
}

/** @param {string} text */
export function fakeText(text) {
  document.execCommand(text ? "insertText" : "delete", false, text);
}

/**
 * Offers `text` to the focused editor as if it were pasted, and leaves the clipboard alone. False if it is not taken.
 * @param {string} text
 */
export function fakePaste(text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const paste = new ClipboardEvent("paste", { ...REACHING, clipboardData });
  return innermost((root) => root.activeElement)?.dispatchEvent(paste) === false;
}

/**
 * A made-up key does nothing by itself, so the commonest effects are brought about here.
 * @param {{key: string, code: string, text?: string}} key
 * @param {string[]} modifiers
 */
export function fakeKey({ key, code, text }, modifiers) {
  const element = innermost((root) => root.activeElement) ?? document.documentElement;
  const details = { ...REACHING, key, code, ...keysHeld(modifiers) };
  if (element.dispatchEvent(new KeyboardEvent("keydown", details))) {
    if (key === "Enter" && isField(element) && element.localName === "input") {
      if (element.form) {
        unshadowed(element.form).requestSubmit();
      }
    } else if (key === "Enter" && element instanceof HTMLElement && !element.matches(":read-write")) {
      element.click();
    } else if (text || key === "Backspace") {
      fakeText(text?.replace("\r", "\n") ?? "");
    }
  }
  element.dispatchEvent(new KeyboardEvent("keyup", details));
}
