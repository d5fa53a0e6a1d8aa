// Finds room on the screen for something, clear of what is there already.

/** @import { Box } from "./types.js" */

/**
 * The free place that is nearest to `wish`, or null. The nearest lies against an edge of something on each
 * axis, unless it is the wish itself, so only those are tried.
 * @param {Box} wish
 * @param {Box} bounds
 * @param {Box[]} taken
 * @param {number} gap
 * @returns {(Box & {distance: number}) | null}
 */
export function findRoom(wish, bounds, taken, gap) {
  /** @param {"left" | "top"} start @param {"width" | "height"} size */
  const candidates = (start, size) => {
    const [first, last] = [bounds[start], bounds[start] + bounds[size] - wish[size]];
    const beside = taken.flatMap((box) => [box[start] - gap - wish[size], box[start] + box[size] + gap]);
    return [wish[start], first, last, ...beside].filter((at) => at >= first && at <= last);
  };
  let best = null;
  for (const left of candidates("left", "width")) {
    for (const top of candidates("top", "height")) {
      const place = { ...wish, left, top, distance: Math.hypot(left - wish.left, top - wish.top) };
      // Half a pixel less, or rounding would have a place touch the very box that it was put beside.
      const isFree = taken.every((box) => separation(place, box) >= gap - 0.5);
      if (isFree && (!best || place.distance < best.distance)) best = place;
    }
  }
  return best;
}

/** @param {Box} a @param {Box} b */
function separation(a, b) {
  return Math.max(
    a.left - b.left - b.width,
    b.left - a.left - a.width,
    a.top - b.top - b.height,
    b.top - a.top - a.height,
  );
}

/** Where the widgets that can be seen are. */
export function widgetBoxes() {
  const widgets = document.querySelectorAll('[data-widget]:not([data-aside="true"])');
  return [...widgets].map((widget) => widget.getBoundingClientRect());
}
