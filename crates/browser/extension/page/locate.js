// From the model's words for an element to the element, and to a point where a click would reach it.

import { frameOf, idOf } from "./children.js";
import { isCommandIn, ofArrow, ofClick, ofDrop, ofEnter, placeOf, submitterOf } from "./consequence.js";
import { elementOf } from "./refs.js";
import { controlRole, describe, isEditor, isField, isTypable, nameOf, tidy } from "./roles.js";
import { isSecret, secrets } from "./secrets.js";
import {
  everyElement,
  inFront,
  innermost,
  isDrawn,
  isFrame,
  OWN_TAG,
  selfAndAncestors,
  styleOf,
  unshadowed,
} from "./tree.js";

/** @import {Consequence} from "./consequence.js" */
/**
 * With none of the others, it is whatever has the focus.
 * @typedef {{ref?: string, selector?: string, text?: string, label?: string, option?: string, x?: number, y?: number}} Spec
 */
/** @typedef {{x: number, y: number}} Point */
/**
 * @typedef {object} Match
 * @property {number} count How many elements fit as well as this one.
 * @property {boolean} exact
 * @property {string} origin
 * @property {string} element Tells it from every other, even one of the same name.
 * @property {string} control
 * @property {string} place Its row, dialog or form, for a question about it.
 * @property {Consequence} onClick
 * @property {Consequence} onEnter
 * @property {Consequence} onDrop
 * @property {Consequence} onArrow
 * @property {string} submits The button that Enter would press from here, and its place. Empty if there is none.
 * @property {boolean} isTypable
 * @property {boolean} secret
 * @property {string[]} secrets What the frame's secret fields hold, before the action takes them anywhere.
 * @property {string} href
 * @property {{frameId?: number, spec: Spec}} [inner] Set when the search has to go on inside a frame.
 */

const ANY_CONTROL = /./;
const FIELD = /^(?!link$|button$)./;
const OPTION = /^(option|menuitem|radio|treeitem)/;

/** @type {Map<string, {element: Element, control: string, at?: Point}>} */
const chosen = new Map();
/** @type {WeakMap<Element, string>} */
const identities = new WeakMap();

/**
 * Keeps what it finds under `slot`, for the calls that follow.
 * @param {Spec} spec
 * @param {string} slot
 * @returns {Match | null}
 */
export function find(spec, slot) {
  const { elements, exact } = search(spec);
  const [element] = elements;
  if (!element) {
    return null;
  }
  const at = spec.x !== undefined && spec.y !== undefined ? { x: spec.x, y: spec.y } : undefined;
  const acted = actedOn(element);
  const control = describe(acted);
  chosen.set(slot, { element, control: describe(element), at });
  identities.set(acted, identities.get(acted) ?? crypto.getRandomValues(new Uint32Array(2)).join("-"));
  const submit = submitterOf(acted);
  const corner = cornerOf(element);
  const inner = { frameId: idOf(element), spec: at ? { x: at.x - corner.x, y: at.y - corner.y } : {} };
  return {
    count: elements.length,
    exact,
    origin: self.origin === "null" ? location.origin : self.origin,
    element: identities.get(acted) ?? "",
    control,
    place: placeOf(acted),
    onClick: ofClick(acted),
    onEnter: ofEnter(acted),
    onDrop: ofDrop(acted),
    onArrow: ofArrow(acted),
    submits: submit ? describe(submit) + placeOf(submit) : "",
    isTypable: isTypable(acted),
    secret: isSecret(acted),
    secrets: secrets(),
    href: acted instanceof HTMLAnchorElement ? acted.href : "",
    inner: isFrame(element) ? inner : undefined,
  };
}

/**
 * The control that input on `element` works: one around it, or the one that it is the label of.
 * @param {Element} element
 */
function actedOn(element) {
  const chain = [...selfAndAncestors(element)];
  for (const [depth, each] of chain.entries()) {
    const control = controlRole(each) ? each : each instanceof HTMLLabelElement && each.control;
    if (control) {
      return chain.slice(0, depth).find((part) => isCommandIn(part, control)) ?? control;
    }
  }
  return element;
}

/**
 * @param {Spec} spec
 * @returns {{elements: Element[], exact: boolean}}
 */
function search({ ref, selector, text, label, option, x, y }) {
  /** @param {Element | null | undefined} element */
  const only = (element) => ({ elements: element ? [element] : [], exact: true });
  if (ref) {
    return only(elementOf(ref.replace(/^\W+|\W+$/g, "").replace(/^(?=\d)/, "e")));
  }
  if (selector) {
    const all = [...everyElement()].filter((element) => element.matches(selector));
    return { elements: all.some(isDrawn) ? all.filter(isDrawn) : all, exact: true };
  }
  if (text || label || option) {
    const roles = text ? ANY_CONTROL : label ? FIELD : OPTION;
    return byWords(tidy(text || label || option || "").toLowerCase(), roles);
  }
  if (x !== undefined && y !== undefined) {
    return only(topmostAt({ x, y }));
  }
  return only(innermost((root) => root.activeElement) ?? document.documentElement);
}

/**
 * Controls come before plain text, and a whole name before a part of one.
 * @param {string} words
 * @param {RegExp} roles
 */
function byWords(words, roles) {
  const drawn = [...everyElement()].filter((each) => isDrawn(each) || each.matches("input[type=file]"));
  const controls = drawn.filter((each) => roles.test(controlRole(each)));
  /** @param {Node} node */
  const holdsWords = (node) =>
    node instanceof Element && tidy(node.textContent).toLowerCase().includes(words);
  const texts =
    roles !== ANY_CONTROL
      ? []
      : drawn.filter((each) => holdsWords(each) && ![...each.childNodes].map(unshadowed).some(holdsWords));
  for (const exact of [true, false]) {
    for (const group of [controls, texts]) {
      const elements = group.filter((element) => {
        const name = nameOf(element).toLowerCase();
        return exact ? name === words : name.includes(words);
      });
      if (elements.length > 0) {
        const shown = inFront(elements);
        // A shell and the control inside it are one.
        const isInner = (/** @type {Element} */ each) =>
          [...selfAndAncestors(each)].slice(1).some((outer) => shown.includes(outer));
        return { elements: shown.filter((each) => !isInner(each)), exact };
      }
    }
  }
  return { elements: [], exact: false };
}

/**
 * The element that `find` kept, whatever an action has made of it since.
 * @param {string} slot
 */
export function stillThere(slot) {
  const element = chosen.get(slot)?.element;
  return element?.isConnected ? element : undefined;
}

/**
 * The element that `find` kept, if it is still what it was.
 * @param {string} slot
 */
export function kept(slot) {
  const { element, control } = chosen.get(slot) ?? {};
  if (!element?.isConnected || describe(element) !== control) {
    throw new Error("the element changed just before the action, so nothing was done. Take a new snapshot.");
  }
  if (element.matches(":disabled, [aria-disabled=true]")) {
    throw new Error(`${control} is disabled.`);
  }
  return element;
}

/** @param {Point} point */
function topmostAt({ x, y }) {
  return innermost((root) => root.elementsFromPoint(x, y).find((each) => each.localName !== OWN_TAG) ?? null);
}

/**
 * Where a frame's own page begins.
 * @param {Element} element
 */
function cornerOf(element) {
  const { left, top } = element.getBoundingClientRect();
  const { paddingLeft, paddingTop } = styleOf(element);
  return {
    x: left + element.clientLeft + Number.parseFloat(paddingLeft),
    y: top + element.clientTop + Number.parseFloat(paddingTop),
  };
}

/**
 * @param {Element} element
 * @param {() => Point[]} points
 * @returns {Point}
 */
function reach(element, points) {
  const labels = isField(element) ? [...(element.labels ?? [])] : [];
  /** @param {Point} point */
  const lands = (point) => {
    const chain = [...selfAndAncestors(topmostAt(point))];
    const nearest = chain.findIndex((each) => each === element || labels.some((label) => label === each));
    // A button inside a card is not the card.
    const isOther = (/** @type {Element} */ each) =>
      (controlRole(each) || isCommandIn(each, element)) && each.getRootNode() === element.getRootNode();
    return nearest >= 0 && (isEditor(element) || !chain.slice(0, nearest).some(isOther));
  };
  for (const block of /** @type {const} */ ([undefined, "center", "end", "start"])) {
    if (block) {
      element.scrollIntoView({ block, inline: "center", behavior: "instant" });
    }
    const point = points().find(lands);
    if (point) {
      return point;
    }
  }
  const [point] = points();
  const cover = point && topmostAt(point);
  throw new Error(
    `${describe(element)} is ${cover ? `covered by ${describe(cover)}` : "not on the screen"}.`,
  );
}

/**
 * @param {string} slot
 * @param {boolean} toClick
 */
export function aim(slot, toClick) {
  const element = kept(slot);
  const field = (element instanceof HTMLLabelElement && element.control) || element;
  // Each would open a window of the system's, which nothing here can close.
  if (toClick && field.matches("input[type=file], select:not([multiple], [size])")) {
    throw new Error(
      `use browser_${field.localName === "select" ? "pick" : "upload"} for ${describe(field)}.`,
    );
  }
  const at = chosen.get(slot)?.at;
  const boxes = () =>
    [element, ...((isField(element) && element.labels) || [])].flatMap((each) => [...each.getClientRects()]);
  /** @param {DOMRect} box */
  const spots = (box) =>
    [0.5, 0.1, 0.9].map((part) => ({ x: box.x + box.width * part, y: box.y + box.height * part }));
  return reach(element, () => (at ? [at] : boxes().flatMap(spots)));
}

/**
 * Whether the browser itself has the pointer on the element.
 * @param {string} slot
 */
export function isHovered(slot) {
  // A page in quirks mode lets `:hover` alone match only links.
  return kept(slot).matches(":hover:defined, :hover:not(:defined)");
}

/**
 * Turns a point in a child frame into one in this frame.
 * @param {number} frameId
 * @param {Point} point
 */
export function through(frameId, point) {
  const frame = frameOf(frameId);
  if (!frame) {
    throw new Error("the frame has gone. Take a new snapshot.");
  }
  return reach(frame, () => [{ x: cornerOf(frame).x + point.x, y: cornerOf(frame).y + point.y }]);
}
