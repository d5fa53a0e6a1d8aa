// Carries out a chore's steps with one set of tools. Each call names only what an earlier result has shown, and a
// snapshot is taken only when none has.
//
// A control is asked for as `{role, name, after}`, where each is a pattern and `after` is text that comes before it.
// `position` counts among those that fit. `{text}` is something that is known only by its words.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const MOST_LOOKS = 4;

export class Hands {
  calls = 0;
  characters = 0;
  questions = 0;
  /** The results that describe the present page, the latest first. */
  shown = [];
  transcript = [];

  constructor(tools, project) {
    Object.assign(this, { tools, project });
  }

  note(verb, args, result) {
    this.calls++;
    this.characters += result.length;
    this.transcript.push(`> ${verb} ${JSON.stringify(args)}\n${result}`);
    this.shown.unshift(result);
    return result;
  }

  async look(what, search) {
    for (let looks = 0; looks < MOST_LOOKS; looks++) {
      const found = this.shown.map(search).find(Boolean);
      if (found) {
        return found;
      }
      await sleep(looks * 1500);
      this.shown = [];
      await this.call("snapshot", {});
    }
    assert.fail(`the page never showed ${what}`);
  }

  find({ role = /./, name = /^/, after = /^/, position = 0 }) {
    return this.look(`${role} ${name}`, (result) => {
      const start = result.search(after);
      const controls = start < 0 ? [] : this.controlsIn(result.slice(start));
      return controls.filter((control) => role.test(control.role) && name.test(control.name))[position]?.ref;
    });
  }

  /** A chore is over once the tools have shown that it worked. */
  async sees(pattern) {
    this.shown.length = Math.min(this.shown.length, 1);
    await this.look(pattern, (result) => pattern.test(result));
  }

  downloaded() {
    const [, path] = this.downloadPattern.exec(this.transcript.join("\n"));
    return readFileSync(resolve(this.project, path), "utf8");
  }
}

/** The user says "always" to the site, and "once" to anything that asks for itself. */
export class CollieHands extends Hands {
  downloadPattern = /Downloaded \d+ bytes to (.*)/;

  async call(verb, args, mustAsk = false) {
    const asked = [];
    this.tools.onQuestion = ({ target }) => {
      const isOwn = target.includes(" (");
      asked.push(...(isOwn ? [target] : []));
      this.questions++;
      return isOwn ? "allow_once" : "allow_always";
    };
    const result = await this.tools.call(`browser_${verb}`, args);
    if (/^https?:\S+ /m.test(result) && !result.includes("Only changed lines")) {
      this.shown = [];
    }
    this.note(verb, args, result);
    this.transcript.push(...asked.map((target) => `? ${target}`));
    assert.doesNotMatch(result, /^(ERROR|DENIED)/);
    assert.ok(!mustAsk || asked.length === 1, `${verb} ${JSON.stringify(args)} did not ask for itself`);
  }

  controlsIn(text) {
    const found = text.matchAll(/\[(e\d+) (\w+)(?: "((?:[^"\\]|\\.)*)"| \(icon (.*?)\))?/g);
    const current = [...found].filter(({ index }) => !text.slice(0, index).endsWith("Gone: "));
    return current.map(([, ref, role, name, icon]) => ({ ref, role, name: name ?? icon ?? "" }));
  }

  async aim(control) {
    const { text } = control;
    return text
      ? this.look(text, (result) => result.includes(text) && { text })
      : { ref: await this.find(control) };
  }

  open(url) {
    return this.call("open", { url });
  }

  async click(control, { double, button, accept, isFinal } = {}) {
    const dialog = accept ? "accept" : undefined;
    await this.call("click", { ...(await this.aim(control)), double, button, dialog }, isFinal);
  }

  /** Each entry is a control and its text, its `{option}`, or true to tick it. */
  async fill(...entries) {
    const steps = [];
    for (const [control, value] of entries) {
      const step =
        value === true
          ? { action: "click" }
          : value.option
            ? { action: "pick", ...value }
            : { action: "type", text: value };
      steps.push({ ...step, ...(await this.aim(control)) });
    }
    const [{ action, ...only }] = steps;
    await (steps.length > 1 ? this.call("script", { steps }) : this.call(action, only));
  }

  async enter(control, text, { isFinal } = {}) {
    await this.call("type", { ...(await this.aim(control)), text, submit: true }, isFinal);
  }

  async append(control, _, text) {
    await this.call("type", { ...(await this.aim(control)), text, append: true });
  }

  press(key, { isFinal } = {}) {
    return this.call("press", { key }, isFinal);
  }

  async upload(control, path) {
    await this.call("upload", { ...(await this.aim(control)), path }, true);
  }

  async drag(from, to) {
    const start = await this.aim(from);
    await this.call("drag", { from: start.ref ?? start.text, to: await this.find(to) });
  }
}
