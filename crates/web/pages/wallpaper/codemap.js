// The project's star-map, from a run's first edit until it ends.

import { url, useLoaded } from "../lib/api.js";
import { baseName } from "../lib/format.js";
import { t } from "../lib/words.js";
import { chart } from "../map/layout.js";
import { Viewer } from "../map/viewer.js";
import { html, useLayoutEffect, useMemo, useRef } from "../vendor/preact.js";

/** @import { MapFile } from "../map/layout.js" */
/** @import { Light } from "../map/paint.js" */
/** @import { Running } from "./types.js" */
/** @typedef {{session: string, workspace: string, lights: Map<string, Light>}} Editing */

const IS_CALM = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * The run to show, with every file that it has been seen to edit. One is kept to until it ends.
 * @param {Running[]} running
 */
export function useEditing(running) {
  const shown = useRef(/** @type {Editing | null} */ (null));
  shown.current = useMemo(() => {
    const same = running.find((run) => run.session === shown.current?.session);
    const run = same ?? running.find((each) => each.edited.length > 0);
    if (!run) return null;
    const lights = new Map(same && shown.current?.lights);
    for (const path of run.edited.map((each) => each.replace(`${run.workspace}/`, ""))) {
      const since = IS_CALM.matches ? -Infinity : performance.now();
      if (!lights.has(path)) lights.set(path, { kind: "edited", since });
    }
    return { session: run.session, workspace: run.workspace, lights };
  }, [running]);
  return shown.current;
}

/** @param {{editing: Editing}} props */
export function CodeMap({ editing: { workspace, lights } }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const viewer = useRef(/** @type {Viewer | null} */ (null));
  /** @type {{data?: {files: MapFile[]}}} */
  const { data } = useLoaded(url`/api/map?cwd=${workspace}`, lights.size);
  const sky = useMemo(() => data && chart(data.files), [data]);
  useLayoutEffect(() => {
    if (!sky || !canvas.current) return;
    viewer.current ??= new Viewer(canvas.current, sky, () => {});
    viewer.current.show(sky, { lights, matches: null });
  }, [sky, lights]);
  useLayoutEffect(() => () => viewer.current?.end(), []);
  const caption = t("wall-editing", { project: baseName(workspace), count: lights.size });
  return html`
    <div class="map wall-map">
      <canvas ref=${canvas} role="img" aria-label=${caption} />
      <p>${caption}</p>
    </div>
  `;
}
