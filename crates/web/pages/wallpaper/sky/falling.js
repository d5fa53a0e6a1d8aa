// Rain, snow and lightning. Each is worked out from the time alone, so a frame owes nothing to the last.

import { chance, glow, TURN } from "./tools.js";

/** @typedef {NonNullable<import("./looks.js").Look["fall"]>} Fall */

/** From far to near: each depth is one path, and so one stroke or fill. */
const DEPTHS = [
  { share: 0.55, size: 0.5, opacity: 0.5 },
  { share: 0.33, size: 0.8, opacity: 0.72 },
  { share: 0.12, size: 1.25, opacity: 0.92 },
];
/** One strike in each, which is far below the three flashes a second that can do harm. */
const STRIKE_EVERY_S = 11;
const STRIKE_S = 0.7;

const wrap = (/** @type {number} */ part) => part - Math.floor(part);

/** @param {CanvasRenderingContext2D} pen @param {Fall} fall @param {number} seconds */
export function drawFall(pen, { kind, count, slant }, seconds) {
  const [{ width, height }, next] = [pen.canvas, chance(3)];
  for (const { share, size, opacity } of DEPTHS) {
    pen.beginPath();
    for (let drop = 0; drop < count * share; drop++) {
      const pace = size * (0.8 + 0.4 * next());
      const travel = next() + seconds * pace * (kind === "rain" ? 1.15 : 0.07);
      const y = (wrap(travel) * 1.1 - 0.05) * height;
      // Each time round it falls somewhere else.
      const x = wrap(next() + Math.floor(travel) * 0.37 - (y * slant) / width) * width;
      if (kind === "rain") {
        pen.moveTo(x, y);
        pen.lineTo(x - slant * height * 0.034 * pace, y + height * 0.034 * pace);
      } else {
        const [sway, radius] = [
          Math.sin(seconds * 0.7 + drop) * height * 0.012 * size,
          height * 0.0032 * pace,
        ];
        pen.moveTo(x + sway + radius, y);
        pen.arc(x + sway, y, radius, 0, TURN);
      }
    }
    pen.lineWidth = Math.max(1, (size * height) / 900);
    pen.strokeStyle = `rgb(205 222 240 / ${opacity * 0.34})`;
    pen.fillStyle = `rgb(255 255 255 / ${opacity})`;
    if (kind === "rain") pen.stroke();
    else pen.fill();
  }
}

/** @param {CanvasRenderingContext2D} pen @param {number} seconds @param {number} near where, across the screen */
export function drawLightning(pen, seconds, near) {
  const [{ width, height }, turn] = [pen.canvas, Math.floor(seconds / STRIKE_EVERY_S)];
  const next = chance(turn * turn + 1);
  const age = (seconds - turn * STRIKE_EVERY_S - 3 - 6 * next()) / STRIKE_S;
  if (age < 0 || age > 1) return;
  const strength = (1 - age) ** 2;
  let [x, y] = [near + (next() - 0.5) * width * 0.2, height * 0.26];
  glow(pen, { x, y }, height, "#c9cdff", 0.5 * strength);
  pen.beginPath();
  while (y < height * 0.8) {
    pen.moveTo(x, y);
    if (next() < 0.2) pen.lineTo(x + (next() - 0.5) * height * 0.07, y + height * 0.04);
    pen.moveTo(x, y);
    [x, y] = [x + (next() - 0.5) * height * 0.04, y + height * (0.008 + 0.022 * next())];
    pen.lineTo(x, y);
  }
  for (const [thickness, opacity] of [
    [0.008, 0.14],
    [0.002, 1],
  ]) {
    pen.lineWidth = height * thickness;
    pen.strokeStyle = `rgb(236 238 255 / ${opacity * strength})`;
    pen.stroke();
  }
}
