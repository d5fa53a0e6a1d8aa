// Keys by the names that people and models give them, such as `Enter`, `a` or `Ctrl+Shift+Z`.

/** @typedef {{key: string, code: string, keyCode: number, text?: string}} Key */

/** @type {Record<string, number>} */
const NAMED = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  Space: 32,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Insert: 45,
  Delete: 46,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};

/** @type {Record<string, string>} */
const ALIASES = {
  " ": "space",
  "\n": "enter",
  "\r": "enter",
  "\t": "tab",
  cmd: "meta",
  command: "meta",
  ctrl: "control",
  del: "delete",
  esc: "escape",
  option: "alt",
  return: "enter",
};

/** In the order of the debugger's bits. */
const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];

/**
 * @param {string} given
 * @param {string[]} names
 */
function among(given, names) {
  const word = ALIASES[given.toLowerCase()] ?? given.toLowerCase();
  return names.find((name) => [word, `arrow${word}`].includes(name.toLowerCase()));
}

/** @param {string[]} words */
export function parseModifiers(words) {
  return words.map((word) => {
    const modifier = among(word, MODIFIERS);
    if (!modifier) {
      throw new Error(`${JSON.stringify(word)} is not a modifier. They are ${MODIFIERS.join(", ")}.`);
    }
    return modifier;
  });
}

/**
 * The modifiers as the debugger takes them.
 * @param {string[]} modifiers
 */
export function bitsOf(modifiers) {
  return MODIFIERS.reduce((sum, name, bit) => sum | (Number(modifiers.includes(name)) << bit), 0);
}

/**
 * @param {string} chord
 * @param {string[]} [held]
 * @returns {{key: Key, modifiers: string[]}}
 */
export function parseKey(chord, held = []) {
  const words = chord.split(/\+(?=.)/);
  const last = words.pop() ?? "";
  const modifiers = parseModifiers([...held, ...words]);
  const name = among(last, Object.keys(NAMED));
  if (!name && !/^\P{Cc}$/u.test(last)) {
    throw new Error(
      `${JSON.stringify(last)} is not a key. Give one character, or a name such as Enter or ArrowDown.`,
    );
  }
  const key = name ? namedKey(name) : characterKey(last, modifiers.includes("Shift"));
  const isShortcut = modifiers.some((modifier) => modifier !== "Shift");
  return { key: isShortcut ? { ...key, text: undefined } : key, modifiers };
}

/** @param {string} name */
function namedKey(name) {
  const text = { Enter: "\r", Space: " " }[name];
  return { key: name === "Space" ? " " : name, code: name, keyCode: NAMED[name], text };
}

/**
 * @param {string} character
 * @param {boolean} isShifted
 */
function characterKey(character, isShifted) {
  const upper = character.toUpperCase();
  const kind = /^[A-Z]$/.test(upper) ? "Key" : /^\d$/.test(upper) ? "Digit" : "";
  const key = isShifted ? upper : character;
  return { key, code: kind && kind + upper, keyCode: kind ? upper.charCodeAt(0) : 0, text: key };
}
