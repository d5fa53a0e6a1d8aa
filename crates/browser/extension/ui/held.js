// The tabs that Collie holds, each with Stop or Resume. The popup and the side chat both show this.

import { make, tellWorker } from "./dom.js";

/** @import {Status, TabStatus} from "../worker/messages.js" */

/** @param {TabStatus} tab */
function row({ id, title, state, reason }) {
  const type = reason ? "resume" : "pause";
  const onclick = () => tellWorker({ type, tabId: id });
  const about = make(
    "span",
    { className: "about" },
    make("b", {}, title),
    reason ? `Paused: you ${reason}` : state,
  );
  const button = make("button", { onclick, className: reason ? "primary" : "" }, reason ? "Resume" : "Stop");
  return make("li", {}, make("span", { className: `dot ${state.toLowerCase()}` }), about, button);
}

/**
 * Keeps `list` up to date for as long as the page is open.
 * @param {HTMLElement} list
 * @param {(status: Status) => void} onStatus
 */
export function followWorker(list, onStatus) {
  let shown = "";
  const refresh = async () => {
    const status = await tellWorker({ type: "status" });
    // Redrawing would take the focus from a button.
    if (JSON.stringify(status) !== shown) {
      shown = JSON.stringify(status);
      list.replaceChildren(...status.tabs.map(row));
      onStatus(status);
    }
  };
  setInterval(refresh, 400);
  refresh();
}
