// What the model has seen of a tab, so that an action reports only what it changed.

/** @typedef {{added: string[], gone: string[], isBack: boolean}} Change */

export class View {
  documentId = "";
  /** @type {string[]} */
  seen = [];
  /** @type {string[]} What a dialog or a menu has covered up. */
  beneath = [];
  /** The address and the title. */
  place = "";

  forget() {
    Object.assign(this, new View());
  }

  /**
   * Takes `lines` as seen, and says how they differ from what was.
   * @param {string} documentId Another page is shown whole, however like the last it is.
   * @param {string[]} lines
   * @returns {Change}
   */
  show(documentId, lines) {
    if (documentId !== this.documentId) {
      Object.assign(this, { documentId, seen: [], beneath: [] });
    }
    const [direct, uncovered] = [compare(this.seen, lines), compare(this.beneath, lines)];
    const isBack = uncovered.added.length < direct.added.length / 2;
    const isCovered = direct.gone.length > this.seen.length / 2 && this.seen.length > lines.length;
    if (isBack || (isCovered && this.seen.length > this.beneath.length / 2)) {
      this.beneath = isBack ? [] : this.seen;
    }
    this.seen = lines;
    return { ...(isBack ? uncovered : direct), isBack };
  }
}

/**
 * A line that has only moved counts as added, since sorting a table changes nothing else. One that has changed
 * does not count as gone.
 * @param {string[]} before
 * @param {string[]} now
 */
function compare(before, now) {
  const [was, is] = middles(before, now);
  const [wasCounts, isCounts] = [Map.groupBy(was, String), Map.groupBy(is, String)];
  /** @type {(line: string) => number} */
  const growth = (line) => (isCounts.get(line)?.length ?? 0) - (wasCounts.get(line)?.length ?? 0);
  /** @param {string} line */
  const isInBothOnce = (line) => growth(line) === 0 && isCounts.get(line)?.length === 1;
  const moved = new Set(middles(was.filter(isInBothOnce), is.filter(isInBothOnce))[1]);
  const refs = new Set(is.flatMap((line) => line.match(/\[e\d+ /g) ?? []));
  const added = is.filter((line) => growth(line) > 0 || moved.has(line));
  const words = new Set(added.map(bare));
  /** @param {string} line */
  const hasChanged = (line) => words.has(bare(line)) || line.match(/\[e\d+ /g)?.every((ref) => refs.has(ref));
  return { added, gone: was.filter((line) => growth(line) < 0 && !hasChanged(line)) };
}

/**
 * A row may be plain text at one moment, and a control at the next.
 * @param {string} line
 */
function bare(line) {
  return line.replace(/\[e\d+ \w+ "|"[^"]*\]/g, "").trim();
}

/**
 * Both lists, without the start and the end that they share.
 * @param {string[]} one
 * @param {string[]} other
 */
function middles(one, other) {
  const shorter = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < shorter && one[start] === other[start]) {
    start++;
  }
  while (end < shorter - start && one.at(-1 - end) === other.at(-1 - end)) {
    end++;
  }
  return [one.slice(start, one.length - end), other.slice(start, other.length - end)];
}
