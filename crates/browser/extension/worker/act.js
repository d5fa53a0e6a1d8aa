// Actions on a page. Each is planned first, which touches nothing and says what it would do. That is what
// the user approves, and it is planned again and compared just before it is done.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { evaluate } from "./evaluate.js";
import { parseKey } from "./keys.js";
import { masked } from "./mask.js";
import { aimAt, locate } from "./page.js";

/** @import {Spec} from "../page/locate.js" */
/** @import {Args} from "./commands.js" */
/** @import {Input} from "./input.js" */
/** @import {Page, Target} from "./page.js" */
/**
 * @typedef {object} Plan
 * @property {string} origin The site of the frame that is acted on.
 * @property {string} [element] Which element it is, where there is one.
 * @property {string} deed Such as `click button "Save"`.
 * @property {string} final What makes it more than an ordinary action, if anything does.
 * @property {(input: Input) => Promise<string | void>} perform May give a value for the model.
 */

const CONSEQUENTIAL =
  /\b(pay|buy|purchase|order|check ?out|donate|subscribe|transfer|withdraw|send|reply|post|publish|share|merge|deploy|delete|remove|erase|destroy|revoke|grant|allow|authori[sz]e|approve|confirm|invite)\b|支付|付款|[购購][买買]|[发發][送布佈]|[删刪]除|授[权權]|[确確][认認]/i;

/** @param {string[]} controls */
function consequential(...controls) {
  return (
    controls.find((control) => CONSEQUENTIAL.test(control) && !/^(textbox|searchbox)/.test(control)) ?? ""
  );
}

/**
 * @param {Page} page
 * @param {Spec} spec
 * @param {string} [slot]
 */
function named(page, spec, slot) {
  if (
    !(spec.ref || spec.selector || spec.text || spec.label) &&
    (spec.x === undefined || spec.y === undefined)
  ) {
    throw new Error("say which element, best by its ref from a snapshot.");
  }
  return locate(page, spec, slot);
}

/**
 * A ref, a selector or an element's words, from one string.
 * @param {string | Spec} given
 * @returns {Spec}
 */
function specFrom(given) {
  if (typeof given !== "string") {
    return given ?? {};
  }
  return /^e\d+$/.test(given) ? { ref: given } : /^[#.[]/.test(given) ? { selector: given } : { text: given };
}

/** @type {Record<string, (page: Page, args: Args) => Promise<Plan>>} */
export const ACTIONS = {
  async click(page, { ref, selector, text, x, y }) {
    const target = await named(page, { ref, selector, text, x, y });
    const { origin, element, control, href } = target;
    const deed = `click ${control}${href && `, which leads to ${href.slice(0, 200)}`}`;
    return { origin, element, deed, final: consequential(control), perform: (input) => input.click(target) };
  },

  async hover(page, { ref, selector, text, x, y }) {
    const target = await named(page, { ref, selector, text, x, y });
    const deed = `hover over ${target.control}`;
    return { origin: target.origin, deed, final: "", perform: (input) => input.hover(target) };
  },

  async type(page, { ref, selector, label, text, submit }) {
    const target = await locate(page, { ref, selector, label });
    const { origin, element, control, secret, submits } = target;
    const typed = String(text ?? "");
    if (secret) {
      page.mask.add([typed]);
    }
    return {
      origin,
      element,
      deed: `type ${secret ? "a secret" : JSON.stringify(typed)} into ${control}${submit ? ", and press Enter" : ""}`,
      final: submit ? consequential(submits) : "",
      async perform(input) {
        await aimAt(page, target, false).catch(() => {});
        input.commit();
        if (await inPage(target.frame, "focus", target.slot, typed)) {
          await input.insert(target, typed);
        }
        if (submit) {
          await input.press(target, parseKey("Enter"));
        }
      },
    };
  },

  async press(page, { key, modifiers, repeat = 1 }) {
    const chord = parseKey(String(key), modifiers);
    const target = await locate(page, {});
    const name = [...chord.modifiers, chord.key.code.replace(/^(Key|Digit)/, "") || chord.key.key].join("+");
    const times = Math.min(Math.max(1, repeat), 100);
    const activates = ["Enter", " "].includes(chord.key.key);
    // A paste would bring in whatever the user last copied.
    const pastes = /(Control|Meta)\+(.*\+)?V$|Shift\+Insert$/.test(name);
    return {
      origin: target.origin,
      element: target.element,
      deed: `press ${name}${times > 1 ? ` ${times} times` : ""} in ${target.control}`,
      final: pastes
        ? "paste from the clipboard"
        : activates
          ? consequential(target.control, target.submits)
          : "",
      async perform(input) {
        for (let count = 0; count < times; count++) {
          // The first press may have led somewhere that was not approved.
          if (count > 0 && activates && (await locate(page, {})).control !== target.control) {
            return `Stopped after ${count}, since the focus moved.`;
          }
          await input.press(target, chord);
        }
      },
    };
  },

  async pick(page, { ref, selector, label, option }) {
    const target = await named(page, { ref, selector, label });
    const inList = await inPage(target.frame, "optionLabel", target.slot, String(option));
    const choice = JSON.stringify(inList ?? option);
    // Anything but a list is clicked to see whether it opens one.
    const clicked = /^(select|combobox)/.test(target.control) ? "" : target.control;
    return {
      origin: target.origin,
      element: target.element,
      deed: `pick ${choice} in ${target.control}`,
      final: consequential(`option ${choice}`, clicked),
      async perform(input) {
        await aimAt(page, target, false).catch(() => {});
        input.commit();
        await (inList === null
          ? pickFromPopup(input, target, String(option))
          : inPage(target.frame, "pick", target.slot, String(option)));
      },
    };
  },

  async drag(page, { from, to, steps = 8 }) {
    const source = await named(page, specFrom(from), "from");
    const target = await named(page, specFrom(to), "to");
    if (source.frame !== target.frame) {
      throw new Error("a drag must begin and end in one frame.");
    }
    return {
      origin: source.origin,
      element: `${source.element} ${target.element}`,
      deed: `drag ${source.control} to ${target.control}`,
      // Letting go where it began is a click.
      final: consequential(target.control),
      perform: (input) => input.drag(source, target, Math.min(Math.max(2, steps), 100)),
    };
  },

  async upload(page, { ref, selector, path, file }) {
    const target = await locate(page, { ref, selector: selector || "input[type=file]" });
    return {
      origin: target.origin,
      element: target.element,
      deed: `upload ${path ?? file?.name} to ${target.control}`,
      final: `upload ${path ?? file?.name}`,
      async perform(input) {
        if (!file) {
          throw new Error("an upload needs `file`, with its name, type and base64.");
        }
        input.commit();
        await inPage(target.frame, "attach", target.slot, file);
      },
    };
  },

  async eval(page, { expr }) {
    return {
      origin: page.url.origin,
      deed: `run this in the page:\n${expr}`,
      final: "run scripts",
      async perform(input) {
        input.commit();
        return masked(page, () => evaluate(page, String(expr)));
      },
    };
  },
};

/**
 * A list that the page draws itself has to be opened first.
 * @param {Input} input
 * @param {Target} list
 * @param {string} option
 */
async function pickFromPopup(input, list, option) {
  await input.click(list);
  for (let tries = 0; tries < 20; tries++) {
    const match = await inPage(list.frame, "find", { text: option }, "option");
    if (match?.count === 1 && /^(option|menuitem|radio|treeitem)/.test(match.control)) {
      if (!match.exact && consequential(match.control)) {
        throw new Error(`${match.control} is a final action, so it is picked only by its whole name.`);
      }
      return input.click({ ...match, frame: list.frame, slot: "option" });
    }
    await sleep(50);
  }
  throw new Error(
    `${list.control} was opened, and shows no one option ${JSON.stringify(option)}. Take a snapshot.`,
  );
}
