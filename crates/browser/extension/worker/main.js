// The service worker. Chrome wakes it for these events, so each is registered before anything is awaited.

import { onDebuggerEvent } from "./debugger.js";
import { keepPolling } from "./link.js";
import { onMessage } from "./messages.js";
import { adoptPopup, forgetTab, heldTab, pause, restored } from "./spaces.js";

const ASK_ABOUT_SELECTION = "ask-about-selection";

// Content scripts run inside pages' processes, and have no use for the token.
chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" });

chrome.runtime.onInstalled.addListener(() => {
  chrome.contextMenus.create({
    id: ASK_ABOUT_SELECTION,
    title: "Ask Collie about this selection",
    contexts: ["selection"],
  });
});

chrome.contextMenus.onClicked.addListener(({ menuItemId, selectionText, pageUrl }, tab) => {
  if (menuItemId === ASK_ABOUT_SELECTION && tab) {
    // This must come first: the click only counts as the user's until something is awaited.
    chrome.sidePanel.open({ windowId: tab.windowId }).catch(console.warn);
    chrome.storage.session.set({ selection: { text: selectionText, url: pageUrl, windowId: tab.windowId } });
  }
});

chrome.runtime.onMessage.addListener((message, sender, reply) => {
  restored.then(() => onMessage(message, sender)).then(reply);
  return true;
});

chrome.debugger.onEvent.addListener(({ tabId }, method, details) => {
  const tab = heldTab(tabId);
  if (tab) {
    onDebuggerEvent(tab, method, details);
  }
});

chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
  await restored;
  const tab = heldTab(tabId);
  if (tab) {
    tab.isAttached = false;
    if (reason === "canceled_by_user") {
      await pause(tab, "cancelled Chrome's debugging banner");
    }
  }
});

chrome.webNavigation.onCommitted.addListener(({ tabId, documentId }) => heldTab(tabId)?.watch(documentId));
chrome.webNavigation.onDOMContentLoaded.addListener(({ tabId }) => heldTab(tabId)?.drawPill());
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) =>
  adoptPopup(sourceTabId, tabId),
);
chrome.tabs.onRemoved.addListener((tabId) => restored.then(() => forgetTab(tabId)));

// Should Chrome stop the worker after all, these start it again.
chrome.runtime.onStartup.addListener(keepPolling);
chrome.alarms.onAlarm.addListener(keepPolling);
chrome.alarms.create("poll", { periodInMinutes: 0.5 });
keepPolling();
