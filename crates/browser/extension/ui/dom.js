// Pages are built from elements and text, and never from markup, so a page's or a model's words stay words.

/** @import {Status} from "../worker/messages.js" */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) {
    throw new Error(`the page has no #${id}`);
  }
  return element;
}

/**
 * @param {Record<string, unknown>} message
 * @returns {Promise<Status>}
 */
export function tellWorker(message) {
  return chrome.runtime.sendMessage(message);
}

/** The web page that the user is looking at, if it is one. */
export async function frontPage() {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  const url = URL.parse(tab?.url ?? "");
  return tab?.id !== undefined && url?.protocol.startsWith("http")
    ? { id: tab.id, url, title: tab.title ?? "" }
    : null;
}
