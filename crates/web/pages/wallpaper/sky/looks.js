// The seven skies of the morning, the dusk of the rest of the day, and which one the weather calls for.

/**
 * @typedef {object} Bank a layer of cloud
 * @property {number} top as a part of the screen's height
 * @property {number} height
 * @property {number} cover from 0 for none to 1 for overcast
 * @property {number} puffs how many lie side by side across the screen
 * @property {number} speed in screen widths a minute
 * @property {number} opacity
 * @property {[string, string]} tones lit and shaded
 * @property {boolean} [isLow] it passes in front of the hills
 *
 * @typedef {object} Look
 * @property {boolean} isBright words on it are dark
 * @property {number} fps 0 for a still picture
 * @property {string[]} air from the top to the horizon
 * @property {[string, string]} land the farthest hill and the nearest
 * @property {string} trees
 * @property {Bank[]} banks
 * @property {number} [sun] how strongly it shows
 * @property {number} [stars] how many
 * @property {boolean} [hasMoon]
 * @property {boolean} [hasLightning]
 * @property {{kind: "rain" | "snow", count: number, slant: number}} [fall]
 */

/** @satisfies {Record<string, Look>} */
const ALL = {
  clear: {
    isBright: true,
    fps: 20,
    air: ["#6fb2ee", "#a3d0f5", "#d9ebf5", "#ffe9c4"],
    land: ["#b9d2d6", "#8dbb78"],
    trees: "#4c8562",
    sun: 1,
    banks: [
      {
        top: 0.4,
        height: 0.36,
        cover: 0.36,
        puffs: 6,
        speed: 0.04,
        opacity: 0.75,
        tones: ["#fffaf0", "#e9e4ea"],
      },
      {
        top: -0.06,
        height: 0.62,
        cover: 0.38,
        puffs: 3,
        speed: 0.09,
        opacity: 0.95,
        tones: ["#ffffff", "#cfdff3"],
      },
    ],
  },
  cloudy: {
    isBright: true,
    fps: 20,
    air: ["#9db4cd", "#bccbdb", "#dbe1e6", "#f1e9dc"],
    land: ["#bcc8cf", "#8fae8a"],
    trees: "#587c68",
    sun: 0.45,
    banks: [
      {
        top: 0.28,
        height: 0.5,
        cover: 0.58,
        puffs: 5,
        speed: 0.06,
        opacity: 0.85,
        tones: ["#fbf8f3", "#bcc6d4"],
      },
      {
        top: -0.25,
        height: 0.85,
        cover: 0.64,
        puffs: 3,
        speed: 0.13,
        opacity: 0.95,
        tones: ["#f7f8fa", "#aebccf"],
      },
    ],
  },
  rain: {
    isBright: false,
    fps: 30,
    air: ["#27374b", "#374c62", "#4d6578", "#6f8792"],
    land: ["#58717f", "#1d3436"],
    trees: "#152829",
    fall: { kind: "rain", count: 260, slant: 0.14 },
    banks: [
      {
        top: -0.3,
        height: 1,
        cover: 0.66,
        puffs: 3,
        speed: 0.2,
        opacity: 0.85,
        tones: ["#566b81", "#222f41"],
      },
    ],
  },
  storm: {
    isBright: false,
    fps: 30,
    air: ["#13162a", "#23263f", "#373b56", "#5b5d70"],
    land: ["#41465e", "#10171f"],
    trees: "#0a1016",
    hasLightning: true,
    fall: { kind: "rain", count: 380, slant: 0.32 },
    banks: [
      {
        top: -0.3,
        height: 1,
        cover: 0.7,
        puffs: 3,
        speed: 0.4,
        opacity: 0.95,
        tones: ["#4b4f70", "#0f1121"],
      },
    ],
  },
  snow: {
    isBright: true,
    fps: 30,
    air: ["#93abcb", "#afc1db", "#cdd7e8", "#efe6ea"],
    land: ["#c5d1e6", "#fafcff"],
    trees: "#617c96",
    sun: 0.25,
    fall: { kind: "snow", count: 220, slant: 0.12 },
    banks: [
      {
        top: -0.25,
        height: 0.85,
        cover: 0.55,
        puffs: 3,
        speed: 0.06,
        opacity: 0.55,
        tones: ["#e8edf6", "#9fb2cf"],
      },
    ],
  },
  fog: {
    isBright: true,
    fps: 20,
    air: ["#b4c0c6", "#cbd3d5", "#e0e3df", "#eeebe1"],
    land: ["#d2d8d6", "#93a89f"],
    trees: "#69817b",
    sun: 0.5,
    banks: [
      {
        top: 0.5,
        height: 0.42,
        cover: 0.7,
        puffs: 3,
        speed: 0.1,
        opacity: 0.75,
        tones: ["#f4f3ee", "#e6e8e4"],
        isLow: true,
      },
      {
        top: 0.72,
        height: 0.4,
        cover: 0.55,
        puffs: 2,
        speed: -0.16,
        opacity: 0.6,
        tones: ["#f4f4f0", "#e4e8e6"],
        isLow: true,
      },
    ],
  },
  night: {
    isBright: false,
    fps: 20,
    air: ["#070c22", "#111c42", "#28346a", "#6b5c8a"],
    land: ["#3d3f72", "#0b1128"],
    trees: "#070b1c",
    stars: 420,
    hasMoon: true,
    banks: [
      {
        top: 0.42,
        height: 0.34,
        cover: 0.36,
        puffs: 4,
        speed: 0.03,
        opacity: 0.4,
        tones: ["#77719f", "#303869"],
      },
    ],
  },
  dusk: {
    isBright: false,
    fps: 0,
    air: ["#101830", "#1c3050", "#3c5670", "#c4917a"],
    land: ["#62637c", "#101c2c"],
    trees: "#0b1421",
    stars: 90,
    banks: [
      {
        top: 0.46,
        height: 0.3,
        cover: 0.38,
        puffs: 4,
        speed: 0,
        opacity: 0.4,
        tones: ["#d9a892", "#56607c"],
      },
    ],
  },
};

/** @typedef {keyof typeof ALL} SkyName */

/** @type {Record<SkyName, Look>} */
export const LOOKS = ALL;

/**
 * The WMO's codes come in runs. Each entry has the first code of its run.
 * @type {[number, string, SkyName][]}
 */
const CONDITIONS = [
  [0, "clear", "clear"],
  [2, "partly-cloudy", "clear"],
  [3, "overcast", "cloudy"],
  [40, "fog", "fog"],
  [50, "drizzle", "rain"],
  [60, "rain", "rain"],
  [70, "snow", "snow"],
  [80, "showers", "rain"],
  [85, "snow", "snow"],
  [91, "storm", "storm"],
];

const entryOf = (/** @type {number} */ code) =>
  CONDITIONS.findLast(([first]) => code >= first) ?? CONDITIONS[0];

/** @param {number} code */
export function conditionOf(code) {
  return entryOf(code)[1];
}

/**
 * Before sunrise, only rain and a storm keep their own skies, which are dark already.
 * @param {import("../types.js").Weather | null | undefined} weather
 * @returns {SkyName}
 */
export function skyFor(weather) {
  if (!weather) return "clear";
  const name = entryOf(weather.code)[2];
  return weather.is_day || !LOOKS[name].isBright ? name : "night";
}
