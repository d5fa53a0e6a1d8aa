// Chrome's debugger on a held tab: real input, dialogs and the console.

import { messageOf } from "../shared/basics.js";
import { inTime } from "../shared/inject.js";
import { preferences } from "../shared/preferences.js";
import { hostOf } from "../shared/sites.js";

/** @import {HeldTab} from "./tab.js" */

const CONSOLE_LINES = 200;

/**
 * @param {HeldTab} tab
 * @param {string} method
 * @param {Record<string, unknown>} [parameters]
 * @returns {Promise<any>}
 */
export function send(tab, method, parameters) {
  return inTime(chrome.debugger.sendCommand({ tabId: tab.id }, method, parameters));
}

/**
 * Gives the tab the kind of input that the user chose for the site. If the debugger cannot be had, that
 * is an error: only the user's choice leads to synthetic input.
 * @param {HeldTab} tab
 * @param {URL} [site]
 */
export async function applyFidelity(tab, site) {
  const isSynthetic = site !== undefined && (await preferences()).synthetic.includes(hostOf(site));
  if (isSynthetic || tab.state === "Paused" || tab.isReleased) {
    await detach(tab);
  } else if (!tab.isAttached) {
    // A new tab's first script may open a dialog, so no time is lost. A restarted worker may still be attached.
    const attach = () => chrome.debugger.attach({ tabId: tab.id }, "1.3");
    await attach()
      .catch(() => detach(tab).then(attach))
      .catch((error) => {
        throw new Error(`Chrome's debugger cannot hold this tab: ${messageOf(error)}`);
      });
    tab.isAttached = true;
    tab.console = [];
    await Promise.all([
      send(tab, "Page.enable"),
      send(tab, "Runtime.enable"),
      send(tab, "Log.enable"),
      // The system's own chooser is out of reach, and would stay open.
      send(tab, "Page.setInterceptFileChooserDialog", { enabled: true }),
      // So the tab keeps drawing, and takes input, while the user looks at another.
      send(tab, "Emulation.setFocusEmulationEnabled", { enabled: true }),
      // Chrome gives a tab that nobody sees one frame a second, and input waits for a frame. This sees it.
      send(tab, "Page.startScreencast", {
        format: "jpeg",
        maxWidth: 16,
        maxHeight: 16,
        everyNthFrame: 1_000_000,
      }),
    ]);
  }
  return { isSynthetic };
}

/** @param {HeldTab} tab */
export async function detach(tab) {
  tab.isAttached = false;
  await chrome.debugger.detach({ tabId: tab.id }).catch(() => {});
}

/**
 * @param {HeldTab} tab
 * @param {string} method
 * @param {any} details
 */
export function onDebuggerEvent(tab, method, details) {
  /** @param {string} line */
  const log = (line) => {
    tab.console = [...tab.console.slice(1 - CONSOLE_LINES), line.slice(0, 1000)];
  };
  if (method === "Page.javascriptDialogOpening") {
    answerDialog(tab, details);
  } else if (method === "Page.frameNavigated" && !details.frame.parentId) {
    // The last page may have been one that Collie was not allowed to read.
    Object.assign(tab, { console: [], errors: [], chooser: undefined });
  } else if (method === "Page.fileChooserOpened") {
    tab.chooser = { node: details.backendNodeId, isNew: true };
  } else if (method === "Page.downloadWillBegin") {
    tab.downloads.push(details.url);
  } else if (method === "Runtime.consoleAPICalled") {
    log(`${details.type}: ${details.args.map(render).join(" ")}`);
  } else if (method === "Runtime.exceptionThrown") {
    const { exception, text } = details.exceptionDetails;
    const error = exception ? render(exception) : text;
    log(`uncaught: ${error}`);
    tab.errors = [...tab.errors.slice(1 - CONSOLE_LINES), error.split("\n")[0].slice(0, 300)];
  } else if (method === "Log.entryAdded") {
    log(`${details.entry.level}: ${details.entry.text} ${details.entry.url ?? ""}`);
  } else if (method === "Input.dragIntercepted") {
    tab.dragged = details.data;
  }
}

/**
 * @param {any} object A value as the debugger describes it.
 * @returns {string}
 */
export function render(object) {
  if (object.preview && object.subtype !== "error") {
    const parts = object.preview.properties.map((/** @type {any} */ each) => `${each.name}: ${each.value}`);
    return `{${parts.join(", ")}}`;
  }
  return String(object.value ?? object.description ?? object.subtype ?? object.type);
}

/**
 * @param {HeldTab} tab
 * @param {{type: string, message: string, url: string, defaultPrompt?: string}} dialog
 */
function answerDialog(tab, { type, message, url, defaultPrompt }) {
  const leave = tab.mayAccept;
  const isFromApprovedSite = url.startsWith("about:") || URL.parse(url)?.origin === leave?.origin;
  const accept = type === "alert" || (leave !== undefined && isFromApprovedSite);
  if (accept && type !== "alert") {
    tab.mayAccept = undefined;
  }
  const dialog = {
    kind: type,
    message: message.slice(0, 500),
    answer: accept ? "OK" : "Cancel",
    late: !tab.isActing,
  };
  tab.dialogs = [...tab.dialogs.slice(-9), dialog];
  send(tab, "Page.handleJavaScriptDialog", { accept, promptText: leave?.text ?? defaultPrompt }).catch(
    console.warn,
  );
}
