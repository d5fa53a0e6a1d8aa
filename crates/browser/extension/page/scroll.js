// Scrolling, and lists that draw only the rows which are in view.

import { kept } from "./locate.js";
import { isEditor, tidy } from "./roles.js";
import { actual, everyElement, frontmost, isDrawn, selfAndAncestors, styleOf, unshadowed } from "./tree.js";

/** @typedef {{direction: string, percent?: number, until?: string, isSame?: boolean}} Motion */

/** A call has to answer well before it is given up on. */
const STINT_MS = 3000;
const GAP_PX = 50;

/** @type {Element | undefined} A row that named its list is gone once the list has scrolled, so the list is kept. */
let latest;

export function viewport() {
  return [innerWidth, innerHeight];
}

/**
 * @param {Element} element
 * @param {boolean} isSideways
 */
function scrolls(element, isSideways) {
  const room = isSideways
    ? element.scrollWidth - element.clientWidth
    : element.scrollHeight - element.clientHeight;
  const isPage = element === document.scrollingElement;
  return room > 2 && (isPage || /auto|scroll/.test(styleOf(element)[isSideways ? "overflowX" : "overflowY"]));
}

/**
 * Whether `element` scrolls over a stretch in which nothing is drawn yet.
 * @param {Element} element
 */
export function isPartlyDrawn(element) {
  // An editor leaves an empty block in place of the lines that are out of view.
  if (
    isEditor(element) &&
    [...element.children].some((each) => each.matches("div:empty") && each.clientHeight > GAP_PX)
  ) {
    return true;
  }
  if (!scrolls(element, false) || element.matches("textarea, select") || element.clientHeight === 0) {
    return false;
  }
  const walker = document.createTreeWalker(actual(element), NodeFilter.SHOW_TEXT, (node) =>
    node.nodeValue?.trim() && node.parentElement && isDrawn(unshadowed(node.parentElement)) ? 1 : 3,
  );
  const range = document.createRange();
  const [first, last] = [
    walker.firstChild(),
    Object.assign(walker, { currentNode: walker.root }).lastChild(),
  ];
  if (!first || !last) {
    return false;
  }
  range.setStartBefore(first);
  range.setEndAfter(last);
  const drawn = range.getBoundingClientRect().height;
  return element.scrollHeight > 2 * Math.max(drawn, element.clientHeight);
}

/**
 * What scrolls around the element that is named. With none, a long list if there is one, or else the largest.
 * @param {string | null} slot
 * @param {boolean} isSideways
 */
function scrollerFor(slot, isSideways) {
  /** @param {Iterable<Element>} elements */
  const largest = (elements) =>
    [...elements]
      .filter((each) => scrolls(each, isSideways) && isDrawn(each))
      .sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight);
  if (slot) {
    const chain = [...selfAndAncestors(kept(slot))];
    return chain.find((each) => scrolls(each, isSideways)) ?? largest(everyElement(chain[0]))[0];
  }
  const all = largest([frontmost(), ...everyElement(frontmost())]);
  return all.find(isPartlyDrawn) ?? all[0];
}

/**
 * @param {string | null} slot
 * @param {Motion} motion
 * @returns {Promise<{hasMoved: boolean, percent: number, isFound: boolean}>}
 */
export async function scroll(slot, { direction, percent, until, isSame }) {
  const isSideways = ["left", "right"].includes(direction);
  const scroller = isSame ? latest : scrollerFor(slot, isSideways);
  latest = scroller;
  if (!scroller) {
    throw new Error(`nothing there scrolls ${isSideways ? "sideways" : "up or down"}.`);
  }
  const place = () => (isSideways ? scroller.scrollLeft : scroller.scrollTop);
  const screen = isSideways ? scroller.clientWidth : scroller.clientHeight;
  const room = () => (isSideways ? scroller.scrollWidth : scroller.scrollHeight) - screen;
  const shows = () =>
    until !== undefined &&
    scroller instanceof HTMLElement &&
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text does not count
    tidy(scroller.innerText).toLowerCase().includes(tidy(until).toLowerCase());
  const step = screen * (["up", "left"].includes(direction) ? -0.9 : 0.9);
  const [start, deadline] = [place(), Date.now() + STINT_MS];
  for (let from = Number.NaN; place() !== from && !shows() && Date.now() < deadline; ) {
    from = place();
    const to = percent === undefined ? from + step : (room() * percent) / 100;
    scroller.scrollTo({ [isSideways ? "left" : "top"]: to, behavior: "instant" });
    await twoFrames();
    if (until === undefined || percent !== undefined) {
      break;
    }
  }
  return {
    hasMoved: place() !== start,
    percent: Math.round((100 * Math.abs(place())) / room()),
    isFound: shows(),
  };
}

/** A list redraws in the frame after it hears of the scroll. A tab that nobody sees may get no frames. */
function twoFrames() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(resolve));
    setTimeout(resolve, 200);
  });
}
