// Calls a function of page/index.js in one document. Naming the document, and not the tab, means that a
// call can never land on a page that replaced the one that was checked.

/** @typedef {typeof import("../page/index.js")} PageApi */
/** @typedef {{tabId: number, documentId: string}} DocumentRef */

const PATIENCE_MS = 15_000;

/**
 * @template {keyof PageApi} Name
 * @param {DocumentRef} where
 * @param {Name} name
 * @param {Parameters<PageApi[Name]>} args
 * @returns {Promise<Awaited<ReturnType<PageApi[Name]>>>}
 */
export async function inPage({ tabId, documentId }, name, ...args) {
  const injection = chrome.scripting.executeScript({
    target: { tabId, documentIds: [documentId] },
    injectImmediately: true,
    func: dispatch,
    args: [chrome.runtime.getURL("page/index.js"), name, JSON.stringify(args)],
  });
  const [outcome] = await inTime(injection.catch(() => []));
  if (!outcome?.result) {
    throw new Error("the page changed, or will not let Collie in. Take a new snapshot.");
  }
  const { value, error } = JSON.parse(outcome.result);
  if (error) {
    throw new Error(error);
  }
  return value;
}

/**
 * Runs in the page, so it can use nothing from this file.
 * @param {string} module
 * @param {string} name
 * @param {string} args
 */
async function dispatch(module, name, args) {
  const api = await import(module);
  try {
    return JSON.stringify({ value: await api[name](...JSON.parse(args)) });
  } catch (error) {
    return JSON.stringify({ error: error instanceof Error ? error.message : String(error) });
  }
}

/**
 * @template T
 * @param {Promise<T>} work
 * @returns {Promise<T>}
 */
export function inTime(work) {
  return new Promise((resolve, reject) => {
    const complaint = "the page does not answer. It is busy, or shows a dialog that only the user can close.";
    const timer = setTimeout(() => reject(new Error(complaint)), PATIENCE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
