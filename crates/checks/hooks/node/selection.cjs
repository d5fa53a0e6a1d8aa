// Keeps a runner to some files of tests. `src/selection.rs` gives the format of the list.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { addOptions } = require("./options.cjs");

/**
 * @param {"pick" | "skip"} wanted
 * @returns {string[]}
 */
function files(wanted) {
  const list = process.env.COLLIE_ONLY;
  const lines = list ? fs.readFileSync(list, "utf8").split("\n") : [];
  return lines
    .map((line) => line.split("\t"))
    .flatMap(([word, file]) => (word === wanted && file ? [file] : []));
}

/**
 * @param {string} file
 * @returns {string}
 */
function relative(file) {
  return path.relative(".", file).replace(/\\/g, "/");
}

/** @type {Record<string, () => string[]>} */
const OPTIONS = {
  jest: () => ["--passWithNoTests", ...files("pick").map((file) => relative(file).replace(/[^\w/]/g, "."))],
  vitest: () => ["--passWithNoTests", ...files("pick").map(relative)],
  // Leaving files out keeps those that only set things up. Mocha compares each path as it was given.
  mocha: () =>
    files("skip").flatMap((file) =>
      [file, relative(file), `./${relative(file)}`].map((it) => `--ignore=${it}`),
    ),
};

/**
 * @param {string} program
 * @returns {void}
 */
function narrow(program) {
  if (process.env.COLLIE_ONLY && OPTIONS[program]) {
    addOptions(OPTIONS[program]());
  }
}

/**
 * `node --test` starts a process for each file.
 * @returns {boolean}
 */
function isLeftOut() {
  return files("skip").some((file) => path.resolve(file) === process.argv[1]);
}

module.exports = { isLeftOut, narrow };
