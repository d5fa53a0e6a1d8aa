// Records the messages that AVA's workers send, since it takes no reporter. A test is named `file > title`.
"use strict";

const { EventEmitter } = require("node:events");
const { RecordFile, claimFile, overhear } = require("./record.cjs");

const FILE_FAILURES = ["hook-failed", "uncaught-exception", "unhandled-rejection", "internal-error"];

/** @returns {void} */
function watch() {
  if (process.argv.some((word) => /^(--help|--version|reset-cache)$/.test(word))) {
    return;
  }
  const record = new RecordFile(claimFile("ava"));
  if (process.argv.some((word) => word === "--tap" || word === "-t")) {
    record.add("tap");
  }
  /** @type {Set<string>} */
  const awaited = new Set();
  overhear(EventEmitter.prototype, (_worker, event, details) => {
    // AVA's own listener has added the file by now.
    const message = event === "message" ? details[0]?.ava : undefined;
    if (!message?.testFile) {
      return;
    }
    const name = `${message.testFile} > ${message.title}`;
    if (message.type === "selected-test") {
      record.add("file", message.testFile);
      if (message.skip || message.todo) {
        record.add("skipped", name);
      } else {
        awaited.add(name);
      }
    } else if (message.type === "test-passed" || message.type === "test-failed") {
      awaited.delete(name);
      record.add(
        message.type === "test-failed" ? "failed" : message.knownFailing ? "skipped" : "passed",
        name,
      );
      record.flush();
    } else if (FILE_FAILURES.includes(message.type)) {
      record.add("broken", message.testFile);
    }
  });
  process.on("exit", (code) => {
    if (awaited.size > 0) {
      record.add("stopped");
    }
    if (awaited.size === 0 || code !== 0) {
      record.add("finished");
    }
    record.flush();
  });
}

module.exports = { watch };
