// One tab that Collie holds.

import { inPage } from "../shared/inject.js";
import { Traffic } from "./traffic.js";
import { View } from "./view.js";

/** @import {State} from "../page/pill.js" */
/** @typedef {{kind: string, message: string, answer: string, late: boolean}} Dialog */

export class HeldTab {
  /** @type {State} */
  state = "Ready";
  isAttached = false;
  /** @type {Promise<unknown> | undefined} Set for a tab that the debugger is being put on as it opens. */
  attaching;
  isReleased = false;
  /** Whether an action is under way. A dialog that opens at any other time is late. */
  isActing = false;
  /** @type {{origin: string, text?: string} | undefined} Leave to answer one dialog with OK. */
  mayAccept;
  /** @type {Dialog[]} Those not reported yet. */
  dialogs = [];
  /** @type {string[]} */
  console = [];
  /** @type {unknown} What the page is dragging, while it is. */
  dragged;
  /** @type {string[]} What the page has thrown, and the addresses that it has begun to download, until reported. */
  errors = [];
  /** @type {string[]} */
  downloads = [];
  /** @type {{node: number, isNew: boolean} | undefined} The field for which the page has opened a file chooser. */
  chooser;
  view = new View();
  /** @type {{kind: string, from: number, until: number}[]} */
  #sent = [];

  /**
   * @param {number} id
   * @param {boolean} isUsers The user handed it over, so it is never closed.
   */
  constructor(id, isUsers) {
    this.id = id;
    this.isUsers = isUsers;
    this.traffic = new Traffic(id);
  }

  /** @param {string} documentId */
  async watch(documentId) {
    await inPage({ tabId: this.id, documentId }, "hold").catch(() => {});
  }

  /** @param {State} state */
  async show(state) {
    this.state = this.state === "Paused" ? "Paused" : state;
    await this.drawPill();
  }

  async drawPill() {
    const top = await chrome.webNavigation.getFrame({ tabId: this.id, frameId: 0 }).catch(() => null);
    if (top && !this.isReleased) {
      await inPage({ tabId: this.id, documentId: top.documentId }, "show", this.state).catch(() => {});
    }
  }

  /**
   * The page cannot tell the debugger's input from a person's, so each piece is noted as it is sent.
   * @param {string} kind
   * @param {() => Promise<unknown>} send
   */
  async sendInput(kind, send) {
    const entry = { kind, from: Date.now() - 2, until: Number.POSITIVE_INFINITY };
    this.#sent = [...this.#sent.slice(-200), entry];
    try {
      await send();
    } finally {
      entry.until = Date.now() + 50;
    }
  }

  /**
   * Whether input that the page saw was Collie's. Each piece that was sent accounts for one.
   * @param {string} kind
   * @param {number} at
   */
  sentInput(kind, at) {
    const index = this.#sent.findIndex(
      (entry) => entry.kind === kind && entry.from <= at && at <= entry.until,
    );
    return index >= 0 && this.#sent.splice(index, 1).length > 0;
  }

  async letGo() {
    this.isReleased = true;
    this.traffic.stop();
    const frames = await chrome.webNavigation.getAllFrames({ tabId: this.id }).catch(() => null);
    for (const { documentId } of frames ?? []) {
      inPage({ tabId: this.id, documentId }, "letGo").catch(() => {});
    }
  }
}
