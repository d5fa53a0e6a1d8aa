// What is behind the clouds: the air's colour, the sun, the moon and the stars.

import { chance, glow, picture, TURN } from "./tools.js";

/** @import { Look } from "./looks.js" */

const HORIZON = 0.78;
const TWINKLING = 46;

/**
 * @param {Look} look
 * @param {number} width
 * @param {number} height
 * @param {{x: number, y: number}} lamp where the sun or the moon is
 */
export function heavensPicture(look, width, height, lamp) {
  return picture(width, height, (pen) => {
    const air = pen.createLinearGradient(0, 0, 0, height * HORIZON);
    for (const [at, stop] of [0, 0.42, 0.76, 1].entries()) air.addColorStop(stop, look.air[at]);
    pen.fillStyle = air;
    pen.fillRect(0, 0, width, height);
    stars(pen, 1, look.stars ?? 0, (next) => 0.15 + 0.6 * next() ** 2);
    if (look.sun) {
      glow(pen, lamp, height * 0.9, "#fff6ec", 0.8 * look.sun);
      glow(pen, lamp, height * 0.22, "#ffeeb8", look.sun);
      glow(pen, lamp, height * 0.12, "#ffffff", look.sun);
      pen.fillStyle = `rgb(255 254 244 / ${look.sun})`;
      pen.beginPath();
      pen.arc(lamp.x, lamp.y, height * 0.044, 0, TURN);
      pen.fill();
    }
    if (look.hasMoon) moon(pen, lamp, height * 0.042);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {number} seconds */
export function twinkle(pen, seconds) {
  stars(pen, 2, TWINKLING, (next) => 0.6 + 0.4 * Math.sin(seconds * (0.5 + next()) + next() * TURN), 1.5);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} seed
 * @param {number} count
 * @param {(next: () => number) => number} brightness
 */
function stars(pen, seed, count, brightness, size = 1) {
  const [{ width, height }, next] = [pen.canvas, chance(seed)];
  pen.fillStyle = "#eef1ff";
  for (let star = 0; star < count; star++) {
    const [across, down, radius] = [next(), next() ** 1.3, (0.45 + 0.6 * next()) * size * (height / 1000)];
    pen.globalAlpha = brightness(next) * (1 - down ** 2);
    pen.beginPath();
    pen.arc(across * width, down * height * 0.68, radius, 0, TURN);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

/** @param {CanvasRenderingContext2D} pen @param {{x: number, y: number}} lamp @param {number} radius */
function moon(pen, lamp, radius) {
  glow(pen, lamp, radius * 9, "#8f9fe0", 0.3);
  pen.save();
  pen.translate(lamp.x, lamp.y);
  pen.rotate(-0.5);
  pen.fillStyle = "rgb(150 165 220 / 0.08)";
  pen.beginPath();
  pen.arc(0, 0, radius, 0, TURN);
  pen.fill();
  pen.fillStyle = "#fdf6dd";
  Object.assign(pen, { shadowColor: "#fdf6dd99", shadowBlur: radius * 0.6 });
  pen.beginPath();
  pen.arc(0, 0, radius, TURN / 4, -TURN / 4);
  pen.ellipse(0, 0, radius * 0.52, radius, 0, -TURN / 4, TURN / 4, true);
  pen.fill();
  pen.restore();
}
