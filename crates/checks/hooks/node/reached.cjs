// Gives the marks that Collie puts into a change's hunks a way to note which file of tests reached them.
"use strict";

// Taken now, since tests may replace it.
const { appendFileSync } = require("node:fs");

/** For a runner that has many files of tests in one process. */
const current = { file: "" };

/**
 * Jest gives tests a copy of `process` and a global object of their own.
 * @param {string} record
 * @returns {void}
 */
function offerToMarks(record) {
  const ownFile = process.env.NODE_TEST_CONTEXT && !process.env.COLLIE_LOADED ? process.argv[1] : "";
  /** @type {Map<string, Set<number>>} */
  const noted = new Map();
  /** @type {any} */ (process).collieReached = (/** @type {number} */ id, /** @type {any} */ scope) => {
    const file =
      scope.__vitest_worker__?.filepath ?? scope.expect?.getState?.().testPath ?? (current.file || ownFile);
    const ids = noted.get(file) ?? new Set();
    if (!ids.has(id)) {
      noted.set(file, ids.add(id));
      appendFileSync(record, `${id}\t${file}\n`);
    }
  };
}

module.exports = { current, offerToMarks };
