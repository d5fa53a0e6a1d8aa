// Messages from the extension's other parts. A tab can only take control away from Collie; whatever
// gives it back must come from one of the extension's own pages.

import { answerQuestion, openQuestions } from "./access.js";
import { link } from "./link.js";
import { heldTab, heldTabIds, pause, paused, resume } from "./spaces.js";

/** @typedef {{id: number, title: string, state: string, reason?: string}} TabStatus */
/** @typedef {typeof link & {tabs: TabStatus[], questions: import("./access.js").Question[]}} Status */

/**
 * @param {Record<string, any>} message
 * @param {chrome.runtime.MessageSender} sender
 */
export async function onMessage(message, sender) {
  if (!sender.url?.startsWith(chrome.runtime.getURL("ui/"))) {
    const tab = heldTab(sender.tab?.id);
    if (tab && message.type === "stop") {
      await pause(tab, "pressed Stop");
    } else if (tab && message.type === "input" && !tab.sentInput(message.kind, message.at)) {
      await pause(tab, "used the page");
    }
    return null;
  }
  const tab = heldTab(message.tabId);
  if (message.type === "pause" && tab) {
    await pause(tab, "pressed Stop");
  } else if (message.type === "resume") {
    await resume(message.tabId);
  } else if (message.type === "answer") {
    await answerQuestion(message.id, message.answer);
  }
  return status();
}

/** @returns {Promise<Status>} */
async function status() {
  const ids = new Set([...heldTabIds(), ...paused.keys()]);
  const tabs = (await chrome.tabs.query({})).flatMap(({ id, title = "" }) => {
    if (id === undefined || !ids.has(id)) {
      return [];
    }
    const reason = paused.get(id);
    return { id, title, reason, state: reason ? "Paused" : (heldTab(id)?.state ?? "Ready") };
  });
  return { ...link, tabs, questions: openQuestions() };
}
