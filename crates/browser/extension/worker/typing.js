// Typing, keys and lists. Each reads back what the field or the focus has become.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { obstacleTo } from "./access.js";
import { parseKey } from "./keys.js";
import { aimAt, currentPage, locate } from "./page.js";
import { finality, named } from "./plan.js";

/** @import {Consequence} from "../page/consequence.js" */
/** @import {Where} from "../page/forms.js" */
/** @import {Args, Call, Outcome} from "./commands.js" */
/** @import {Input} from "./input.js" */
/** @import {Page, Target} from "./page.js" */
/** @import {Planner} from "./plan.js" */

/** A box that searches as one types waits about this long first. */
const SEARCH_DELAY_MS = 400;
const OPTIONS_MS = 3000;
const MOVES = /^(Shift\+|Control\+|Meta\+)*(Arrow\w+|Home|End|Page\w+|Tab|Escape)$|^(Control|Meta)\+[ACF]$/;
const EDITS =
  /^(Shift\+|Control\+|Meta\+|Alt\+)*(Backspace|Delete)$|^(Shift\+)?(Control|Meta)\+(Shift\+)?[BIUXYZ]$/;
const PASTES = /(Control|Meta)\+(.*\+)?V$|Shift\+Insert$/;

/** @type {Planner} */
export async function type(page, { ref, selector, label, text, submit, append, at_caret: atCaret }) {
  const target = await locate(page, { ref, selector, label });
  const { origin, element, control, secret, submits } = target;
  const typed = String(text ?? "");
  const where = atCaret ? "caret" : append ? "end" : "all";
  if (secret) {
    page.mask.add([typed]);
  }
  const how = { all: "into", end: "at the end of", caret: "at the caret in" }[where];
  const enter = submit ? `, and press Enter${submits && ` for ${submits}`}` : "";
  return {
    origin,
    element,
    deed: `type ${secret ? "a secret" : JSON.stringify(typed)} ${how} ${control}${enter}`,
    ...finalityOfEnter(submit ? target.onEnter : "", target),
    async perform(input) {
      await fill(input, target, typed, where);
      const check = () => checkTyping(target, typed, where);
      if (!submit) {
        await sleep(/^(searchbox|combobox)/.test(control) ? SEARCH_DELAY_MS : 0);
        return { mayDoNothing: true, readBack: check };
      }
      // Enter often empties the field, and must not send anything but what was approved.
      const found = await check();
      if (found.failed || (found.events && target.onEnter)) {
        const note = `${found.note ?? ""} Enter was not pressed.`.trim();
        return { mayDoNothing: true, readBack: async () => ({ ...found, note, failed: true }) };
      }
      await input.press(target, parseKey("Enter"));
      return { readBack: async () => ({ events: found.events }) };
    },
  };
}

/**
 * @param {Consequence} consequence
 * @param {Target} target
 */
function finalityOfEnter(consequence, target) {
  const { isTypable, submits, control, place } = target;
  return finality(consequence, target, submits || (isTypable ? `Enter in ${control}${place}` : undefined));
}

/**
 * @param {Input} input
 * @param {Target} target
 * @param {string} text
 * @param {Where} where
 */
async function fill(input, target, text, where) {
  await aimAt(input.page, target, false).catch(() => {});
  input.commit();
  const kind = await inPage(target.frame, "focus", target.slot, text, where);
  if (kind === "whole" || (where !== "all" && !text)) {
    return;
  }
  if (kind === "parts") {
    for (const key of text.match(/[\p{L}\p{N}]/gu) ?? []) {
      await input.press(target, parseKey(key));
    }
    return;
  }
  // An editor may have drawn only a part of its text, and it alone can select the rest.
  if (kind === "editor" && where !== "caret" && !input.page.isSynthetic) {
    const isMac = (await chrome.runtime.getPlatformInfo()).os === "mac";
    const chords = isMac
      ? { all: "Meta+a", end: "Meta+ArrowDown" }
      : { all: "Control+a", end: "Control+End" };
    await input.press(target, parseKey(chords[where]));
  }
  // An editor may drop or indent lines that are typed, and takes pasted ones as they are.
  if (kind === "editor" && text.includes("\n") && (await inPage(target.frame, "fakePaste", text))) {
    return;
  }
  // Many pages react to a key, and not to the text that it makes.
  const last =
    kind === "line" && !input.page.isSynthetic && /[\p{L}\p{N}]$/u.test(text) ? [...text].at(-1) : "";
  const start = last ? text.slice(0, -last.length) : text;
  if (start || !last) {
    await input.insert(target, start);
  }
  if (last) {
    await input.press(target, parseKey(last));
  }
}

/**
 * @param {Target} target
 * @param {string} text
 * @param {Where} where
 * @returns {Promise<Outcome & {known?: string}>}
 */
async function checkTyping({ frame, slot, control }, text, where) {
  const { result, shown } = await inPage(frame, "typingIn", slot, text, where).catch(() => ({
    result: "unknown",
    shown: "",
  }));
  switch (result) {
    case "exact":
      return {
        note: where === "all" ? "The field holds exactly that." : "The field took exactly that.",
        known: text,
      };
    case "unchanged":
      return { note: "The field did not take the text, and holds what it did.", failed: true };
    case "differs":
      return { events: [`${control} now holds ${shown}, which is not just what was typed.`] };
    default:
      return { note: "The keys were sent, and the field's text cannot be read back." };
  }
}

/** @type {Planner} */
export async function press(page, { key, modifiers, repeat = 1 }) {
  const chord = parseKey(String(key), modifiers);
  const target = await locate(page, {});
  const { origin, element, control, place, isTypable, secret } = target;
  const name = [...chord.modifiers, chord.key.code.replace(/^(Key|Digit)/, "") || chord.key.key].join("+");
  const times = Math.min(Math.max(1, repeat), 100);
  const isText = chord.key.text !== undefined && chord.key.key !== "Enter";
  const shown = secret && isText ? "a secret" : name;
  const picks = target.onArrow && /Arrow|Home|End|Page/.test(name);
  const isHarmless = (MOVES.test(name) && !picks) || (isTypable && (isText || EDITS.test(name)));
  const what = `${name} in ${control}${place}`;
  // A paste would bring in whatever the user last copied. Any other key may be the page's shortcut for anything.
  const weight = PASTES.test(name)
    ? finality("final", target, "paste from the clipboard")
    : name === "Enter"
      ? finalityOfEnter(target.onEnter, target)
      : name === "Space" && !isTypable && control !== "the page"
        ? finality(target.onClick, target)
        : finality(
            isHarmless || name === "Space" ? "" : /Delete|Backspace|Enter/.test(name) ? "final" : "doubtful",
            target,
            what,
          );
  return {
    origin,
    element,
    deed: `press ${shown}${times > 1 ? ` ${times} times` : ""} in ${control}${place}`,
    ...weight,
    async perform(input) {
      let count = 0;
      // The first press may have led somewhere that was not approved.
      while (
        count < times &&
        (count === 0 || MOVES.test(name) || (await locate(page, {})).element === element)
      ) {
        await input.press(target, chord);
        count++;
      }
      return {
        mayDoNothing: MOVES.test(name) && name !== "Escape",
        async readBack(now) {
          const focused = await locate(now, {}).catch(() => target);
          const hasMoved = focused.element !== element && focused.control !== "the page";
          return {
            events: hasMoved ? [`The focus is now on ${focused.control}.`] : [],
            ...(count < times && { note: `Stopped after ${count}, since the focus moved.`, failed: true }),
          };
        },
      };
    },
  };
}

/** @type {Planner} */
export async function pick(page, { ref, selector, label, option }) {
  const target = await named(page, { ref, selector, label });
  const { frame, slot, origin, element, control, place } = target;
  const planned = await inPage(frame, "planPick", slot, String(option));
  const choice = `${JSON.stringify(planned.label ?? option)} in ${control}${place}`;
  return {
    origin,
    element,
    deed: `pick ${choice}`,
    ...finality(planned.consequence, target, `option ${choice}`),
    async perform(input) {
      await aimAt(page, target, false).catch(() => {});
      input.commit();
      await (planned.label === null
        ? pickFromPopup(input, target, String(option), planned.consequence)
        : inPage(frame, "pick", slot, String(option)));
      return {
        mayDoNothing: true,
        async readBack() {
          const isShown = await inPage(frame, "showsChoice", slot, planned.label ?? String(option)).catch(
            () => null,
          );
          return isShown === false ? { events: [`${control} does not show that as its choice.`] } : {};
        },
      };
    },
  };
}

/**
 * A list that the page draws itself has to be opened first, and a long one has to be searched.
 * @param {Input} input
 * @param {Target} list
 * @param {string} option
 * @param {Consequence} approved
 */
async function pickFromPopup(input, list, option, approved) {
  const find = () => inPage(list.frame, "find", { option }, "option");
  if (!(await inPage(list.frame, "isExpanded", list.slot))) {
    await input.click(list);
  }
  let hasSearched = false;
  for (const start = Date.now(); Date.now() < start + OPTIONS_MS; await sleep(50)) {
    const match = await find();
    if (match?.count === 1) {
      if (match.onClick && (!approved || !match.exact)) {
        throw new Error(
          `${match.control} may be a final action, so it has to be clicked, or picked by its whole name.`,
        );
      }
      return input.click({ ...match, frame: list.frame, slot: "option" });
    }
    const maySearch = !hasSearched && Date.now() > start + 500;
    const box = maySearch ? await inPage(list.frame, "find", {}, "search") : null;
    if (box?.isTypable && /^(searchbox|combobox)/.test(box.control)) {
      hasSearched = true;
      await fill(input, { ...box, frame: list.frame, slot: "search" }, option, "all");
    }
  }
  throw new Error(
    `${list.control} was opened, and shows no one option ${JSON.stringify(option)}. Take a snapshot.`,
  );
}

/**
 * For each step, whether it would type into a secret field. Null if that cannot be seen yet. It asks nobody.
 * @param {Call} call
 * @param {Args[]} steps
 */
export async function areSecret(call, steps) {
  const tab = call.space.tabs.at(-1);
  const url = tab && URL.parse((await chrome.tabs.get(tab.id)).url ?? "");
  const page = url && !(await obstacleTo(call, url)) ? await currentPage(call) : undefined;
  const answers = [];
  for (const { action, ref, selector, label } of steps) {
    answers.push(
      page && ["type", "press"].includes(action) ? await isSecret(page, { ref, selector, label }) : null,
    );
  }
  return answers;
}

/**
 * @param {Page} page
 * @param {{ref?: string, selector?: string, label?: string}} spec
 */
async function isSecret(page, spec) {
  const target = await locate(page, spec).catch(() => null);
  if (!target || target.secret || spec.ref) {
    return target?.secret ?? null;
  }
  if (spec.label || spec.selector) {
    return target.exact ? false : null;
  }
  // An earlier call of the same reply may move the focus.
  const open = page.frames.filter((frame) => frame.isOpen);
  const found = await Promise.all(open.map((frame) => inPage(frame, "hasSecretField").catch(() => true)));
  return found.includes(true) ? null : false;
}
