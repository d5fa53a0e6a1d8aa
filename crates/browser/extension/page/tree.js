// The document as it is drawn: through shadow roots, open or closed, and their slots.

/** @param {Element} element */
export function shadowOf(element) {
  return element instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(element) : null;
}

/**
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length > 0) {
    return element.assignedNodes();
  }
  if (element instanceof HTMLDetailsElement && !element.open) {
    return [...element.querySelectorAll(":scope > summary")];
  }
  return [...(shadowOf(element) ?? element).childNodes];
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
export function parentOf(element) {
  const { parentNode } = element;
  return element.assignedSlot ?? (parentNode instanceof ShadowRoot ? parentNode.host : element.parentElement);
}

/** @param {Element | null} element */
export function* selfAndAncestors(element) {
  for (let each = element; each; each = parentOf(each)) {
    yield each;
  }
}

export const OWN_TAG = "collie-pill";

/**
 * @param {ParentNode} root
 * @returns {Generator<Element>}
 */
export function* everyElement(root = document) {
  for (const element of root.querySelectorAll(`:not(${OWN_TAG})`)) {
    yield element;
    const shadow = shadowOf(element);
    if (shadow) {
      yield* everyElement(shadow);
    }
  }
}

/** Behind a modal dialog nothing can be operated. */
export function frontmost() {
  return [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
}

/**
 * Those that a snapshot would show, and not their namesakes behind a dialog. All of them, if it shows none.
 * @param {Element[]} elements
 */
export function inFront(elements) {
  const front = frontmost();
  const shown = elements.filter((element) => {
    const chain = [...selfAndAncestors(element)];
    return chain.includes(front) && !chain.some((each) => each.matches("[inert], [aria-hidden=true]"));
  });
  return shown.length > 0 ? shown : elements;
}

/**
 * Follows `step` down through shadow roots, such as to the element that has the focus.
 * @param {(root: Document | ShadowRoot) => Element | null} step
 */
export function innermost(step) {
  let element = step(document);
  while (element) {
    const shadow = shadowOf(element);
    const inner = shadow && step(shadow);
    if (!inner || inner.getRootNode() !== shadow) {
      break;
    }
    element = inner;
  }
  return element;
}

/** @param {Element} element */
export function isDrawn(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

/** @param {Element} element */
export function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}
