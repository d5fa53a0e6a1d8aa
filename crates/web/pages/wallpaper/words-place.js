// Puts the morning's words where the widgets are not, as large as there is room for.

import { Store } from "../lib/store.js";
import { useLayoutEffect, useState } from "../vendor/preact.js";
import { findRoom, widgetBoxes } from "./room.js";

/** @import { Box } from "./types.js" */

/** The size of the type and the block's width in ems, the most wanted first. */
const SHAPES = [1, 0.85, 0.7, 0.56, 0.44].flatMap((scale) => [50, 38, 27].map((ems) => ({ scale, ems })));
/** In ems of the wallpaper's own type. */
const GAP = 2;
/** What a step down that list is worth, as a part of the screen's height that the words would have to move. */
const PRICE_OF_SHRINKING = 0.09;

/** The words and the widgets, for the sun and the moon to keep clear of. */
export const taken = new Store(/** @type {Box[]} */ ([]));

/**
 * @param {HTMLElement} words
 * @returns {Box}
 */
function settle(words) {
  const slots = /** @type {Element} */ (document.querySelector(".slots"));
  const [bounds, boxes] = [slots.getBoundingClientRect(), widgetBoxes()];
  const em = Number.parseFloat(getComputedStyle(slots).fontSize);
  const measure = (/** @type {(typeof SHAPES)[number]} */ { scale, ems }) => {
    const width = Math.min(bounds.width, ems * scale * em);
    Object.assign(words.style, { fontSize: `${scale}em`, width: `${width}px` });
    return { left: innerWidth * 0.085, top: innerHeight * 0.19, width, height: words.offsetHeight };
  };
  let best = null;
  for (const [rank, shape] of SHAPES.entries()) {
    const penalty = rank * PRICE_OF_SHRINKING * innerHeight;
    if (best && penalty >= best.cost) break;
    const place = findRoom(measure(shape), bounds, boxes, GAP * em);
    if (place && (!best || place.distance + penalty < best.cost))
      best = { shape, place, cost: place.distance + penalty };
  }
  const wish = measure(best?.shape ?? SHAPES[SHAPES.length - 1]);
  const place = best?.place ?? wish;
  Object.assign(words.style, { left: `${Math.round(place.left)}px`, top: `${Math.round(place.top)}px` });
  taken.set([place, ...boxes]);
  return place;
}

/**
 * Settles the words after each drawing, and whenever a widget or the screen changes size.
 * @param {{current: HTMLElement | null}} words
 * @returns {"l" | "r"} the side of the screen that they are on, as slots are named
 */
export function useRoom(words) {
  const [side, setSide] = useState(/** @type {"l" | "r"} */ ("l"));
  const place = () => {
    if (!words.current) return;
    const { left, width } = settle(words.current);
    // The lines start at the block's left and seldom fill it, so its middle would misjudge their side.
    setSide(left + width / 4 <= innerWidth / 2 ? "l" : "r");
  };
  useLayoutEffect(place);
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(place);
    for (const slot of document.querySelectorAll(".slots, .slot")) sizes.observe(slot);
    return () => sizes.disconnect();
  }, []);
  return side;
}
