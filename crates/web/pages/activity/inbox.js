// Questions, actions and uncertain calls. None takes the focus, so that no stray key can answer one.

import { visible } from "../lib/format.js";
import { href } from "../lib/route.js";
import { t } from "../lib/words.js";
import { dropSecondClick, Sentence, typed } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { html, useState } from "../vendor/preact.js";
import { Controls, control, post } from "./controls.js";

/** @import { Action, Item, Uncertain } from "./types.js" */
/** @import { View } from "../vendor/preact.js" */

/** @param {{icon: string, title: string, about: string, session: string | null, children: View}} props */
function Card({ icon, title, about, session, children }) {
  return html`<article class="approval" aria-label=${title} onClickCapture=${dropSecondClick}>
    <div class="approval-head">
      <${Icon} name=${icon} />
      <div><h3>${title}</h3><p>${about}</p></div>
      ${session && html`<a class="link" href=${href("chat", session)}>${t("web-thread")}</a>`}
    </div>
    ${children}
  </article>`;
}

/** All of the call, since that is what an answer is about. @param {{tool: string, target?: string, args: unknown}} props */
function Call({ tool, target, args }) {
  return html`<div class="approval-subject">
    <p><b>${tool}</b>${target && target !== tool && html`<code>${visible(target)}</code>`}</p>
    <p><code>${visible(JSON.stringify(args, null, 2))}</code></p>
  </div>`;
}

/** @param {{item: Item, action: Action}} props */
export function Approval({ item, action }) {
  const answer = (/** @type {string} */ verb) => control(item, verb, { nonce: action.nonce });
  return html`<${Card} icon="shield" title=${t("web-inbox-action")} about=${item.goal} session=${item.session}>
    <${Call} tool=${action.tool} target=${action.target} args=${action.args} />
    <p class="inbox-why"><${Sentence} text=${t("web-inbox-because", { reason: action.reason })} /></p>
    <div class="actions">
      <button type="button" class="button primary" onClick=${() => answer("confirm")}>${t("web-do-confirm")}</button>
      <button type="button" class="button" onClick=${() => answer("deny")}>${t("web-do-deny")}</button>
      <${Controls} item=${item} verbs=${["cancel"]} />
    </div>
  <//>`;
}

/** @param {{item: Item}} props */
export function Question({ item }) {
  const [note, setNote] = useState("");
  const takesAnswer = item.controls.includes("continue");
  return html`<${Card} icon="question" title=${t("web-inbox-question")} about=${item.goal} session=${item.session}>
    <p class="inbox-question"><${Sentence} text=${visible(item.reason)} /></p>
    ${
      takesAnswer &&
      html`<textarea
        class="field" rows="2" aria-label=${t("web-inbox-answer")} placeholder=${t("web-inbox-answer")}
        value=${note} onInput=${(/** @type {Event} */ event) => setNote(typed(event))}
      />`
    }
    <div class="actions">
      ${takesAnswer && html`<button type="button" class="button primary" onClick=${() => control(item, "continue", { note })}>${t("web-do-continue")}</button>`}
      <${Controls} item=${item} verbs=${["accept", "cancel"]} />
    </div>
  <//>`;
}

/** @param {{call: Uncertain, item?: Item}} props */
export function Doubt({ call, item }) {
  const { session, call_id } = call;
  const button = (/** @type {string} */ resolution) => html`<button
    type="button" class="button" onClick=${() => post("/api/recovery/reconcile", { session, call_id, resolution })}
  >${t(`web-found-${resolution}`)}</button>`;
  return html`<${Card} icon="alert" title=${t("web-inbox-doubt")} about=${item?.goal ?? session} session=${session}>
    <${Call} tool=${call.tool} args=${call.args} />
    <p class="inbox-why">${t("web-inbox-doubt-help")}</p>
    <div class="actions">${["completed", "not_fired", "cancel"].map(button)}</div>
  <//>`;
}
