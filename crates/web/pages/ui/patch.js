// Reads a unified diff into lines that know their numbers.

/** @import { HunkRecord } from "../lib/session.js" */

/**
 * @typedef {object} Line
 * @property {"same" | "added" | "removed" | "gap" | "note"} kind
 * @property {string} text
 * @property {number} [before] its number in the old file
 * @property {number} [after] its number in the new file
 * @property {number} [place] where a changed line is, or would be, in the new file
 * @property {HunkRecord} [hunk] the hunk whose status this note gives
 * @property {[number, number]} [span] the part that differs from the line it replaces, or is replaced by
 */

/** @param {string} diff @returns {Line[]} */
export function parsePatch(diff) {
  /** @type {Line[]} */
  const lines = [];
  let [before, after, isInHunk] = [0, 0, false];
  const raws = diff.split("\n");
  // Where line endings are mixed, they may be the change, so they are shown.
  const isAllCrLf = raws
    .slice(raws.findIndex((raw) => raw.startsWith("@@")))
    .every((raw, at, all) => !/^[-+ ]/.test(raw) || raw.endsWith("\r") || all[at + 1]?.startsWith("\\"));
  for (const raw of raws) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(raw);
    const text = isAllCrLf ? raw.slice(1).replace(/\r$/, "") : raw.slice(1);
    if (hunk) {
      if (isInHunk) lines.push({ kind: "gap", text: "⋯" });
      [before, after, isInHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    } else if (raw.startsWith("diff ")) isInHunk = false;
    else if (!isInHunk) {
      if (/^(old|new|new file|deleted file) mode /.test(raw)) lines.push({ kind: "note", text: raw });
    } else if (raw[0] === "+") lines.push({ kind: "added", text, place: after, after: after++ });
    else if (raw[0] === "-") lines.push({ kind: "removed", text, place: after, before: before++ });
    else if (raw[0] === " ") lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (raw[0] === "\\") lines.push({ kind: "note", text: text.trim() });
  }
  for (const [old, fresh] of sideBySide(lines)) {
    if (old && fresh && old !== fresh) markDifference(old, fresh);
  }
  return lines;
}

/**
 * Adds a note under the last changed line of each of `hunks`.
 * @param {Line[]} lines
 * @param {HunkRecord[]} hunks
 */
export function withStatuses(lines, hunks) {
  const noted = [...lines];
  for (const hunk of hunks) {
    const lastUpTo = (/** @type {number} */ end) =>
      noted.findLastIndex(({ place = -1 }) => place >= hunk.start && place <= end) + 1;
    // Lines that were deleted from the end of a file have no next line.
    const at = lastUpTo(hunk.end) || lastUpTo(hunk.end + 1);
    if (at > 0) noted.splice(at, 0, { kind: "note", text: "", hunk });
  }
  return noted;
}

/**
 * Puts each added line beside the removed one that it stands for.
 * @param {Line[]} lines
 */
export function sideBySide(lines) {
  /** @type {[Line | undefined, Line | undefined][]} */
  const rows = [];
  /** @type {typeof rows} */
  let unpaired = [];
  for (const line of lines) {
    if (line.kind === "added") {
      const partner = unpaired.shift();
      if (partner) partner[1] = line;
      else rows.push([undefined, line]);
    } else if (line.kind === "removed") {
      rows.push([line, undefined]);
      unpaired.push(rows[rows.length - 1]);
    } else {
      rows.push([line, line]);
      if (line.kind !== "note") unpaired = [];
    }
  }
  return rows;
}

/** @param {Line} old @param {Line} fresh */
function markDifference(old, fresh) {
  const [left, right] = [old, fresh].map((line) => line.text.match(/\w+|\s+|./gu) ?? []);
  const shorter = Math.min(left.length, right.length);
  let [start, end] = [0, 0];
  while (start < shorter && left[start] === right[start]) start++;
  while (end < shorter - start && left.at(-1 - end) === right.at(-1 - end)) end++;
  const head = left.slice(0, start).join("");
  const tail = left.slice(left.length - end).join("");
  // Marking nearly all of a line says nothing.
  if ((head + tail).trim().length * 4 < Math.max(old.text.trim().length, fresh.text.trim().length)) return;
  for (const line of [old, fresh]) line.span = [head.length, line.text.length - tail.length];
}
