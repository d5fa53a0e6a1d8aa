// The requests that a held tab has in flight, which say whether it is still loading.

/** @type {`${chrome.webRequest.ResourceType}`[]} */
const AWAITED = ["main_frame", "sub_frame", "xmlhttprequest", "script", "stylesheet"];

export class Traffic {
  /** @type {Map<string, {isPage: boolean, began: number}>} */
  #pending = new Map();
  /** How the last load of the page itself went wrong, if it did. */
  trouble = "";

  /** @param {number} tabId */
  constructor(tabId) {
    const filter = { tabId, urls: ["<all_urls>"], types: AWAITED };
    chrome.webRequest.onBeforeRequest.addListener(this.#began, filter);
    chrome.webRequest.onCompleted.addListener(this.#ended, filter);
    chrome.webRequest.onErrorOccurred.addListener(this.#ended, filter);
  }

  stop() {
    chrome.webRequest.onBeforeRequest.removeListener(this.#began);
    chrome.webRequest.onCompleted.removeListener(this.#ended);
    chrome.webRequest.onErrorOccurred.removeListener(this.#ended);
  }

  /**
   * @param {{requestId: string, type: string}} request
   * @returns {undefined}
   */
  #began = ({ requestId, type }) => {
    this.#pending.set(requestId, { isPage: type === "main_frame", began: Date.now() });
  };

  /** @param {{requestId: string, type: string, statusCode?: number, error?: string}} request */
  #ended = ({ requestId, type, statusCode = 0, error }) => {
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
    return [...this.#pending.values()].some(({ isPage, began }) => began >= (isPage ? since : oldest));
  }
}
