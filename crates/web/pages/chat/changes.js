// The files that a turn changed, however it changed them, and taking that back.

import { send, url, useLoaded } from "../lib/api.js";
import { visible } from "../lib/format.js";
import { remembered, useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { complain, Dialog, dropSecondClick, Fold, Segments, say } from "../ui/controls.js";
import { Diff, DiffStat } from "../ui/diff.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useRef, useState } from "../vendor/preact.js";

/** @import { HunkRecord, TurnCheckpoint } from "../lib/session.js" */
/** @import { ChangedFile } from "../lib/types.js" */
/** @import { Thread } from "./thread.js" */

const FIRST_FILES = 12;
/** A change of up to this many lines is shown without being asked for. */
const SMALL_CHANGE = 60;

const layout = remembered("diff", "unified");

/** @param {{thread: Thread, checkpoint: TurnCheckpoint | null, paths: string[], hunks: HunkRecord[]}} props */
export function Changes({ thread, checkpoint, paths, hunks }) {
  const [element, isNear] = useNearness();
  const [showsAll, setShowsAll] = useState(false);
  const address = checkpoint && url`/api/threads/${thread.id}/changes/${checkpoint.id}`;
  /** @type {{data?: {files: ChangedFile[]}, error?: string}} */
  const { data, error } = useLoaded(isNear ? address : null);
  const isSplit = useStore(layout) === "split";
  const size = data?.files.reduce((sum, file) => sum + file.added + file.removed, 0) ?? 0;
  const rows = data?.files ?? paths;
  const draw = (/** @type {ChangedFile | string} */ file) =>
    typeof file === "string"
      ? html`<p class="file-name"><${Icon} name="file" /><span class="subject">${visible(file)}</span></p>`
      : html`<${File} key=${file.path} ...${{ file, hunks, isSplit }} isOpen=${size <= SMALL_CHANGE} />`;
  const layouts = ["unified", "split"].map((name) => [name, t(`web-diff-${name}`)]);
  return html`
    <div class="changes" ref=${element}>
      <div class="changes-head" onClickCapture=${dropSecondClick}>
        <h3>${t("web-files-changed", { count: paths.length })}</h3>
        ${
          checkpoint?.undone &&
          html`
            <span class="badge" data-tone="unchanged">
              <${Icon} name="undo" />
              ${t("web-undone")}
            </span>
          `
        }
        <span class="spacer" />
        ${
          checkpoint &&
          html`
            <${Segments}
              label=${t("web-diff-layout")}
              options=${layouts}
              value=${layout.value}
              onChange=${(/** @type {string} */ name) => layout.set(name)}
            />
            <${Undo} thread=${thread} address=${address} isUndone=${checkpoint.undone} />
          `
        }
      </div>
      ${rows.slice(0, showsAll ? undefined : FIRST_FILES).map(draw)}
      ${
        !showsAll &&
        rows.length > FIRST_FILES &&
        html`
          <button type="button" class="diff-more" onClick=${() => setShowsAll(true)}>
            ${t("web-all-files", { count: rows.length })}
          </button>
        `
      }
      ${error && html`<p class="hint">${error}</p>`}
    </div>
  `;
}

/** @param {{file: ChangedFile, hunks: HunkRecord[], isSplit: boolean, isOpen: boolean}} props */
function File({ file, hunks, isSplit, isOpen }) {
  const summary = html`<${Icon} name="file" /><span class="subject">${visible(file.path)}</span>
    ${file.binary ? html`<span class="aside">${t("web-binary")}</span>` : html`<${DiffStat} ...${file} />`}`;
  return html`
    <${Fold} class="file" summary=${summary} open=${isOpen && !file.binary}>
      ${() => html`
        <${Diff} path=${file.path} diff=${file.diff} split=${isSplit} hunks=${hunks} />
        ${
          (file.cut || file.binary) &&
          html`
            <p class="hint">${t(file.cut ? "web-diff-cut" : "web-diff-binary")}</p>
          `
        }
      `}
    <//>
  `;
}

/** @param {{thread: Thread, address: string, isUndone: boolean}} props */
function Undo({ thread, address, isUndone }) {
  const [conflicts, setConflicts] = useState(/** @type {string[] | null} */ (null));
  const undo = async (/** @type {boolean} */ overwrite) => {
    /** @type {{done: boolean, conflicts?: string[], not_kept?: string[]}} */
    const result = await send("POST", `${address}/undo`, { undone: !isUndone, overwrite });
    setConflicts(result.conflicts ?? null);
    if (result.not_kept?.length) say(t("web-not-kept", { files: result.not_kept.join(", ") }));
    await thread.refresh();
  };
  return html`
    <button type="button" class="button small" onClick=${() => undo(false).catch(complain)}>
      <${Icon} name=${isUndone ? "arrow" : "undo"} />
      ${t(isUndone ? "web-redo" : "web-undo")}
    </button>
    ${
      conflicts &&
      html`
        <${Dialog} title=${t("web-conflict")} onClose=${() => setConflicts(null)}>
          <p>${t("web-conflict-help")}</p>
          <ul>
            ${conflicts.map((path) => html`<li><code>${visible(path)}</code></li>`)}
          </ul>
          <div class="actions">
            <button type="button" class="button" onClick=${() => setConflicts(null)}>
              ${t("web-cancel")}
            </button>
            <button type="button" class="button danger" onClick=${() => undo(true).catch(complain)}>
              ${t("web-overwrite")}
            </button>
          </div>
        <//>
      `
    }
  `;
}

/** Whether an element has come into view, so that a long thread asks only for the diffs that are looked at. */
function useNearness() {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const watcher = new IntersectionObserver(
      (seen) => seen.some((each) => each.isIntersecting) && setNear(true),
    );
    if (element.current) watcher.observe(element.current);
    return () => watcher.disconnect();
  }, []);
  return /** @type {const} */ ([element, isNear]);
}
