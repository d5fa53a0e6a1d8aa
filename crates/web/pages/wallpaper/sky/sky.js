// The one canvas, and when it is drawn.

import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { isHidden } from "../desk.js";
import { findRoom } from "../room.js";
import { taken } from "../words-place.js";
import { cloudPicture } from "./clouds.js";
import { drawFall, drawLightning } from "./falling.js";
import { heavensPicture, twinkle } from "./heavens.js";
import { landPicture } from "./land.js";
import { LOOKS } from "./looks.js";

/** @import { Look, SkyName } from "./looks.js" */

const IS_CALM = matchMedia("(prefers-reduced-motion: reduce)");
/** A sky is soft, so on a denser screen than this it is stretched and not drawn finer. */
const MOST_PIXELS_WIDE = 2560;
/** A frame that is due within this is drawn now, since the screen's next refresh would be late for it. */
const EARLY_MS = 3;

/** @param {{name: SkyName}} props */
export function Sky({ name }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  useLayoutEffect(() => animate(/** @type {HTMLCanvasElement} */ (canvas.current), LOOKS[name]), [name]);
  return html`<canvas class="sky" data-sky=${name} ref=${canvas} aria-hidden="true" />`;
}

/** Where the sun or the moon stands, clear of the words and the widgets. */
function lampPlace() {
  const size = innerHeight * 0.14;
  const wish = { left: innerWidth * 0.64, top: innerHeight * 0.24, width: size, height: size };
  const bounds = { left: 0, top: 0, width: innerWidth, height: innerHeight * 0.7 };
  const { left, top } = findRoom(wish, bounds, taken.value, 0) ?? wish;
  return { x: Math.round(left + size / 2), y: Math.round(top + size / 2) };
}

/**
 * Makes the parts that stand still, and gives what draws a frame from them.
 * @param {HTMLCanvasElement} canvas
 * @param {Look} look
 * @param {HTMLCanvasElement[]} clouds
 * @returns {(seconds: number) => void}
 */
function compose(canvas, look, clouds) {
  const [scale, place] = [Math.min(devicePixelRatio, MOST_PIXELS_WIDE / innerWidth), lampPlace()];
  const [width, height] = [innerWidth, innerHeight].map((size) => Math.max(8, Math.round(size * scale)));
  const lamp = { x: place.x * scale, y: place.y * scale };
  const [heavens, land] = [heavensPicture(look, width, height, lamp), landPicture(look, width, height)];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  Object.assign(canvas, { width, height });
  const span = Math.max(width, Math.round(height * 1.6));
  /** @param {number} seconds @param {boolean} areLow */
  const drawBanks = (seconds, areLow) => {
    for (const [index, bank] of look.banks.entries()) {
      if (Boolean(bank.isLow) !== areLow) continue;
      const drift = (((((seconds * bank.speed) / 60) % 1) + 1) % 1) * span;
      const pattern = /** @type {CanvasPattern} */ (pen.createPattern(clouds[index], "repeat"));
      const [top, tall] = [bank.top * height, bank.height * height];
      // A pattern, because two pictures side by side would show their seam.
      pattern.setTransform({
        a: span / clouds[index].width,
        d: tall / clouds[index].height,
        e: drift,
        f: top,
      });
      pen.fillStyle = pattern;
      pen.fillRect(0, top, width, tall);
    }
  };
  return (seconds) => {
    pen.drawImage(heavens, 0, 0);
    if (look.hasMoon) twinkle(pen, seconds);
    drawBanks(seconds, false);
    if (look.hasLightning) drawLightning(pen, seconds, lamp.x);
    pen.drawImage(land, 0, height - land.height);
    drawBanks(seconds, true);
    if (look.fall) drawFall(pen, look.fall, seconds);
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Look} look
 * @returns {() => void} stops it
 */
function animate(canvas, look) {
  const clouds = look.banks.map((bank, index) => cloudPicture(bank, 11 + index));
  const [ended, started] = [new AbortController(), performance.now()];
  let [timer, frame, due, layout] = [0, 0, 0, ""];
  let draw = (/** @type {number} */ _seconds) => {};
  const layoutNow = () => JSON.stringify([innerWidth, innerHeight, look.fps > 0 && lampPlace()]);
  const halt = () => {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
  };
  const ask = () => {
    halt();
    if (!document.hidden) frame = requestAnimationFrame(step);
  };
  const step = () => {
    const [now, isStill] = [performance.now(), look.fps === 0 || IS_CALM.matches];
    if (now < due - EARLY_MS) return ask();
    if (layout !== layoutNow()) [draw, layout] = [compose(canvas, look, clouds), layoutNow()];
    draw(isStill ? 0 : (now - started) / 1000);
    if (isStill) return;
    // Lost time is not made up, so that no second has more than its share of frames.
    const interval = 1000 / look.fps;
    due = (now - due < interval / 2 ? due : now) + interval;
    timer = setTimeout(ask, due - performance.now() - 10);
  };
  const relayout = () => layout !== layoutNow() && ask();
  const { signal } = ended;
  addEventListener("resize", relayout, { signal });
  IS_CALM.addEventListener("change", ask, { signal });
  for (const stop of [halt, isHidden.watch(ask), taken.watch(relayout)])
    signal.addEventListener("abort", stop);
  ask();
  return () => ended.abort();
}
