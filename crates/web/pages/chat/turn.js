// Folds a run's events, live or stored, into what is drawn. A changed item is always a new object.

/** @import { Args, Checkpoint, CheckRun, Prompt, Question, Receipt, RunEvent } from "../lib/types.js" */

/**
 * @typedef {{kind: "token" | "thinking", text: string, isOpen: boolean}} Speech
 * @typedef {{path: string, diff: string}} Edit
 * @typedef {{kind: "tool", id: string, name: string, args: Args, ok?: boolean, output: string, wallMs?: number, edit?: Edit}} Call
 * @typedef {{kind: "check", cmd: string, source: string, on: string, output: string, result?: CheckRun}} Check
 * @typedef {{kind: "note", icon: string, text?: string, id?: string, values?: Record<string, string | number>}} Note
 * @typedef {Speech | Call | Check | Note | {kind: "steer" | "told", text: string} | ({kind: "edit"} & Edit)} Item
 */

/**
 * @typedef {object} Turn
 * @property {number} index
 * @property {Prompt | null} prompt
 * @property {Item[]} items
 * @property {string[]} queued directions that the worker has yet to take
 * @property {Question | null} question
 * @property {Receipt | null} receipt
 * @property {Checkpoint | null} checkpoint
 * @property {number} [stored] how many events the journal had for it, if that is where it came from
 */

/** @param {number} index @returns {Turn} */
export function emptyTurn(index) {
  return { index, prompt: null, items: [], queued: [], question: null, receipt: null, checkpoint: null };
}

/** @param {Turn} last @param {RunEvent[]} events @returns {Turn} */
export function fold(last, events) {
  const turn = { ...last, items: [...last.items] };
  for (const event of events) apply(turn, event);
  return turn;
}

/** @param {Turn} turn @param {RunEvent} event */
function apply(turn, event) {
  const { items } = turn;
  /**
   * Changes the latest item that passes `test`.
   * @param {(item: Item) => unknown} test
   * @param {(item: Item) => object} change
   */
  const amend = (test, change) => {
    const at = items.findLastIndex(test);
    if (at >= 0) items[at] = { ...items[at], ...change(items[at]) };
    return at >= 0;
  };
  const isRunningCheck = (/** @type {Item} */ item) => item.kind === "check" && !item.result;
  const isRunningCall = (/** @type {Item} */ item) =>
    item.kind === "tool" && item.ok === undefined && "id" in event && item.id === event.id;

  switch (event.type) {
    case "start":
      Object.assign(turn, { prompt: event.prompt ?? turn.prompt, receipt: null });
      break;
    case "token":
    case "thinking": {
      const last = items.at(-1);
      if (last?.kind === event.type && last.isOpen)
        items[items.length - 1] = { ...last, text: last.text + event.text };
      else items.push({ kind: event.type, text: event.text, isOpen: !event.whole });
      break;
    }
    case "usage":
      turn.items = items.map((item) => ("isOpen" in item && item.isOpen ? { ...item, isOpen: false } : item));
      break;
    case "retry": {
      const values = { attempt: event.attempt, max: event.max, error: event.error };
      turn.items = items.filter((item) => !("isOpen" in item && item.isOpen));
      turn.items.push({ kind: "note", icon: "undo", id: "web-retry", values });
      break;
    }
    case "tool_start":
      items.push({ kind: "tool", id: event.id, name: event.name, args: event.args, output: "" });
      break;
    case "progress":
      amend(event.id === "check" ? isRunningCheck : isRunningCall, (item) => ({
        output: ("output" in item ? item.output : "") + event.text,
      }));
      break;
    case "tool": {
      const { id, name, args, ok, output, wall_ms: wallMs } = event;
      if (!amend(isRunningCall, () => ({ ok, output, wallMs })))
        items.push({ kind: "tool", id, name, args, ok, output, wallMs });
      break;
    }
    case "edit": {
      const edit = { path: event.path, diff: event.diff };
      const madeIt = (/** @type {Item} */ item) =>
        item.kind === "tool" &&
        item.ok &&
        !item.edit &&
        /edit|write/i.test(item.name) &&
        String(item.args.path ?? item.args.file_path).endsWith(edit.path.split("/").at(-1) ?? "");
      if (!amend(madeIt, () => ({ edit }))) items.push({ kind: "edit", ...edit });
      break;
    }
    case "gate":
      if (event.decision === "approved" || event.decision === "denied") {
        const id =
          event.decision === "approved" ? "web-approved" : event.outcome ? "web-declined" : "web-denied";
        items.push({
          kind: "note",
          icon: "shield",
          id,
          values: { target: event.target ?? event.name, reason: event.reason ?? "" },
        });
      }
      break;
    case "repro_start":
      items.push({ kind: "check", cmd: event.cmd, source: event.source, on: event.on, output: "" });
      break;
    case "repro":
      if (!amend(isRunningCheck, () => ({ result: event }))) {
        items.push({
          kind: "check",
          cmd: event.cmd,
          source: event.source,
          on: event.on,
          output: "",
          result: event,
        });
      }
      break;
    case "steer_queued":
      turn.queued = [...turn.queued, event.text];
      break;
    case "steer":
      turn.queued = turn.queued.slice(1);
      items.push({ kind: "steer", text: event.text });
      break;
    case "told":
      items.push({ kind: "told", text: event.text });
      break;
    case "notice":
      items.push({ kind: "note", icon: "info", text: event.text });
      break;
    case "summarised":
      items.push({ kind: "note", icon: "info", id: "web-summarised" });
      break;
    case "permission":
      turn.question = event;
      break;
    case "permission_closed":
      turn.question = null;
      break;
    case "receipt":
    case "done":
      Object.assign(turn, { receipt: event, queued: [], question: null });
      break;
  }
}
