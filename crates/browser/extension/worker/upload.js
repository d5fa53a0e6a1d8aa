// Gives a page a file, through an upload field or a button that opens a file chooser.

import { giveFile } from "../page/give-file.js";
import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { send } from "./debugger.js";
import { locate } from "./page.js";

/** @import {Input} from "./input.js" */
/** @import {Page, Target} from "./page.js" */
/** @import {Planner} from "./plan.js" */

const CHOOSER_MS = 3000;

/** @type {Planner} */
export async function upload(page, { ref, selector, path, file }) {
  const waiting = ref || selector ? undefined : page.tab.chooser;
  const target = waiting ? undefined : await locate(page, { ref, selector: selector || "input[type=file]" });
  const isField = target && (await inPage(target.frame, "isUploadField", target.slot));
  const what = `upload ${path ?? file?.name}`;
  const by = target && !isField ? `, by a click on ${target.control}${target.place}` : "";
  return {
    origin: target?.origin ?? page.url.origin,
    element: target?.element ?? String(waiting?.node),
    deed: what + (by || ` to ${target?.control ?? "the file chooser that the page opened"}`),
    final: what + by,
    async perform(input) {
      if (!file) {
        throw new Error("an upload needs `file`, with its name, type and base64.");
      }
      if (target && isField) {
        input.commit();
        return inPage(target.frame, "attach", target.slot, file);
      }
      const chooser = target ? await openChooser(input, page, target) : waiting;
      if (!chooser) {
        return { readBack: async () => ({ note: "It was clicked, and asked for no file.", failed: true }) };
      }
      input.commit();
      page.tab.chooser = undefined;
      const { object } = await send(page.tab, "DOM.resolveNode", { backendNodeId: chooser.node });
      const call = {
        objectId: object.objectId,
        functionDeclaration: String(giveFile),
        arguments: [{ value: file }],
      };
      await send(page.tab, "Runtime.callFunctionOn", call);
    },
  };
}

/**
 * @param {Input} input
 * @param {Page} page
 * @param {Target} button
 */
async function openChooser(input, { tab, isSynthetic }, button) {
  if (isSynthetic) {
    throw new Error(
      "a file chooser needs Chrome's debugger, and the user chose synthetic input for this site.",
    );
  }
  const earlier = tab.chooser;
  await input.click(button);
  for (const deadline = Date.now() + CHOOSER_MS; tab.chooser === earlier && Date.now() < deadline; ) {
    await sleep(20);
  }
  return tab.chooser === earlier ? undefined : tab.chooser;
}
