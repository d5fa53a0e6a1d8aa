// Draws one frame of the sky. Lines and names have budgets, so a frame costs much the same at any size.

import { HUES, STRETCH } from "./layout.js";

/** @import { Folder, Sky, Star } from "./layout.js" */
/**
 * @typedef {{x: number, y: number, zoom: number, width: number, height: number}} Camera
 * @typedef {{kind: "read" | "edited", since: number}} Light
 * @typedef {{focus?: Star, matches: Set<Star> | null, lights: Map<string, Light>}} Marks
 * @typedef {Record<"ink" | "muted" | "ground" | "read" | "edited" | "font", string> & {hues: string[]}} Palette
 */

export const FLARE_MS = 1600;
const MAX_LINES = 500;
const MAX_TIES = 120;
const MAX_NAMES = 220;
const MAX_ROUND_STARS = 900;
/** Beyond this many, each folder shows only some of its stars until the sky is nearer. */
const MAX_STARS = 3500;
const MAX_HALOS = 150;
/** Below this zoom, families of folders are named. */
const FAR_OFF = 0.4;
const CELL = 8;
const TURN = 2 * Math.PI;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Sky} sky
 * @param {Camera} camera
 * @param {Marks} marks
 * @param {Palette} palette
 */
export function paint(pen, sky, camera, { focus, matches, lights }, palette) {
  const { zoom, width, height } = camera;
  const x = (/** @type {{x: number}} */ point) => (point.x - camera.x) * zoom + width / 2;
  const y = (/** @type {{y: number}} */ point) => (point.y - camera.y) * zoom + height / 2;
  const isSeen = (/** @type {Star | Folder} */ point, /** @type {number} */ margin) =>
    Math.abs(x(point) - width / 2) < width / 2 + margin &&
    Math.abs(y(point) - height / 2) < height / 2 + margin;
  const radius = (/** @type {Star} */ star) => Math.max(0.8, star.size * Math.min(Math.sqrt(zoom), 1.5));
  const inView = sky.stars.filter((star) => isSeen(star, 20));
  const stride = Math.ceil(inView.length / MAX_STARS);
  const stars = stride > 1 ? inView.filter((star) => star.rank % stride === 0) : inView;
  const folders = sky.folders.filter((folder) => isSeen(folder, folder.radius * zoom * STRETCH));
  const related = new Set(focus ? [focus, ...focus.imports, ...focus.users] : (matches ?? []));
  const dimming = focus || matches ? 0.35 : 1;
  const lit = [...lights].flatMap(([path, light]) => {
    const star = sky.byPath.get(path);
    return star ? [{ star, light }] : [];
  });

  /** @param {string} colour @param {number} alpha */
  const ink = (colour, alpha) =>
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: alpha });
  /** @param {[Star | Folder, Star | Folder][]} pairs */
  const lines = (pairs) => {
    // One path of many crossing lines is far slower to fill in than each line alone.
    for (const [from, to] of pairs) {
      pen.beginPath();
      pen.moveTo(x(from), y(from));
      pen.lineTo(x(to), y(to));
      pen.stroke();
    }
  };
  /** @param {Star} star @param {number} size */
  const disc = (star, size) => {
    pen.beginPath();
    pen.arc(x(star), y(star), size, 0, TURN);
    pen.fill();
  };

  ink(palette.ground, 1).fillRect(0, 0, width, height);
  // Halos fade out as they become many, so that they do not all appear at once.
  const haze = 0.06 * Math.min(1, 3 - (2 * folders.length) / MAX_HALOS);
  for (const folder of haze > 0 ? folders : []) {
    ink(palette.hues[folder.hue], haze).beginPath();
    pen.ellipse(x(folder), y(folder), folder.radius * zoom * STRETCH, folder.radius * zoom, 0, 0, TURN);
    pen.fill();
  }

  if (stars.length <= MAX_LINES) {
    const pairs = stars.flatMap((star) =>
      star.imports.map((other) => /** @type {[Star, Star]} */ ([star, other])),
    );
    const isInside = (/** @type {[Star, Star]} */ [a, b]) => a.folder === b.folder;
    ink(palette.muted, (pairs.length > 100 ? 0.09 : 0.3) * dimming);
    lines(pairs.filter((pair) => !isInside(pair)).slice(0, MAX_TIES));
    ink(palette.muted, 0.35 * dimming);
    lines(pairs.filter(isInside).slice(0, MAX_LINES));
  } else {
    ink(palette.muted, 0.16 * dimming);
    lines(sky.ties.slice(0, MAX_TIES));
  }
  if (focus) {
    ink(palette.read, 0.8);
    lines([...related].slice(0, MAX_LINES).map((other) => [focus, other]));
  }

  const dot =
    stars.length <= MAX_ROUND_STARS
      ? disc
      : (/** @type {Star} */ star, /** @type {number} */ size) =>
          pen.fillRect(x(star) - size, y(star) - size, size * 2, size * 2);
  for (let hue = 0; hue < HUES; hue++) {
    ink(palette.hues[hue], 0.9 * dimming);
    for (const star of stars) if (star.folder.hue === hue) dot(star, radius(star));
  }
  ink(palette.ink, 1);
  for (const star of related) dot(star, radius(star) + 0.5);
  for (const { star, light } of lit) {
    const flare = Math.max(0, 1 - (performance.now() - light.since) / FLARE_MS);
    ink(palette[light.kind], 0.16 + 0.2 * flare);
    disc(star, radius(star) + 11 + 26 * flare ** 2);
    ink(palette[light.kind], 1);
    disc(star, radius(star) + 3);
  }

  const write = writer(pen, width, palette.ground);
  const name = (/** @type {Star} */ star, /** @type {number} */ drop) =>
    write(star.name, x(star), y(star) + radius(star) + drop);
  pen.font = `600 12.5px ${palette.font}`;
  ink(palette.ink, 1);
  for (const star of [focus ?? [], lit.map((each) => each.star)].flat()) name(star, 14);
  for (const star of stars.filter((each) => related.has(each)).slice(0, MAX_NAMES)) name(star, 10);
  if (zoom < FAR_OFF) {
    pen.font = `600 14px ${palette.font}`;
    for (const region of sky.regions.slice(0, MAX_NAMES)) {
      ink(palette.hues[region.hue], Math.sqrt(dimming));
      write(region.name, x(region), y(region));
    }
  }
  pen.font = `600 12.5px ${palette.font}`;
  for (const folder of folders
    .slice(0, MAX_NAMES)
    .filter(({ radius }) => radius * zoom >= (zoom < FAR_OFF ? 40 : 18))) {
    ink(palette.hues[folder.hue], Math.sqrt(dimming));
    write(
      folder.path.split("/").slice(-4, -1).join("/") || "/",
      x(folder),
      y(folder) - folder.radius * zoom - 2,
    );
  }
  pen.font = `12px ${palette.font}`;
  ink(palette.ink, 0.85 * dimming);
  // From far off, a name would hide its neighbours and could be any of theirs.
  const named = stars.slice(0, zoom > 0.2 ? MAX_NAMES * Math.min(1, zoom * 1.2) : 0);
  for (const star of named) if (!related.has(star) && !lights.has(star.file.path)) name(star, 10);
}

/**
 * Gives a way to write names, which leaves out any that would touch an earlier one.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {string} ground
 */
function writer(pen, width, ground) {
  const taken = new Set();
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  return (/** @type {string} */ text, /** @type {number} */ x, /** @type {number} */ y) => {
    const half = pen.measureText(text).width / 2 + 2;
    const cells = [];
    for (let column = Math.floor((x - half) / CELL); column * CELL < x + half; column++) {
      for (let row = Math.floor((y - 6) / CELL); row * CELL < y + 6; row++) cells.push(row * width + column);
    }
    if (x < half || x > width - half || cells.some((cell) => taken.has(cell))) return;
    for (const cell of cells) taken.add(cell);
    // Stars and lines behind a name would make it hard to read.
    const { fillStyle, globalAlpha } = pen;
    Object.assign(pen, { fillStyle: ground, globalAlpha: 0.55 }).fillRect(x - half, y - 6, half * 2, 13);
    Object.assign(pen, { fillStyle, globalAlpha }).fillText(text, x, y);
  };
}
