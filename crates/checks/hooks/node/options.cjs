// Changes a program's options so that it runs every test once and then exits.
"use strict";

/**
 * Adds options ahead of any `--`.
 * @param {string[]} options
 * @returns {void}
 */
function addOptions(options) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

/**
 * @param {RegExp} unwanted
 * @returns {void}
 */
function removeOptions(unwanted) {
  process.argv.splice(2, Infinity, ...process.argv.slice(2).filter((word) => !unwanted.test(word)));
}

/**
 * These runners watch in a process that loads no hook, so the option is taken out of the script's text.
 * @returns {void}
 */
function keepScriptsFromWatching() {
  const watching = /(\b(?:node|tsx|bun|deno)\b[^;&|]*?) --watch(?:=\S*)?(?=$|[\s;&|])/g;
  const child = /** @type {any} */ (require("node:child_process").ChildProcess.prototype);
  const spawn = child.spawn;
  child.spawn = function (/** @type {{args?: string[]}} */ options) {
    options.args = options.args?.map((word) => (/\btest\b/.test(word) ? word.replace(watching, "$1") : word));
    return spawn.call(this, options);
  };
}

/** @type {Record<string, () => void>} */
const CHANGES = {
  jest: () => removeOptions(/^--watch(All|-all)?(=true)?$/),
  mocha: () => removeOptions(/^(-w|--watch(=true)?)$/),
  ava: () => removeOptions(/^(-w|--watch(=true)?)$/),
  vitest() {
    removeOptions(/^(-w|--watch(=true)?|--ui)$/);
    if (["watch", "dev"].includes(process.argv[2])) {
      process.argv[2] = "run";
    } else if (!process.argv.some((word) => /^(run|list|init|--run|--no-watch|--watch=false)$/.test(word))) {
      // A configuration file can ask to watch too.
      addOptions(["--run"]);
    }
  },
  turbo() {
    // Turborepo refuses this option together with the variable that turns its cache off.
    removeOptions(/^--cache=/);
    if (process.argv[2] === "watch") {
      process.argv[2] = "run";
    }
    const runsTasks = process.argv[2] === "run" || process.argv.slice(2).some((word) => /^test/.test(word));
    if (runsTasks && !process.argv.some((word) => word.startsWith("--continue"))) {
      addOptions(["--continue"]);
    }
  },
  lerna() {
    if (process.argv[2] === "run" && !process.argv.includes("--no-bail")) {
      addOptions(["--no-bail"]);
    }
  },
  pnpm() {
    keepScriptsFromWatching();
    // Only for a run over several packages: with this option, pnpm 10 exits with 0 when a lone script fails.
    const words = process.argv.slice(2).join(" ");
    if (
      /^(run )?(-\S+ )*(-r|--recursive|--filter|-F)[ =]/.test(words) &&
      /(^| )(run|test\S*)( |$)/.test(words)
    ) {
      process.argv.splice(2, 0, "--no-bail");
    }
  },
  packageManager: keepScriptsFromWatching,
};

/**
 * @param {string} program
 * @returns {void}
 */
function runOnceToTheEnd(program) {
  CHANGES[program]();
}

module.exports = { addOptions, runOnceToTheEnd };
