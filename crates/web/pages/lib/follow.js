// Reads a run's news from the first to the last, across dropped connections.

import { Refusal, request, url } from "./api.js";
import { pause, visibleOr } from "./server.js";

/** @import { Change, RunNews } from "./session.js" */
/** @typedef {(Change | RunNews) & {seq?: number, at_ms?: number}} News */

const RETRY_MS = 500;
/** The server pings every ten seconds, so a connection that is silent for longer than this is dead. */
const SILENCE_MS = 25_000;

/**
 * Resolves when the run is over or gone, or when `signal` is aborted.
 * @param {string} run
 * @param {(events: News[]) => void} onNews called at most once for each frame that is drawn
 * @param {AbortSignal} signal
 */
export async function follow(run, onNews, signal) {
  let seq = 0;
  while (!signal.aborted) {
    if (document.hidden) {
      await visibleOr(SILENCE_MS);
      continue;
    }
    const attempt = new AbortController();
    const drop = () => attempt.abort();
    signal.addEventListener("abort", drop, { signal: attempt.signal });
    document.addEventListener("visibilitychange", drop, { signal: attempt.signal });
    try {
      const response = await request(url`/api/stream?run=${run}&after=${seq}&items=true`, {
        signal: attempt.signal,
      });
      if (!response.body || response.status === 204) return;
      for await (const events of batches(response.body, drop)) {
        if (signal.aborted) return;
        seq = events.at(-1)?.seq ?? seq;
        onNews(events);
        if (events.at(-1)?.type === "done") return;
        await new Promise(requestAnimationFrame);
      }
    } catch (error) {
      if (error instanceof Refusal && error.status !== 0) return;
    } finally {
      drop();
    }
    await pause(RETRY_MS);
  }
}

/**
 * @param {ReadableStream<BufferSource>} body
 * @param {() => void} onSilence
 * @returns {AsyncGenerator<News[]>}
 */
async function* batches(body, onSilence) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const timer = setTimeout(onSilence, SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    const events = lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
    const numbered = events.filter((event) => event.seq);
    if (numbered.length > 0) yield numbered;
  }
}
