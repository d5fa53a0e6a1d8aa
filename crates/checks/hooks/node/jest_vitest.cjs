// Asks Jest or Vitest for a JSON report as well as the usual output, unless that would displace a report that
// the project asked for.
"use strict";

const fs = require("node:fs");
const { addOptions } = require("./options.cjs");
const { claimFile } = require("./record.cjs");

/**
 * @param {string[]} args
 * @param {string} file
 * @returns {string[]}
 */
function jestOptions(args, file) {
  const clashes = /^--(json|outputFile|listTests|showConfig|clearCache|init|help|version)/;
  return args.some((arg) => clashes.test(arg)) ? [] : ["--json", `--outputFile=${file}`];
}

/** @returns {boolean} */
function vitestConfigNamesReporters() {
  return fs
    .readdirSync(".")
    .filter((name) => /^vite(st)?\..*\.[cm]?[jt]s$/.test(name))
    .some((name) => /\b(reporters|outputFile)\b/.test(fs.readFileSync(name, "utf8")));
}

/**
 * @param {string[]} args
 * @param {string} file
 * @returns {string[]}
 */
function vitestOptions(args, file) {
  const clashes = /^(--outputFile|(--reporter=)?json$|bench$|list$|init$|--help|--version)/;
  if (args.some((arg) => clashes.test(arg))) {
    return [];
  }
  const json = ["--reporter=json", `--outputFile.json=${file}`];
  if (args.some((arg) => arg.startsWith("--reporter"))) {
    return json;
  }
  return vitestConfigNamesReporters() ? [] : ["--reporter=default", ...json];
}

/**
 * @param {"jest" | "vitest"} runner
 * @returns {void}
 */
function askForReport(runner) {
  const file = claimFile(runner);
  const options = (runner === "jest" ? jestOptions : vitestOptions)(process.argv.slice(2), file);
  // Both runners print a line about the report.
  if (options.length === 0 || process.env.COLLIE_OUTPUT_IS_USED) {
    fs.unlinkSync(file);
  } else {
    addOptions(options);
  }
}

module.exports = { askForReport };
