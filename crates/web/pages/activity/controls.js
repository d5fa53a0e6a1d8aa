// What a person can do to a piece of work. The server says which controls apply.

import { send, url } from "../lib/api.js";
import { Store } from "../lib/store.js";
import { t } from "../lib/words.js";
import { complain, Dialog } from "../ui/controls.js";
import { Icon, Spinner } from "../ui/icon.js";
import { html, useState } from "../vendor/preact.js";

/** @import { Item } from "./types.js" */

/** Changes whenever the page should look again. */
export const look = new Store(0);

export function lookAgain() {
  look.set(look.value + 1);
}

/** @param {string} path @param {object} body */
export async function post(path, body) {
  await send("POST", path, body).catch(complain);
  lookAgain();
}

/** @param {Item} item @param {string} verb @param {object} [body] */
export function control(item, verb, body = {}) {
  return post(url`/api/work/${item.id}/${verb}`, body);
}

/** Green is kept for what a check showed. @type {Record<string, [string, string]>} */
const LOOKS = {
  done_verified: ["verified", "check"],
  done_accepted: ["unchanged", "equal"],
  failed: ["failed", "close"],
  needs_you: ["asking", "question"],
  recovery_required: ["asking", "alert"],
  paused: ["unchanged", "stop"],
  cancelled: ["unchanged", "close"],
};

/** @param {{state: string}} props */
export function State({ state }) {
  const isBusy = state === "running" || state === "pausing";
  const [tone, icon] = LOOKS[state] ?? [isBusy ? "working" : "unchanged", "minus"];
  return html`<span class="badge" data-tone=${tone}>
    ${isBusy ? html`<${Spinner} />` : html`<${Icon} name=${icon} />`}${t(`web-work-${state}`)}
  </span>`;
}

/** Those of `verbs` that apply. Cancelling is final, so it asks first. @param {{item: Item, verbs: string[], small?: boolean}} props */
export function Controls({ item, verbs, small }) {
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const button = (/** @type {string} */ verb) => html`<button
    type="button" key=${verb} class="button ${small ? "small" : ""} ${verb === "cancel" ? "danger" : ""}"
    onClick=${() => (verb === "cancel" ? setAsking(true) : control(item, verb))}
  >${t(`web-do-${verb}`)}</button>`;
  return html`${verbs.filter((verb) => item.controls.includes(verb)).map(button)}
    ${
      isAsking &&
      html`<${Dialog} title=${t("web-cancel-title")} onClose=${close}>
        <p>${item.goal}</p>
        <p class="lead">${t("web-cancel-help")}</p>
        <div class="actions">
          <button type="button" class="button" onClick=${close}>${t("web-cancel-keep")}</button>
          <button type="button" class="button danger" onClick=${() => control(item, "cancel").then(close)}>${t("web-cancel-do")}</button>
        </div>
      <//>`
    }`;
}
