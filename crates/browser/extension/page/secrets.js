// Fields whose contents the model never sees: passwords, codes and payment details.

import { frameOf } from "./children.js";
import { isField, nameOf } from "./roles.js";
import { everyElement } from "./tree.js";

export const MASK = "••••";

const AUTOCOMPLETE = /(^| )(cc-(number|csc|exp)|one-time-code|(current|new)-password)/;
const WORDING =
  /pass(word|wd|code|phrase)|card.?(num|no\b)|cc.?num|security.?code|(account|routing).?num|(seed|recovery).?phrase|密[码碼]|卡[号號]|(^|[^a-z])(cvv2?|cvc|csc|iban|ssn|pin|otp)([^a-z]|$)/i;
const NOT_TYPED = ["button", "checkbox", "file", "image", "radio", "reset", "submit"];

/** A "show password" button changes a field's type, and not what is in it. */
const onceSecret = new WeakSet();

/** @param {Element} element */
export function isSecret(element) {
  if (!isField(element) || NOT_TYPED.includes(element.type)) {
    return false;
  }
  if (
    element.type === "password" ||
    AUTOCOMPLETE.test(element.getAttribute("autocomplete") ?? "") ||
    WORDING.test(`${element.name} ${element.id} ${nameOf(element)}`) ||
    isCardNumber(element.value)
  ) {
    onceSecret.add(element);
  }
  return onceSecret.has(element);
}

/** @param {string} text */
function isCardNumber(text) {
  const digits = text.replace(/[ -]/g, "");
  /** @type {(digit: string, place: number) => number} */
  const luhn = (digit, place) =>
    place % 2 ? ((Number(digit) * 2) % 10) + Number(digit > "4") : Number(digit);
  return (
    /^\d{13,19}$/.test(digits) &&
    [...digits].reverse().reduce((sum, d, at) => sum + luhn(d, at), 0) % 10 === 0
  );
}

function secretFields() {
  return [...everyElement()].filter(isField).filter(isSecret);
}

export function hasSecretField() {
  return secretFields().length > 0;
}

/** The values to take out of whatever a script or the console gives back. */
export function secrets() {
  return secretFields()
    .map((field) => field.value)
    .filter((value) => value.length >= 3);
}

/** @type {Animation[]} */
let covers = [];

/**
 * Greys out secret fields, and frames that Collie may not read, for a screenshot.
 * @param {number[]} closedFrames
 */
export function cover(closedFrames) {
  const frames = closedFrames.flatMap((id) => frameOf(id) ?? []);
  // An animation overrides the page's styles, changes nothing that its scripts watch, and ends by itself.
  const grey = { filter: ["contrast(0)", "contrast(0)"] };
  covers = [...secretFields(), ...frames].map((element) => element.animate(grey, 60_000));
  return { width: innerWidth, height: innerHeight, left: scrollX, top: scrollY, scale: devicePixelRatio };
}

export function uncover() {
  for (const each of covers.splice(0)) {
    each.cancel();
  }
}
