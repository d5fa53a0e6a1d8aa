// The files that runs in a project have read and edited while the map has been open.

import { follow } from "../lib/follow.js";
import { runs } from "../lib/server.js";
import { useEffect, useState } from "../vendor/preact.js";

/** @import { Light } from "./paint.js" */

const IS_CALM = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * @param {string | undefined} workspace
 * @returns {{lights: Map<string, Light>, finished: number}} `finished` counts runs that changed files
 */
export function useLights(workspace) {
  const [lights, setLights] = useState(/** @type {Map<string, Light>} */ (new Map()));
  const [finished, setFinished] = useState(0);
  useEffect(() => {
    setLights(new Map());
    const closed = new AbortController();
    /** @param {unknown} path @param {Light["kind"]} kind */
    const light = (path, kind) => {
      const inside = String(path).replace(`${workspace}/`, "").replace(/^\.\//, "");
      const since = IS_CALM.matches ? -Infinity : performance.now();
      setLights((last) =>
        new Map(last).set(inside, { kind: last.get(inside)?.kind === "edited" ? "edited" : kind, since }),
      );
    };
    const onNews = (/** @type {import("../lib/follow.js").News[]} */ batch) => {
      for (const news of batch) {
        const item = news.type === "put" ? news.item : null;
        if (item?.kind === "call" && item.ok && item.summary.kind === "read")
          light(item.summary.path, "read");
        if (item?.kind === "edit") light(item.path, "edited");
        if (news.type !== "done" || news.changed.length === 0) continue;
        for (const path of news.changed) light(path, "edited");
        setFinished((count) => count + 1);
      }
    };
    // One run at a time, since a browser has few connections to spare. The others are caught up with after it.
    const followed = new Set();
    let queue = Promise.resolve();
    const look = () => {
      for (const { run } of runs.value.filter(
        (each) => each.workspace === workspace && !followed.has(each.run),
      )) {
        followed.add(run);
        queue = queue.then(() => follow(run, onNews, closed.signal));
      }
    };
    look();
    closed.signal.addEventListener("abort", runs.watch(look));
    return () => closed.abort();
  }, [workspace]);
  return { lights, finished };
}
