// Actions on a page. Each is planned first, which touches nothing and says what it would do. That is what
// the user approves, and it is planned again and compared just before it is done.

import { evaluate } from "./evaluate.js";
import { parseModifiers } from "./keys.js";
import { masked } from "./mask.js";
import { finality, named } from "./plan.js";
import { pick, press, type } from "./typing.js";
import { upload } from "./upload.js";

/** @import {Spec} from "../page/locate.js" */
/** @import {Planner} from "./plan.js" */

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

/** @type {Record<string, Planner>} */
export const ACTIONS = {
  type,
  press,
  pick,
  upload,

  async click(page, { ref, selector, text, x, y, double, button = "left", modifiers = [] }) {
    const target = await named(page, { ref, selector, text, x, y });
    const { origin, element, control, place, href, onClick } = target;
    const manner = { button, count: double ? 2 : 1, modifiers: parseModifiers(modifiers) };
    const verb = [...manner.modifiers, button !== "left" && button, double && "double", "click"];
    // The right button only opens a menu.
    const weight = finality(button === "right" ? "" : onClick, target);
    const where = weight.final && place;
    return {
      origin,
      element,
      deed: `${verb.filter(Boolean).join("-")} ${control}${where}${href && `, which leads to ${href.slice(0, 200)}`}`,
      ...weight,
      perform: (input) => input.click(target, manner),
    };
  },

  async hover(page, { ref, selector, text, x, y }) {
    const target = await named(page, { ref, selector, text, x, y });
    const deed = `hover over ${target.control}`;
    return { origin: target.origin, deed, final: "", perform: (input) => input.hover(target) };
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
      ...finality(target.onDrop || (source.element === target.element ? target.onClick : ""), target),
      perform: (input) => input.drag(source, target, Math.min(Math.max(2, steps), 100)),
    };
  },

  async eval(page, { expr }) {
    return {
      origin: page.url.origin,
      deed: `run this in the page:\n${expr}`,
      final: "run scripts",
      async perform(input) {
        input.commit();
        return { value: await masked(page, () => evaluate(page, String(expr))) };
      },
    };
  },
};
