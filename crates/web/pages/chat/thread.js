// One open thread: its stored turns, and the run that is adding another.

import { get, messageOf, Refusal, url } from "../lib/api.js";
import { follow } from "../lib/follow.js";
import { Store } from "../lib/store.js";
import { handBack, setSteeredRun, steeredRun } from "./draft.js";
import { emptyTurn, fold } from "./turn.js";

/** @import { Checkpoint, Prompt, RunEvent, RunSummary, ThreadInfo } from "../lib/types.js" */
/** @import { Turn } from "./turn.js" */

/**
 * @typedef {{index: number, prompt: Prompt | null, events: RunEvent[], checkpoint: Checkpoint | null}} StoredTurn
 * @typedef {{thread: ThreadInfo, turns: StoredTurn[], total: number, live: RunSummary | null, under_review: boolean}} Answer
 * @typedef {{info?: ThreadInfo, turns: Turn[], live: RunSummary | null, isUnderReview: boolean, error?: string}} Shown
 */

/** The run that this page has just started. It is replayed even if it is already over, for its check's output. */
export const justStarted = new Store(/** @type {RunSummary | null} */ (null));

export class Thread {
  shown = new Store(/** @type {Shown} */ ({ turns: [], live: null, isUnderReview: false }));
  #closed = new AbortController();
  /** Loads go one at a time, so that an older answer never replaces a newer. */
  #queue = Promise.resolve();

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  close() {
    this.#closed.abort();
  }

  refresh() {
    return this.#inTurn(async () => {
      if (this.shown.value.live) return;
      const started = justStarted.value?.session === this.id ? justStarted.value.run : "";
      if (started) justStarted.set(null);
      const wanted = started || steeredRun(this.id);
      /** @type {Answer} */
      const answer = await get(url`/api/threads/${this.id}?run=${wanted}`, this.#closed.signal);
      const { turns } = this.shown.value;
      const first = answer.turns[0]?.index ?? 0;
      const earlier = turns.some((turn) => turn.index === first - 1)
        ? turns.filter((turn) => turn.index < first)
        : [];
      const latest = answer.turns.map((stored) =>
        reconcile(
          stored,
          turns.find((turn) => turn.index === stored.index),
        ),
      );
      this.shown.set({
        info: answer.thread,
        turns: [...earlier, ...latest],
        live: answer.live,
        isUnderReview: answer.under_review,
      });
      if (answer.live) this.#follow(answer.live, answer.total);
    });
  }

  loadEarlier() {
    return this.#inTurn(async () => {
      const before = this.shown.value.turns[0]?.index;
      if (!before) return;
      /** @type {Answer} */
      const answer = await get(url`/api/threads/${this.id}?before=${before}`, this.#closed.signal);
      this.#change({
        turns: [...answer.turns.map((stored) => reconcile(stored)), ...this.shown.value.turns],
      });
    });
  }

  /** @param {RunSummary} run @param {number} total */
  async #follow(run, total) {
    if (!run.review) this.#change({ turns: [...this.shown.value.turns, emptyTurn(total)] });
    const onEvents = (/** @type {RunEvent[]} */ events) => {
      const { turns } = this.shown.value;
      this.#change({
        turns: turns.with(-1, { ...fold(turns[turns.length - 1], events), stored: undefined }),
      });
      const last = events.at(-1);
      if (last?.type !== "done" || steeredRun(this.id) !== run.run) return;
      setSteeredRun(this.id, "");
      handBack(this.id, last.unsent);
    };
    await follow(run.run, onEvents, this.#closed.signal);
    if (this.#closed.signal.aborted) return;
    this.#change({ live: null });
    await this.refresh();
  }

  /** @param {Partial<Shown>} change */
  #change(change) {
    this.shown.set({ ...this.shown.value, ...change });
  }

  /** @param {() => Promise<void>} load */
  #inTurn(load) {
    this.#queue = this.#queue.then(load).catch((error) => {
      // The shell reports a lost connection, and this is tried again when it is back.
      if (!(error instanceof Refusal && error.status === 0)) this.#change({ error: messageOf(error) });
    });
    return this.#queue;
  }
}

/**
 * Keeps the turn that is on screen if it is the same one. One that was watched has more than the journal keeps.
 * @param {StoredTurn} stored
 * @param {Turn} [shown]
 * @returns {Turn}
 */
function reconcile({ index, prompt, events, checkpoint }, shown) {
  const last = events.at(-1);
  const isSame =
    last?.type === "receipt"
      ? shown?.receipt?.wall_ms === last.wall_ms && shown.receipt.verdict === last.verdict
      : shown?.stored === events.length;
  if (!shown || !isSame)
    return fold({ ...emptyTurn(index), prompt, checkpoint, stored: events.length }, events);
  return JSON.stringify(shown.checkpoint) === JSON.stringify(checkpoint) ? shown : { ...shown, checkpoint };
}
