// Short names for elements. An element keeps its name, and a name is never given twice in one space,
// so a ref from an earlier page cannot land on something else.

let space = "";
let next = 1;
/** @type {WeakMap<Element, string>} */
let names = new WeakMap();
/** @type {Map<string, WeakRef<Element>>} */
const elements = new Map();

/** @typedef {{space: string, next: number}} Numbering */

/** @param {Numbering} numbering */
export function resume(numbering) {
  if (numbering.space !== space) {
    names = new WeakMap();
    elements.clear();
  }
  ({ space, next } = numbering);
}

export function nextNumber() {
  return next;
}

/** @param {Element} element */
export function refOf(element) {
  const ref = names.get(element) ?? `e${next++}`;
  names.set(element, ref);
  elements.set(ref, new WeakRef(element));
  return ref;
}

/** @param {string} ref */
export function elementOf(ref) {
  const element = elements.get(ref)?.deref();
  return element?.isConnected ? element : undefined;
}
