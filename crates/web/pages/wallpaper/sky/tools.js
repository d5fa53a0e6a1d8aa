// What the parts of a sky are made with.

export const TURN = 2 * Math.PI;

/**
 * The same numbers from the same seed, so that the hills are the same every morning.
 * @param {number} seed
 */
export function chance(seed) {
  let state = seed * 7919 + 104_729;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** @param {string} colour as `#rrggbb` */
export function channels(colour) {
  return [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
}

/** @param {string} from @param {string} to @param {number} part */
export function mix(from, to, part) {
  const target = channels(to);
  const blended = channels(from).map((value, at) => Math.round(value + (target[at] - value) * part));
  return `#${blended.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/**
 * A picture that is drawn once, and then only copied.
 * @param {number} width
 * @param {number} height
 * @param {(pen: CanvasRenderingContext2D) => void} draw
 */
export function picture(width, height, draw) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  draw(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")));
  return canvas;
}

/**
 * Light that fades smoothly to nothing at `radius`.
 * @param {CanvasRenderingContext2D} pen
 * @param {{x: number, y: number}} centre
 * @param {number} radius
 * @param {string} colour
 * @param {number} strength
 */
export function glow(pen, { x, y }, radius, colour, strength) {
  const light = pen.createRadialGradient(x, y, 0, x, y, radius);
  for (let step = 0; step <= 12; step++)
    light.addColorStop(
      step / 12,
      `rgb(${channels(colour).join(" ")} / ${strength * (1 - step / 12) ** 2.6})`,
    );
  pen.fillStyle = light;
  pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}
