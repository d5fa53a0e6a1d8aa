// Records the events of one file that `node --test` runs. A test is named `file > group > title`.
"use strict";

const { Readable } = require("node:stream");
const { RecordFile, claimFile, overhear } = require("./record.cjs");

/** @returns {void} */
function watch() {
  const file = process.argv[1];
  const record = new RecordFile(claimFile("node"));
  record.followLoading();
  /** The tests and groups that are open, each with the number of failures before it. */
  /** @type {{title: string, failures: number}[]} */
  const open = [];
  let failures = 0;
  let hasTests = false;
  overhear(Readable.prototype, (stream, event, [test]) => {
    if (
      typeof event !== "string" ||
      !event.startsWith("test:") ||
      stream.constructor.name !== "TestsStream"
    ) {
      return;
    }
    hasTests ||= event === "test:enqueue" || event === "test:start";
    if (event === "test:start") {
      open.splice(test.nesting, Infinity, { title: test.name, failures });
    } else if (event === "test:pass" || event === "test:fail") {
      const name = [file, ...open.slice(0, test.nesting).map((group) => group.title), test.name].join(" > ");
      const isSkipped = Boolean(test.todo || (test.skip && event === "test:pass"));
      const hasFailed = event === "test:fail" && !isSkipped;
      const onlySubtestsFailed =
        test.details?.error?.failureType === "subtestsFailed" && open[test.nesting]?.failures !== failures;
      const hasFailedItself = hasFailed && !onlySubtestsFailed;
      if (test.details?.type !== "suite") {
        record.add(hasFailedItself ? "failed" : isSkipped ? "skipped" : "passed", name);
      } else if (hasFailedItself) {
        record.add("broken", name);
      }
      failures += Number(hasFailed);
      record.add("file", file);
      record.flush();
    } else if (event === "test:plan" && test.nesting === 0) {
      record.add("finished");
      record.flush();
    }
  });
  process.on("exit", (code) => {
    if (code !== 0 && failures === 0) {
      record.add("broken", file);
    }
    if (!hasTests) {
      record.add("finished");
    }
    record.flush();
  });
}

module.exports = { watch };
