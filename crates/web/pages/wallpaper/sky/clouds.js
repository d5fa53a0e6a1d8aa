// A bank of cloud, made from noise that joins up at its ends so that it can drift for ever.

import { chance, channels, picture } from "./tools.js";

const WIDTH = 1024;
const HEIGHT = 320;
const OCTAVES = 6;
/** How far towards the sun a point looks, to learn whether it is in shadow. */
const SUNWARD = { x: 5, y: -11 };

const clamp = (/** @type {number} */ value) => Math.min(1, Math.max(0, value));
const ease = (/** @type {number} */ part) => part * part * (3 - 2 * part);

/** @param {number} puffs @param {number} seed */
function noise(puffs, seed) {
  const [field, next] = [new Float32Array(WIDTH * HEIGHT), chance(seed)];
  for (let octave = 0; octave < OCTAVES; octave++) {
    const [columns, rows, weight] = [2 * puffs * 2 ** octave, 4 * 2 ** octave, 0.5 * 0.52 ** octave];
    const knots = Float32Array.from({ length: columns * (rows + 2) }, () => next() - 0.5);
    // Each octave is shifted, or their grids would line up and show.
    const [shiftX, shiftY] = [next(), next()];
    for (let y = 0; y < HEIGHT; y++) {
      const down = (y * rows) / HEIGHT + shiftY;
      const [above, fall] = [Math.floor(down) * columns, ease(down % 1)];
      for (let x = 0; x < WIDTH; x++) {
        const across = (x * columns) / WIDTH + shiftX;
        const left = above + (Math.floor(across) % columns);
        const right = above + ((Math.floor(across) + 1) % columns);
        const run = ease(across % 1);
        const upper = knots[left] + (knots[right] - knots[left]) * run;
        const lower = knots[left + columns] + (knots[right + columns] - knots[left + columns]) * run;
        field[y * WIDTH + x] += weight * (upper + (lower - upper) * fall);
      }
    }
  }
  return field;
}

/** @param {import("./looks.js").Bank} bank @param {number} seed */
export function cloudPicture({ cover, puffs, opacity, tones, isLow }, seed) {
  const [field, [lit, shaded]] = [noise(puffs, seed), tones.map(channels)];
  const softness = isLow ? 0.6 : 0.12 + 0.25 * cover;
  return picture(WIDTH, HEIGHT, (pen) => {
    const image = pen.createImageData(WIDTH, HEIGHT);
    for (let y = 0; y < HEIGHT; y++) {
      const inside = ease(clamp(Math.min(y, HEIGHT - 1 - y) / (HEIGHT * 0.34)));
      for (let x = 0; x < WIDTH; x++) {
        const at = y * WIDTH + x;
        const depth = field[at] + (cover - 0.5) * 0.7 - (1 - inside) * 0.3;
        const nearer = field[Math.max(0, y + SUNWARD.y) * WIDTH + ((x + SUNWARD.x) % WIDTH)];
        const shade = ease(clamp(0.22 + (nearer - field[at]) * 3.2 + depth * 1.1));
        for (let tone = 0; tone < 3; tone++)
          image.data[4 * at + tone] = lit[tone] + (shaded[tone] - lit[tone]) * shade;
        image.data[4 * at + 3] = 255 * opacity * ease(clamp(depth / softness)) * clamp(inside * 3);
      }
    }
    pen.putImageData(image, 0, 0);
  });
}
