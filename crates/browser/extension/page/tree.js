// The document as it is drawn: through shadow roots, open or closed, and their slots.

/** @type {WeakMap<Node, HTMLFormElement>} */
const standIns = new WeakMap();
/** @type {WeakMap<Element, HTMLFormElement>} */
const forms = new WeakMap();

/**
 * A form's fields hide its own members: with `<input name="matches">`, `form.matches` is that field. So a form
 * leaves this file only as a stand-in that goes straight to its prototype, and always as the same one.
 * @template {Node} Kind
 * @param {Kind} node
 * @returns {Kind}
 */
export function unshadowed(node) {
  if (!(node instanceof HTMLFormElement)) {
    return node;
  }
  if (!standIns.has(node)) {
    const standIn = new Proxy(node, {
      get(form, name) {
        const member = Reflect.get(HTMLFormElement.prototype, name, form);
        return typeof member === "function" ? member.bind(form) : member;
      },
    });
    standIns.set(node, standIn).set(standIn, standIn);
    forms.set(standIn, node);
  }
  return /** @type {Kind & HTMLFormElement} */ (standIns.get(node));
}

/**
 * The element itself, for the browser's own functions, which take no stand-in.
 * @param {Element} element
 */
export function actual(element) {
  return forms.get(element) ?? element;
}

/** @param {Element} element */
export function styleOf(element) {
  return getComputedStyle(actual(element));
}

/** @param {Element} element */
export function shadowOf(element) {
  const mayBeHost = element instanceof HTMLElement && !(element instanceof HTMLFormElement);
  return mayBeHost ? chrome.dom.openOrClosedShadowRoot(element) : null;
}

/**
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length > 0) {
    return element.assignedNodes().map(unshadowed);
  }
  if (element instanceof HTMLDetailsElement && !element.open) {
    return [...element.querySelectorAll(":scope > summary")];
  }
  return [...(shadowOf(element) ?? element).childNodes].map(unshadowed);
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
export function parentOf(element) {
  const { parentNode } = element;
  const parent =
    element.assignedSlot ?? (parentNode instanceof ShadowRoot ? parentNode.host : element.parentElement);
  return parent && unshadowed(parent);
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
    yield unshadowed(element);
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
    if (!inner || unshadowed(inner).getRootNode() !== shadow) {
      break;
    }
    element = inner;
  }
  return element && unshadowed(element);
}

/** @param {Element} element */
export function isDrawn(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

/** @param {Element} element */
export function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}
