// Records Mocha's events, whatever reporter the project chose. A test is named `file > group > title`.
"use strict";

const { EventEmitter } = require("node:events");
const { current } = require("./reached.cjs");
const { RecordFile, claimFile, overhear } = require("./record.cjs");

/** @typedef {{type?: string, file?: string, parent?: Runnable, titlePath: () => string[]}} Runnable */

/**
 * @param {Runnable} test
 * @returns {string}
 */
function nameOf(test) {
  return [test.file || test.parent?.file, ...test.titlePath()].filter(Boolean).join(" > ");
}

/**
 * @param {EventEmitter & {total: number, failures: number, suite: {bail: () => boolean}}} runner
 * @param {InstanceType<typeof RecordFile>} record
 * @returns {void}
 */
function follow(runner, record) {
  // A test can fail after it has passed, as by leaking a global, so its result waits for its group's end.
  /** @type {Map<Runnable, string>} */
  const results = new Map();
  let count = 0;
  const write = () => {
    for (const [test, word] of results) {
      record.add(word, nameOf(test));
      record.add("file", test.file);
    }
    count += results.size;
    results.clear();
    record.flush();
  };
  for (const event of ["suite", "test"]) {
    runner.on(event, (runnable) => {
      current.file = runnable.file || "";
    });
  }
  runner.on("pass", (test) => results.set(test, results.get(test) || "passed"));
  runner.on("pending", (test) => results.set(test, "skipped"));
  runner.on("fail", (test) => {
    if (test.type === "test") {
      results.set(test, "failed");
    } else {
      record.add("broken", nameOf(test));
    }
  });
  runner.on("suite end", write);
  process.on("exit", write);
  runner.once("end", () => {
    write();
    // In parallel mode the total is not known.
    if (runner.failures > 0 && (runner.total > 0 ? count < runner.total : runner.suite.bail())) {
      record.add("stopped");
    }
    record.add("finished");
    record.flush();
  });
}

/** @returns {void} */
function watch() {
  /** @type {InstanceType<typeof RecordFile> | undefined} */
  let record;
  /** @type {string | undefined} */
  let loading;
  let hasStarted = false;
  let hasChild = false;
  // The first process may only start a second with Node's options, so nothing is claimed until tests load.
  const open = () => {
    if (!record) {
      record = new RecordFile(claimFile("mocha"));
      record.followLoading();
      if (process.argv.some((word) => /^(--reporter=)?tap$/.test(word))) {
        record.add("tap");
      }
    }
    return record;
  };
  const stop = overhear(EventEmitter.prototype, (emitter, event, details) => {
    hasChild ||= event === "spawn";
    if (event === "pre-require" && details[1]) {
      open();
      loading = details[1];
    } else if (event === "post-require") {
      loading = undefined;
    } else if (event === "start" && typeof emitter.runSuite === "function") {
      hasStarted = true;
      stop();
      follow(emitter, open());
    }
  });
  process.on("exit", (code) => {
    if (hasStarted || (!record && (hasChild || code === 0))) {
      return;
    }
    // One file that does not load ends the whole run.
    if (loading && code !== 0) {
      open().add("broken", loading);
      open().add("file", loading);
      open().add("stopped");
      open().add("finished");
    }
    open().flush();
  });
}

module.exports = { watch };
