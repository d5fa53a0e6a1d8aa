// Runs a script in the page's own world, and gives its value as text.

import { messageOf } from "../shared/basics.js";
import { inTime } from "../shared/inject.js";
import { render, send } from "./debugger.js";

/** @import {Page} from "./page.js" */

/**
 * @param {Page} page
 * @param {string} expression
 */
export function evaluate(page, expression) {
  const value = page.isSynthetic ? evaluateInPage(page, expression) : evaluateByDebugger(page, expression);
  return value.catch((error) => `It threw: ${messageOf(error)}`);
}

/**
 * @param {Page} page
 * @param {string} expression
 */
async function evaluateByDebugger({ tab, url }, expression) {
  // The debugger speaks to whichever page is there by now, so the script checks that itself.
  const guard = `if (location.origin !== ${JSON.stringify(url.origin)}) throw new Error("the page changed");`;
  const { result, exceptionDetails } = await send(tab, "Runtime.evaluate", {
    expression: `${guard} undefined;\n${/^\s*\{.*\}\s*$/s.test(expression) ? `(${expression})` : expression}`,
    replMode: true,
    awaitPromise: true,
    timeout: 10_000,
  });
  if (exceptionDetails) {
    throw new Error(exceptionDetails.exception ? render(exceptionDetails.exception) : exceptionDetails.text);
  }
  if (!result.objectId || ["node", "error"].includes(result.subtype) || result.type === "function") {
    return render(result);
  }
  const functionDeclaration = "async function () { return JSON.stringify(await this); }";
  const json = await send(tab, "Runtime.callFunctionOn", {
    objectId: result.objectId,
    functionDeclaration,
    awaitPromise: true,
  });
  return render(json.result);
}

/**
 * @param {Page} page
 * @param {string} expression
 */
async function evaluateInPage({ top }, expression) {
  /** @param {string} source */
  const run = async (source) => {
    try {
      // biome-ignore lint/security/noGlobalEval: running the approved script is the whole job
      const value = await globalThis.eval(source);
      return typeof value === "object" ? JSON.stringify(value) : String(value);
    } catch (error) {
      return `It threw: ${error}`;
    }
  };
  const target = { tabId: top.tabId, documentIds: [top.documentId] };
  const [outcome] = await inTime(
    chrome.scripting.executeScript({ target, world: "MAIN", func: run, args: [expression] }),
  );
  return outcome?.result ?? "undefined";
}
