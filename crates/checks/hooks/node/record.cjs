// Writes results to a file, where printed text cannot reach them. `src/formats/records.rs` gives the format.
"use strict";

// Taken now, since tests may replace them.
const { appendFileSync, realpathSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

/**
 * Makes the file for one start of a runner. Left empty, it shows that the runner never finished.
 * @param {string} runner
 * @returns {string}
 */
function claimFile(runner) {
  const file = path.join(process.env.COLLIE_RESULTS || "", `${Date.now()}000-${process.pid}.${runner}`);
  appendFileSync(file, "");
  // A runner that a test starts is not counted.
  delete process.env.COLLIE_RESULTS;
  return file;
}

class RecordFile {
  /** @param {string} file */
  constructor(file) {
    this.file = file;
    this.unwritten = "";
  }

  /**
   * @param {string} word
   * @param {string} text
   * @returns {void}
   */
  add(word, text = "") {
    this.unwritten += `${word}\t${text.replace(/\n/g, "\\n").replace(/\r/g, "\\r")}\n`;
  }

  /** @returns {void} */
  flush() {
    try {
      appendFileSync(this.file, this.unwritten);
      this.unwritten = "";
    } catch {
      // A test has mocked the file system. The lines wait for the next flush.
    }
  }

  /**
   * Notes what this process loads, and asks the same of the processes that it starts.
   * @returns {void}
   */
  followLoading() {
    process.env.COLLIE_LOADED = this.file;
    addLoadedAtExit(this.file);
  }
}

/**
 * The debugger knows of ES modules too, which `require.cache` does not.
 * @returns {string[]}
 */
function loadedFiles() {
  const files = new Set(Object.keys(require.cache));
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => {
    files.add(params.url.startsWith("file:") ? fileURLToPath(params.url) : params.url);
  });
  session.post("Debugger.enable");
  session.disconnect();
  const hooks = realpathSync(__dirname);
  return [...files].filter((file) => path.isAbsolute(file) && !file.startsWith(hooks));
}

/**
 * @param {string} file
 * @returns {void}
 */
function addLoadedAtExit(file) {
  process.on("exit", () => {
    const record = new RecordFile(file);
    try {
      for (const loaded of loadedFiles()) {
        record.add("loaded", loaded);
      }
    } catch {
      // This Node has no debugger, and a partial list would mislead.
    }
    record.flush();
  });
}

/**
 * Shows `listener` each event of `prototype`'s objects, after their own listeners. Gives a way to stop.
 * @param {{emit: (event: any, ...details: any[]) => boolean}} prototype
 * @param {(emitter: any, event: unknown, details: any[]) => void} listener
 * @returns {() => void}
 */
function overhear(prototype, listener) {
  const emit = prototype.emit;
  let isListening = true;
  prototype.emit = function (event, ...details) {
    const wasHeard = emit.call(this, event, ...details);
    if (isListening) {
      listener(this, event, details);
    }
    return wasHeard;
  };
  const ours = prototype.emit;
  return () => {
    isListening = false;
    if (prototype.emit === ours) {
      prototype.emit = emit;
    }
  };
}

module.exports = { RecordFile, addLoadedAtExit, claimFile, overhear };
