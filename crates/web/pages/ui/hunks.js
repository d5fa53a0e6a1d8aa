// How far the tests reach into a change.

import { visible } from "../lib/format.js";
import { t } from "../lib/words.js";
import { html } from "../vendor/preact.js";
import { Icon } from "./icon.js";

/** @import { HunkRecord, HunkStatus } from "../lib/session.js" */

const MAX_ROWS = 8;
/**
 * From the worst to the best.
 * @type {Record<HunkStatus, {tone: string, icon: string}>}
 */
const LOOKS = {
  not_run: { tone: "unproven", icon: "info" },
  run: { tone: "unproven", icon: "question" },
  not_checked: { tone: "unchanged", icon: "question" },
  proven: { tone: "verified", icon: "check" },
};

/** @param {HunkRecord[]} hunks */
export const wereTried = (hunks) => hunks.some((hunk) => hunk.status !== "not_checked");

/**
 * The hunks in sum, and a row for each that is not proven.
 * @param {{hunks: HunkRecord[]}} props
 */
export function Hunks({ hunks }) {
  if (!wereTried(hunks)) return null;
  const groups = Object.keys(LOOKS)
    .map((status) => hunks.filter((hunk) => hunk.status === status))
    .filter((group) => group.length > 0);
  const parts = groups.toReversed().map((group) => t(`hunks-${group[0].status}`, { count: group.length }));
  const left = groups.flat().filter((hunk) => hunk.status !== "proven");
  const row = (/** @type {HunkRecord} */ hunk) => {
    const lines = hunk.start === hunk.end ? hunk.start : `${hunk.start}-${hunk.end}`;
    return html`<p><code>${visible(hunk.path)}:${lines}</code><${HunkStanding} hunk=${hunk} /></p>`;
  };
  return html`
    <div class="hunks">
      <p><b>${t("hunks-summary", { count: hunks.length, parts: parts.join(", ") })}</b></p>
      ${left.slice(0, MAX_ROWS).map(row)}
      ${left.length > MAX_ROWS && html`<p>${t("hunks-more", { count: left.length - MAX_ROWS })}</p>`}
    </div>
  `;
}

/** @param {{hunk: HunkRecord, namesTests?: boolean}} props */
export function HunkStanding({ hunk, namesTests }) {
  const { tone, icon } = LOOKS[hunk.status];
  const [status, tests] = [t(`hunk-${hunk.status}`), visible(hunk.tests.join(", "))];
  return html`
    <span class="hunk-standing" data-tone=${tone}>
      <${Icon} name=${icon} />
      <span>${namesTests && tests ? t("hunk-with-tests", { status, tests }) : status}</span>
    </span>
  `;
}
