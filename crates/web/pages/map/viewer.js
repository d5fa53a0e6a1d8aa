// The canvas: moving about the sky by pointer, touch and keys. It draws only when something has changed.

import { theme } from "../lib/theme.js";
import { STRETCH } from "./layout.js";
import { FLARE_MS, paint } from "./paint.js";

/** @import { Sky, Star } from "./layout.js" */
/** @import { Marks, Palette } from "./paint.js" */

const MAX_ZOOM = 5;
const MAX_FITTED_ZOOM = 1.7;
const REACH = 16;
const KEY_STEP = 80;

export class Viewer {
  #camera = { x: 0, y: 0, zoom: 1, width: 1, height: 1 };
  /** @type {Marks} */
  #marks = { matches: null, lights: new Map() };
  /** @type {Star | undefined} */
  #hovered;
  /** @type {Map<number, {x: number, y: number}>} */
  #pointers = new Map();
  #dragged = 0;
  #frame = 0;
  #minZoom = 0.01;
  /** Until the user moves it, the whole sky stays in view as the window changes. */
  #isFitted = true;
  #ended = new AbortController();

  /** @param {HTMLCanvasElement} canvas @param {Sky} sky @param {(star?: Star) => void} onPick */
  constructor(canvas, sky, onPick) {
    this.canvas = canvas;
    this.sky = sky;
    this.palette = paletteOf(canvas);
    const { signal } = this.#ended;
    const recolour = () => {
      this.palette = paletteOf(canvas);
      this.#redraw();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour, { signal });
    signal.addEventListener("abort", theme.watch(recolour));
    const sizes = new ResizeObserver(() => this.#resize());
    sizes.observe(canvas);
    signal.addEventListener("abort", () => sizes.disconnect());

    /**
     * @template {keyof HTMLElementEventMap} Type
     * @param {Type} type
     * @param {(event: HTMLElementEventMap[Type]) => void} handle
     */
    const on = (type, handle) => canvas.addEventListener(type, handle, { signal, passive: false });
    on("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      // A pinch on a touchpad comes as a wheel with Ctrl, in small steps.
      this.zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    });
    on("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
      this.#dragged = 0;
    });
    on("pointermove", (event) => this.#point(event));
    on("pointerup", (event) => {
      this.#pointers.delete(event.pointerId);
      if (this.#dragged < 6) onPick(this.#starAt(event));
    });
    on("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    on("pointerleave", () => this.#hover(undefined));
    on("keydown", (event) => this.#press(event));
  }

  end() {
    this.#ended.abort();
    cancelAnimationFrame(this.#frame);
  }

  /** @param {Sky} sky @param {Marks} marks */
  show(sky, marks) {
    if (sky !== this.sky) this.#hovered = undefined;
    this.sky = sky;
    this.#marks = marks;
    this.#redraw();
  }

  fit() {
    let [left, right, top, bottom] = [0, 0, 0, 0];
    for (const { x, y, radius } of this.sky.folders) {
      [left, right] = [Math.min(left, x - radius * STRETCH), Math.max(right, x + radius * STRETCH)];
      [top, bottom] = [Math.min(top, y - radius), Math.max(bottom, y + radius)];
    }
    const { width, height } = this.#camera;
    const zoom = Math.min(MAX_FITTED_ZOOM, (width * 0.92) / (right - left), (height * 0.84) / (bottom - top));
    this.#minZoom = zoom / 2;
    this.#move({ x: (left + right) / 2, y: (top + bottom) / 2, zoom });
    this.#isFitted = true;
  }

  /** @param {Star} star */
  visit({ x, y }) {
    this.#move({ x, y, zoom: Math.max(this.#camera.zoom, 1.3) });
  }

  /**
   * Keeps the point at `x`, `y` where it is.
   * @param {number} factor
   */
  zoomBy(factor, x = this.#camera.width / 2, y = this.#camera.height / 2) {
    const camera = this.#camera;
    const zoom = Math.min(MAX_ZOOM, Math.max(this.#minZoom, camera.zoom * factor));
    const shift = 1 / camera.zoom - 1 / zoom;
    this.#move({
      x: camera.x + (x - camera.width / 2) * shift,
      y: camera.y + (y - camera.height / 2) * shift,
      zoom,
    });
  }

  /** @param {number} right @param {number} down */
  #pan(right, down) {
    const { x, y, zoom } = this.#camera;
    this.#move({ x: x + right / zoom, y: y + down / zoom, zoom });
  }

  /** @param {{x: number, y: number, zoom: number}} to */
  #move(to) {
    Object.assign(this.#camera, to);
    this.#isFitted = false;
    this.#redraw();
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const [last, now] = [this.#pointers.get(event.pointerId), { x: event.offsetX, y: event.offsetY }];
    if (!last) return this.#hover(this.#starAt(event));
    const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
    this.#pointers.set(event.pointerId, now);
    this.#dragged += Math.hypot(now.x - last.x, now.y - last.y);
    if (!other) return this.#pan(last.x - now.x, last.y - now.y);
    const span = (/** @type {typeof now} */ end) => Math.max(1, Math.hypot(end.x - other.x, end.y - other.y));
    this.zoomBy(span(now) / span(last), other.x, other.y);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) this.#pan(step[0] * KEY_STEP, step[1] * KEY_STEP);
    else if (factor) this.zoomBy(factor);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  /** @param {Star | undefined} star */
  #hover(star) {
    if (star === this.#hovered) return;
    this.#hovered = star;
    this.canvas.style.cursor = star ? "pointer" : "";
    this.#redraw();
  }

  /** @param {PointerEvent} event */
  #starAt({ offsetX, offsetY }) {
    const { x, y, zoom, width, height } = this.#camera;
    const [skyX, skyY] = [x + (offsetX - width / 2) / zoom, y + (offsetY - height / 2) / zoom];
    /** @type {Star | undefined} */
    let nearest;
    let least = (REACH / zoom) ** 2;
    for (const star of this.sky.stars) {
      const square = (star.x - skyX) ** 2 + (star.y - skyY) ** 2;
      if (square < least) [nearest, least] = [star, square];
    }
    return nearest;
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.#camera, { width, height });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    if (this.#isFitted) this.fit();
    this.#draw();
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const pen = this.canvas.getContext("2d", { alpha: false });
    if (!pen) return;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(
      pen,
      this.sky,
      this.#camera,
      { ...this.#marks, focus: this.#marks.focus ?? this.#hovered },
      this.palette,
    );
    if ([...this.#marks.lights.values()].some((light) => performance.now() - light.since < FLARE_MS))
      this.#redraw();
  }
}

/**
 * A canvas cannot take a CSS variable, so each is resolved through the element's own colour.
 * @param {HTMLElement} element
 * @returns {Palette}
 */
function paletteOf(element) {
  const [ink, muted, ground, read, edited, ...hues] = [
    "ink",
    "muted",
    "sky",
    "blue",
    "edited",
    "hue-1",
    "hue-2",
    "hue-3",
    "hue-4",
    "hue-5",
  ].map((name) => {
    element.style.color = `var(--${name})`;
    return getComputedStyle(element).color;
  });
  return { ink, muted, ground, read, edited, hues, font: getComputedStyle(element).fontFamily };
}
