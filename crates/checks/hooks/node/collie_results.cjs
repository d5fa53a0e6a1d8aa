// Loaded by every Node that a check starts. It finds out which program this is, and loads the hook for that.
"use strict";

/** @type {[RegExp, string][]} */
const PROGRAMS = [
  [/\/(\.bin\/jest|jest(-cli)?\/bin\/jest(\.js)?|react-scripts\/scripts\/test\.js)$/, "jest"],
  [/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/, "vitest"],
  [/\/(\.bin\/_?mocha|bin\/_?mocha(\.js)?|mocha[^/]*\/lib\/cli\/cli\.c?js)$/, "mocha"],
  [/\/(\.bin\/ava|ava[^/]*\/(entrypoints\/)?cli\.m?js)$/, "ava"],
  [/\/(\.bin|bin)\/turbo$/, "turbo"],
  [/\/(\.bin\/lerna|lerna\/(dist\/)?cli\.js)$/, "lerna"],
  [/\/pnpm(\.[cm]?js)?$/, "pnpm"],
  [/\/(npm(-cli)?|yarn)(\.[cm]?js)?$/, "packageManager"],
];

/** @returns {void} */
function start() {
  const script = (process.argv[1] || "").replace(/\\/g, "/");
  const program = PROGRAMS.find(([pattern]) => pattern.test(script))?.[1];
  if (process.env.COLLIE_REACHED) {
    require("./reached.cjs").offerToMarks(process.env.COLLIE_REACHED);
  }
  if (process.env.COLLIE_LOADED) {
    require("./record.cjs").addLoadedAtExit(process.env.COLLIE_LOADED);
  }
  // The variable is gone once a runner has claimed it, so a runner that a test starts is left alone.
  if (!process.env.COLLIE_RESULTS) {
    return;
  }
  if (process.env.NODE_TEST_CONTEXT) {
    if (require("./selection.cjs").isLeftOut()) {
      process.exit(0);
    }
    require("./node_test.cjs").watch();
  } else if (program) {
    require("./options.cjs").runOnceToTheEnd(program);
    if (program === "jest" || program === "vitest") {
      require("./jest_vitest.cjs").askForReport(program);
    } else if (program === "mocha" || program === "ava") {
      require(`./${program}.cjs`).watch();
    }
    require("./selection.cjs").narrow(program);
  }
}

try {
  // Deno reads NODE_OPTIONS too, and would ask for permissions.
  if (!process.versions.deno) {
    start();
  }
} catch {
  // The check must still run; its output is read instead.
}
