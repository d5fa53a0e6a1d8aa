// The hills, their trees, and a collie who sits on one of them.

import { chance, mix, picture } from "./tools.js";

/** Where the land's picture starts, as a part of the screen's height. */
export const LAND_TOP = 0.62;

/** From the farthest. Heights are parts of the screen's; a wave is how many cross it, its phase and its height. */
const RIDGES = [
  {
    level: 0.745,
    woods: [],
    waves: [
      [1.3, 0.4, 0.026],
      [3.1, 2, 0.013],
      [7.3, 1, 0.005],
      [17, 0, 0.0016],
    ],
  },
  {
    level: 0.785,
    woods: [0.3, 0.9],
    waves: [
      [1, 3.6, 0.024],
      [2.6, 0.3, 0.011],
      [6.1, 2, 0.003],
    ],
  },
  {
    level: 0.835,
    woods: [0.09, 0.53],
    waves: [
      [0.9, 0.9, 0.026],
      [2.2, 4, 0.008],
    ],
  },
  {
    level: 0.875,
    woods: [0.96],
    waves: [
      [0.75, 4.1, 0.042],
      [1.9, 1.2, 0.007],
    ],
  },
  {
    level: 0.945,
    woods: [],
    waves: [
      [0.6, 1.2, 0.034],
      [1.6, 5, 0.006],
    ],
  },
];
const COLLIE = { ridge: 3, across: 0.7, height: 0.062 };
/** Sitting, and facing right, on a grid of 100. */
const COAT = new Path2D(
  "M26 101C12 102-2 98-8 84c9 6 19 8 29 5-1-16 7-29 18-39 5-6 6-14 9-22 0-8 1-16 4-23 4 2 7 6 9 10l4-8c3 3 4 7 4 " +
    "11 2 1 4 4 6 6l13 4c2 3 0 6-3 7l-12 3c3 8 3 16 0 24l-3 6-1 26c4 1 6 3 6 7z",
);
const RUFF = new Path2D(
  "M69 18c2 1 4 4 6 6l11 3.4-1 7.6-12 3c3 8 3 16 0 24l-3 6-1 26c4 1 6 3 6 7H62l1-27c-7-8-13-17-20-29l3-10c7 4 " +
    "15 4 21 0 3-4 4-10 2-17zM-8 84c4 3 8 4 12 5l2 9c-6-3-11-7-14-14z",
);

/**
 * @param {import("./looks.js").Look} look
 * @param {number} width
 * @param {number} height of the whole screen
 */
export function landPicture(look, width, height) {
  const [next, top] = [chance(5), Math.floor(height * LAND_TOP)];
  return picture(width, height - top, (pen) => {
    pen.translate(0, -top);
    for (const [index, { level, waves, woods }] of RIDGES.entries()) {
      const nearness = index / (RIDGES.length - 1);
      const colour = mix(...look.land, nearness ** 0.9);
      const ground = (/** @type {number} */ across) =>
        height *
        waves.reduce(
          (y, [count, phase, size]) => y - size * Math.sin(across * count * 2 * Math.PI + phase),
          level,
        );

      pen.fillStyle = mix(colour, look.trees, 0.15 + 0.8 * nearness);
      for (const middle of woods) {
        for (let tree = 0; tree < 22 - 4 * index; tree++) {
          const offset = next() + next() - 1;
          const tall = height * 0.017 * index * (0.55 + 0.6 * next()) * (1 - 0.5 * Math.abs(offset));
          fir(pen, (middle + offset * 0.07) * width, ground(middle + offset * 0.07) + tall * 0.12, tall);
        }
      }
      // Mist lies in each valley, which is what sets one hill off from the next.
      const slope = pen.createLinearGradient(0, height * (level - 0.04), 0, height * (level + 0.1));
      slope.addColorStop(0, colour);
      slope.addColorStop(1, mix(colour, look.air[3], 0.34 * (1 - nearness)));
      pen.fillStyle = slope;
      pen.beginPath();
      for (let x = 0; x < width + 4; x += 4) pen.lineTo(x, ground(x / width));
      pen.lineTo(width + 4, height);
      pen.lineTo(0, height);
      pen.fill();
      if (index === COLLIE.ridge)
        collie(pen, look, COLLIE.across * width, ground(COLLIE.across), height * COLLIE.height);
    }
  });
}

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} tall */
function fir(pen, x, y, tall) {
  pen.beginPath();
  for (const [tip, foot, spread] of [
    [1, 0.58, 0.13],
    [0.8, 0.3, 0.19],
    [0.56, 0, 0.25],
  ]) {
    pen.moveTo(x, y - tall * tip);
    pen.lineTo(x + tall * spread, y - tall * foot);
    pen.lineTo(x - tall * spread, y - tall * foot);
  }
  pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {import("./looks.js").Look} look
 * @param {number} x
 * @param {number} y
 * @param {number} tall
 */
function collie(pen, look, x, y, tall) {
  pen.save();
  pen.translate(x + tall * 0.4, y - tall * 0.95);
  pen.scale(-tall / 100, tall / 100);
  pen.fillStyle = mix(look.trees, "#05070c", look.isBright ? 0.66 : 0.4);
  pen.fill(COAT);
  pen.fillStyle = mix(look.air[2], "#ffffff", look.isBright ? 0.9 : 0.42);
  pen.fill(RUFF);
  pen.restore();
}
