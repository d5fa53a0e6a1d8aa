// A chore's steps with Playwright MCP. A call that fails on a stale ref is not counted against it.

import { resolve } from "node:path";
import { Hands } from "../chores/hands.mjs";

export class PeerHands extends Hands {
  downloadPattern = /Downloaded file .* to "(.*)"/;
  #address = "";

  async call(verb, args) {
    const result = await this.tools.does(verb, args);
    const address = /Page URL: ([^#\n]*)/.exec(result)?.[1] ?? this.#address;
    this.shown = address === this.#address ? this.shown : [];
    this.#address = address;
    this.note(verb, args, result);
  }

  async #on(verb, argumentsOf) {
    await this.call(verb, await argumentsOf()).catch(async () => {
      this.shown = [];
      await this.call(verb, await argumentsOf());
    });
  }

  controlsIn(text) {
    const found = text.matchAll(/- '?(\w+)(?: "((?:[^"\\]|\\.)*)")?[^\n]*?\[ref=(\w+)\]([^\n]*)/g);
    return [...found].map(([, role, name, ref, rest]) => ({
      ref,
      role,
      name: name ?? /: (.*)/.exec(rest)?.[1] ?? "",
    }));
  }

  aim(control) {
    return this.find(control.text ? { name: { test: (name) => name.startsWith(control.text) } } : control);
  }

  open(url) {
    return this.call("navigate", { url });
  }

  async click(control, { double, button, accept } = {}) {
    await this.#on("click", async () => ({ target: await this.aim(control), doubleClick: double, button }));
    if (accept) {
      await this.call("handle_dialog", { accept: true });
    }
  }

  fill(...entries) {
    return this.#on("fill_form", async () => {
      const fields = [];
      for (const [control, value] of entries) {
        const type = value === true ? "checkbox" : value.option ? "combobox" : "textbox";
        fields.push({
          name: "field",
          type,
          value: String(value.option ?? value),
          target: await this.aim(control),
        });
      }
      return { fields };
    });
  }

  enter(control, text) {
    return this.#on("type", async () => ({ target: await this.aim(control), text, submit: true }));
  }

  /** It cannot append, so it is given the whole text. */
  append(control, before, text) {
    return this.fill([control, before + text]);
  }

  press(key) {
    return this.call("press_key", { key });
  }

  async upload(control, path) {
    await this.click(control);
    await this.call("file_upload", { paths: [resolve(this.project, path)] });
  }

  drag(from, to) {
    return this.#on("drag", async () => ({
      startTarget: await this.aim(from),
      endTarget: await this.aim(to),
    }));
  }
}
