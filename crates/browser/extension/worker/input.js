// Mouse and keyboard, through the debugger or as DOM events, whichever the user chose for the site.

import { sleep } from "../shared/basics.js";
import { inPage } from "../shared/inject.js";
import { send } from "./debugger.js";
import { bitsOf } from "./keys.js";
import { aimAt } from "./page.js";

/** @import {Point} from "../page/locate.js" */
/** @import {Key} from "./keys.js" */
/** @import {Page, Target} from "./page.js" */
/** @import {Space} from "./spaces.js" */
/** @typedef {{button: string, count: number, modifiers: string[]}} Manner */

/** @type {Manner} */
const PLAIN = { button: "left", count: 1, modifiers: [] };
/** @type {Record<string, number>} */
const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
/** Long enough for a menu or a dialog to fade away from over the target. */
const UNCOVERING_MS = 1500;

export class Input {
  /**
   * @param {Space} space
   * @param {Page} page
   * @param {() => void} onCommit Called just before the input that does the deed.
   */
  constructor(space, page, onCommit) {
    this.space = space;
    this.page = page;
    this.onCommit = onCommit;
  }

  commit() {
    this.space.check();
    this.onCommit();
  }

  /**
   * @param {string} type
   * @param {Point} point
   * @param {boolean} [isDown]
   * @param {Manner} [manner]
   */
  async #mouse(type, point, isDown = false, { button, count, modifiers } = PLAIN) {
    const { tab } = this.page;
    const isMove = type === "mouseMoved";
    const event = {
      type,
      ...point,
      button: isMove && !isDown ? "none" : button,
      buttons: isDown ? BUTTON_BITS[button] : 0,
      clickCount: isMove ? 0 : count,
      modifiers: bitsOf(modifiers),
    };
    const dispatch = () => send(tab, "Input.dispatchMouseEvent", event);
    this.space.check();
    await (type === "mousePressed" ? tab.sendInput("pointerdown", dispatch) : dispatch());
  }

  /**
   * @param {Target} target
   * @param {boolean} toClick
   */
  async #aimOnceClear(target, toClick) {
    for (const deadline = Date.now() + UNCOVERING_MS; ; await sleep(100)) {
      try {
        return await aimAt(this.page, target, toClick);
      } catch (error) {
        if (Date.now() > deadline) {
          throw error;
        }
      }
    }
  }

  /**
   * The page may shift as the pointer comes, and Chrome routes input by the last picture that it drew. So
   * this goes on until the pointer is seen to be on the target.
   * @param {Target} target
   * @param {boolean} toClick
   */
  async #moveOnto(target, toClick) {
    let point = await this.#aimOnceClear(target, toClick);
    for (let tries = 0; tries < 20; tries++) {
      await this.#mouse("mouseMoved", point);
      const now = await this.#aimOnceClear(target, toClick);
      if (
        Math.hypot(now.x - point.x, now.y - point.y) < 2 &&
        (await inPage(target.frame, "isHovered", target.slot))
      ) {
        return point;
      }
      point = now;
      await sleep(20 * tries);
    }
    throw new Error(`the pointer would not rest on ${target.control}, so nothing was done.`);
  }

  /** @param {Target} target */
  async hover(target) {
    this.commit();
    if (this.page.isSynthetic) {
      await aimAt(this.page, target, false);
      await inPage(target.frame, "fakeHover", target.slot);
    } else {
      await this.#moveOnto(target, false);
    }
  }

  /**
   * @param {Target} target
   * @param {Manner} [manner]
   */
  async click(target, manner = PLAIN) {
    if (this.page.isSynthetic) {
      await this.#aimOnceClear(target, true);
      this.commit();
      return inPage(target.frame, "fakeClick", target.slot, manner);
    }
    const point = await this.#moveOnto(target, true);
    this.commit();
    for (let count = 1; count <= manner.count; count++) {
      await this.#mouse("mousePressed", point, true, { ...manner, count });
      await this.#unlessClosed(this.#mouse("mouseReleased", point, false, { ...manner, count }));
    }
  }

  /**
   * @param {Target} from
   * @param {Target} to
   * @param {number} steps
   */
  async drag(from, to, steps) {
    const { tab, isSynthetic } = this.page;
    await aimAt(this.page, to, false);
    const start = await (isSynthetic ? aimAt(this.page, from, false) : this.#moveOnto(from, false));
    this.commit();
    if (isSynthetic) {
      return inPage(from.frame, "fakeDrag", from.slot, to.slot);
    }
    tab.dragged = undefined;
    // Otherwise the system takes over the drag, and waits for a real mouse.
    await send(tab, "Input.setInterceptDrags", { enabled: true });
    try {
      const end = await aimAt(this.page, to, false);
      await this.#mouse("mousePressed", start, true);
      for (let step = 1; step <= steps; step++) {
        const part = step / steps;
        await this.#mouse(
          "mouseMoved",
          { x: start.x + (end.x - start.x) * part, y: start.y + (end.y - start.y) * part },
          true,
        );
      }
      for (const type of tab.dragged ? ["dragEnter", "dragOver", "drop"] : []) {
        await send(tab, "Input.dispatchDragEvent", { type, ...end, data: tab.dragged });
      }
      await this.#mouse("mouseReleased", end);
    } finally {
      await send(tab, "Input.setInterceptDrags", { enabled: false }).catch(() => {});
    }
  }

  /**
   * @param {Target} target It has the focus.
   * @param {string} text
   */
  async insert(target, text) {
    this.commit();
    const { tab, isSynthetic } = this.page;
    await (isSynthetic || !text
      ? inPage(target.frame, "fakeText", text)
      : send(tab, "Input.insertText", { text }));
  }

  /**
   * @param {Target} target It has the focus.
   * @param {{key: Key, modifiers: string[]}} chord
   */
  async press(target, { key, modifiers }) {
    this.commit();
    const { tab, isSynthetic } = this.page;
    if (isSynthetic) {
      return inPage(target.frame, "fakeKey", key, modifiers);
    }
    const event = {
      key: key.key,
      code: key.code,
      windowsVirtualKeyCode: key.keyCode,
      modifiers: bitsOf(modifiers),
    };
    const down = { ...event, type: key.text ? "keyDown" : "rawKeyDown", text: key.text };
    await this.#unlessClosed(tab.sendInput("keydown", () => send(tab, "Input.dispatchKeyEvent", down)));
    await this.#unlessClosed(send(tab, "Input.dispatchKeyEvent", { ...event, type: "keyUp" }));
  }

  /**
   * Input that closes its own tab gets no answer, and has worked.
   * @param {Promise<unknown>} sending
   */
  async #unlessClosed(sending) {
    try {
      await sending;
    } catch (error) {
      this.space.check();
      if (this.page.tab.isAttached && (await chrome.tabs.get(this.page.tab.id).catch(() => null))) {
        throw error;
      }
    }
  }
}
