// What the planners of actions share.

import { locate } from "./page.js";

/** @import {Consequence} from "../page/consequence.js" */
/** @import {Spec} from "../page/locate.js" */
/** @import {Args} from "./commands.js" */
/** @import {Done} from "./effects.js" */
/** @import {Input} from "./input.js" */
/** @import {Intent} from "./intent.js" */
/** @import {Page, Target} from "./page.js" */
/** @typedef {Intent & {perform: (input: Input) => Promise<Done | void>}} Plan */
/** @typedef {(page: Page, args: Args) => Promise<Plan>} Planner */

/**
 * @param {Page} page
 * @param {Spec} spec
 * @param {string} [slot]
 */
export function named(page, spec, slot) {
  if (
    !(spec.ref || spec.selector || spec.text || spec.label) &&
    (spec.x === undefined || spec.y === undefined)
  ) {
    throw new Error("say which element, best by its ref from a snapshot.");
  }
  return locate(page, spec, slot);
}

/**
 * "Always" covers whatever has the same `final`, so that has to tell this control from any other.
 * @param {Consequence} consequence
 * @param {Target} target
 * @param {string} [what] Where the control alone does not say it.
 */
export function finality(consequence, { control, place, element }, what) {
  const isNameless = !/["(]/.test(control) && control !== "the page";
  const final = what ?? `${control}${isNameless ? ` #${element.slice(0, 5)}` : ""}${place}`;
  return { final: consequence ? final : "", isDoubtful: consequence === "doubtful" };
}
