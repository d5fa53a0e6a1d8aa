// Input as DOM events, for the sites where the user chose that. The page can tell it from a person's.

import { aim, kept } from "./locate.js";
import { isField } from "./roles.js";
import { innermost, unshadowed } from "./tree.js";

const REACHING = { bubbles: true, cancelable: true, composed: true };

/**
 * @param {string} slot
 * @param {string[]} phases
 */
function mouse(slot, ...phases) {
  const element = kept(slot);
  const { x, y } = aim(slot, false);
  const details = { ...REACHING, clientX: x, clientY: y, view: window };
  for (const phase of phases) {
    element.dispatchEvent(new PointerEvent(`pointer${phase}`, { ...details, pointerType: "mouse" }));
    element.dispatchEvent(new MouseEvent(`mouse${phase}`, details));
  }
  return { element, details };
}

/** @param {string} slot */
export function fakeHover(slot) {
  mouse(slot, "over", "enter", "move");
}

/** @param {string} slot */
export function fakeClick(slot) {
  const { element, details } = mouse(slot, "over", "move", "down", "up");
  if (element instanceof HTMLElement) {
    element.focus();
  }
  element.dispatchEvent(new MouseEvent("click", { ...details, detail: 1 }));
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
  mouse(from, "down");
  if (source.closest("[draggable=true]") && drag(source, "dragstart")) {
    drag(target, "dragenter");
    drag(target, "dragover");
    drag(target, "drop");
    drag(source, "dragend");
  } else {
    mouse(to, "move", "up");
  }
}

/** @param {string} text */
export function fakeText(text) {
  document.execCommand(text ? "insertText" : "delete", false, text);
}

/**
 * A made-up key does nothing by itself, so the commonest effects are brought about here.
 * @param {{key: string, code: string, text?: string}} key
 * @param {string[]} modifiers
 */
export function fakeKey({ key, code, text }, modifiers) {
  const element = innermost((root) => root.activeElement) ?? document.documentElement;
  const [altKey, ctrlKey, metaKey, shiftKey] = ["Alt", "Control", "Meta", "Shift"].map((each) =>
    modifiers.includes(each),
  );
  const details = { ...REACHING, key, code, altKey, ctrlKey, metaKey, shiftKey };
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
