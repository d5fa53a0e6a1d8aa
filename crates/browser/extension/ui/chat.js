import { messageOf } from "../shared/basics.js";
import { connection, greet, request } from "../shared/bridge.js";
import { inPage } from "../shared/inject.js";
import { reasonToAsk } from "../shared/preferences.js";
import { hostOf } from "../shared/sites.js";
import { byId, frontPage, make } from "./dom.js";
import { followWorker } from "./held.js";
import { eventsIn, Turn } from "./turn.js";

/** @typedef {{text: string, url: string, windowId: number}} Selected */

const PAGE_CHARS = 30_000;

const [log, scroller] = [byId("log", HTMLElement), byId("scroller", HTMLElement)];
const [box, include] = [byId("text", HTMLTextAreaElement), byId("include", HTMLInputElement)];
const composer = byId("composer", HTMLFormElement);

/** @type {string | undefined} */
let session;
/** @type {AbortController | undefined} Ending the request stops the run. */
let running;
/** @type {Selected | undefined} */
let selected;
/** @type {Awaited<ReturnType<typeof frontPage>>} */
let page = null;
/** The page as it was last sent, which the conversation still has. */
let sentPage = "";

async function followPage() {
  const now = await frontPage();
  const isSameSite = now?.url.origin === page?.url.origin;
  page = now;
  byId("context", HTMLElement).hidden = !now;
  byId("page", HTMLElement).textContent = `Include “${now?.title}”`;
  if (!isSameSite) {
    include.checked = false;
    include.checked =
      now !== null && !(await reasonToAsk(hostOf(now.url))) && page?.url.origin === now.url.origin;
  }
}

/** @param {Selected | undefined} selection */
function select(selection) {
  selected = selection;
  byId("selection", HTMLElement).hidden = !selection;
  byId("selected", HTMLElement).textContent = shortened(selection?.text ?? "");
  box.focus();
}

/** @param {string} text */
function shortened(text) {
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

async function takeSelection() {
  const { selection } = /** @type {{selection?: Selected}} */ (await chrome.storage.session.get("selection"));
  if (selection && selection.windowId === (await chrome.windows.getCurrent()).id) {
    await chrome.storage.session.remove("selection");
    select(selection);
  }
}

async function pageText() {
  const shown = include.checked ? page : null;
  const top = shown && (await chrome.webNavigation.getFrame({ tabId: shown.id, frameId: 0 }));
  if (!shown || !top || URL.parse(top.url)?.origin !== shown.url.origin) {
    return undefined;
  }
  const words = await inPage({ tabId: shown.id, documentId: top.documentId }, "words");
  return `${top.url} ${shown.title}\n${words.slice(0, PAGE_CHARS)}`;
}

/**
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 */
async function post(path, body, signal) {
  const bridge = await connection();
  const health = await greet(bridge).catch(() => null);
  if (!health?.isOurs) {
    throw new Error("Collie is not connected. Its toolbar button says why.");
  }
  const response = await request(bridge, path, body, signal);
  if (!response.ok || !response.body) {
    throw new Error((await response.json()).error);
  }
  return response.body;
}

/** @param {AbortController | undefined} controller */
function setRunning(controller) {
  running = controller;
  byId("send", HTMLElement).hidden = controller !== undefined;
  byId("stop", HTMLElement).hidden = controller === undefined;
}

/** @param {() => void} change */
function keepingToTheEnd(change) {
  const wasAtEnd = scroller.scrollTop + scroller.clientHeight > scroller.scrollHeight - 40;
  change();
  scroller.scrollTop = wasAtEnd ? scroller.scrollHeight : scroller.scrollTop;
}

/** @param {string} text */
async function ask(text) {
  const [controller, selection] = [new AbortController(), selected];
  const quote = selection ? [make("blockquote", {}, shortened(selection.text))] : [];
  log.append(make("div", { className: "asked" }, ...quote, text));
  const turn = new Turn(log, (answer) => post("/chat/approve", answer).catch(console.warn));
  scroller.scrollTop = scroller.scrollHeight;
  box.value = "";
  select(undefined);
  setRunning(controller);
  let [problem, hasBegun] = ["The connection to Collie was lost.", false];
  try {
    const words = await pageText();
    const about = { page: words === sentPage ? undefined : words, tab_id: page?.id };
    const question = {
      text,
      session,
      selection: selection && `${selection.url}\n${selection.text}`,
      ...about,
    };
    for await (const event of eventsIn(await post("/chat/ask", question, controller.signal))) {
      if (event.type === "start") {
        [session, sentPage, hasBegun] = [event.session, words ?? sentPage, true];
      }
      problem = event.type === "done" ? event.error : problem;
      keepingToTheEnd(() => turn.draw(event));
    }
  } catch (error) {
    problem = controller.signal.aborted ? "Stopped." : messageOf(error);
  }
  keepingToTheEnd(() => turn.end(problem));
  setRunning(undefined);
  if (!hasBegun && !box.value && !controller.signal.aborted) {
    box.value = text;
    select(selection);
  }
}

composer.onsubmit = (event) => {
  event.preventDefault();
  if (!running && box.value.trim()) {
    ask(box.value.trim());
  }
};
box.onkeydown = (event) => {
  // Enter also ends a composition in an input method, and that is not a wish to send.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    composer.requestSubmit();
  }
};
byId("stop", HTMLElement).onclick = () => running?.abort();
byId("unselect", HTMLElement).onclick = () => select(undefined);
byId("new", HTMLElement).onclick = () => {
  running?.abort();
  [session, sentPage] = [undefined, ""];
  log.replaceChildren();
  box.focus();
};

chrome.tabs.onActivated.addListener(followPage);
chrome.tabs.onUpdated.addListener(followPage);
chrome.storage.session.onChanged.addListener((changes) => changes.selection?.newValue && takeSelection());
followWorker(byId("held", HTMLElement), () => {});
box.focus();
await Promise.all([followPage(), takeSelection()]);
