// A held tab's requests: those in flight say whether it is still loading, and the rest say how it went.

/**
 * `answer` is a status such as "404" or an error such as "net::ERR_FAILED", and is empty until there is one.
 * @typedef {{method: string, url: string, type: string, initiator?: string, began: number, answer: string, told?: string}} Request
 */

const AWAITED = ["main_frame", "sub_frame", "xmlhttprequest", "script", "stylesheet"];
const MOST_KEPT = 300;

export class Traffic {
  /** @type {Map<string, Request>} */
  #pending = new Map();
  /** @type {Request[]} The latest, oldest first. */
  log = [];
  /** How the last load of the page itself went wrong, if it did. */
  trouble = "";

  /** @param {number} tabId */
  constructor(tabId) {
    const filter = { tabId, urls: ["*://*/*", "ws://*/*", "wss://*/*"] };
    chrome.webRequest.onBeforeRequest.addListener(this.#began, filter);
    chrome.webRequest.onBeforeRedirect.addListener(this.#redirected, filter);
    chrome.webRequest.onCompleted.addListener(this.#ended, filter);
    chrome.webRequest.onErrorOccurred.addListener(this.#ended, filter);
  }

  stop() {
    chrome.webRequest.onBeforeRequest.removeListener(this.#began);
    chrome.webRequest.onBeforeRedirect.removeListener(this.#redirected);
    chrome.webRequest.onCompleted.removeListener(this.#ended);
    chrome.webRequest.onErrorOccurred.removeListener(this.#ended);
  }

  /**
   * @param {{requestId: string, method: string, url: string, type: string, initiator?: string}} details
   * @returns {undefined}
   */
  #began = ({ requestId, method, url, type, initiator }) => {
    const request = { method, url, type, initiator, began: Date.now(), answer: "" };
    this.#pending.set(requestId, request);
    this.log = [...this.log.slice(1 - MOST_KEPT), request];
  };

  /** @param {{requestId: string, statusCode: number}} details */
  #redirected = ({ requestId, statusCode }) => {
    Object.assign(this.#pending.get(requestId) ?? {}, { answer: String(statusCode) });
  };

  /** @param {{requestId: string, type: string, statusCode?: number, error?: string}} details */
  #ended = ({ requestId, type, statusCode = 0, error }) => {
    Object.assign(this.#pending.get(requestId) ?? {}, { answer: error ?? String(statusCode) });
    this.#pending.delete(requestId);
    if (type === "main_frame") {
      this.trouble = error ?? (statusCode >= 400 ? `HTTP ${statusCode}` : "");
    }
  };

  /**
   * A request that has been open for long is a stream or a long poll, and is not waited for.
   * @param {number} since
   * @param {number} patience
   */
  isBusy(since, patience) {
    const oldest = Math.max(since, Date.now() - patience);
    return [...this.#pending.values()].some(
      ({ type, began }) => AWAITED.includes(type) && began >= (type === "main_frame" ? since : oldest),
    );
  }

  /** Those that are new, or have been answered, since the last call. */
  takeUntold() {
    const untold = this.log.filter((request) => request.told !== request.answer);
    for (const request of untold) {
      request.told = request.answer;
    }
    return untold;
  }
}

/**
 * Whether it sent something, or failed in a way that the page would feel. A page's own status is reported apart.
 * @param {Request} request
 */
export function isWorthTelling({ method, type, answer }) {
  const sends = !["GET", "HEAD", "OPTIONS"].includes(method);
  const hasFailed = /^([45]|net::(?!ERR_ABORTED))/.test(answer) && method === "GET" && type !== "main_frame";
  return AWAITED.includes(type) && (sends || hasFailed);
}

/**
 * Such as `POST /save: 500`.
 * @param {Request} request
 * @param {URL} page
 * @param {boolean} [withQuery]
 */
export function describeRequest({ method, url: address, answer }, page, withQuery = false) {
  const { origin, pathname, search } = new URL(address);
  const where = `${origin === page.origin ? "" : origin}${pathname}${withQuery ? search : ""}`;
  return `${method} ${where.slice(0, 300)}: ${answer || "no answer yet"}`;
}
