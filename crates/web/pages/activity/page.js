// Work that goes on while nobody watches. Other processes do it, so this page asks again every few seconds.

import { useLoaded } from "../lib/api.js";
import { when } from "../lib/format.js";
import { href } from "../lib/route.js";
import { useStore } from "../lib/store.js";
import { language, maybe, t } from "../lib/words.js";
import { ColumnPage } from "../shell/header.js";
import { Callout, Sentence } from "../ui/controls.js";
import { Group, Remark, Row } from "../ui/rows.js";
import { html, useEffect, useRef } from "../vendor/preact.js";
import { Controls, look, lookAgain, State } from "./controls.js";
import { Approval, Doubt, Question } from "./inbox.js";

/** @import { Activity, Automation, Health, Item } from "./types.js" */
/** @import { View } from "../vendor/preact.js" */

const LOOK_EVERY_MS = 2500;

/** For what is still to come, where the day alone would not do. @param {number} ms */
function moment(ms) {
  const parts = /** @type {const} */ ({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  return new Date(ms).toLocaleString(language.value, parts);
}

export function ActivityPage() {
  /** @type {{data?: Activity, error?: string}} */
  const { data, error } = useLoaded("/api/activity", useStore(look));
  // An answer that is being typed must outlast a look that fails.
  const latest = useRef(data);
  latest.current = data ?? latest.current;
  useEffect(() => {
    const timer = setInterval(() => document.hidden || lookAgain(), LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }, []);
  return html`
    <${ColumnPage} class="activity" title=${t("web-page-activity")}>
      ${error && html`<${Callout}><${Sentence} text=${error} /><//>`}
      ${latest.current && html`<${Sections} activity=${latest.current} />`}
    <//>`;
}

/** @param {{activity: Activity}} props */
function Sections({ activity }) {
  const { missions, specialists, jobs, automations, health } = activity;
  const row = (/** @type {Item} */ item) => html`<${WorkRow} key=${item.id} item=${item} />`;
  const family = (/** @type {Item} */ mission) => [
    mission,
    ...specialists.filter((each) => each.parent === mission.id),
  ];
  const isServed = health.workers.some(({ worker, state }) => worker === "jobd" && state === "running");
  return html`
    ${!isServed && health.queued + health.waiting > 0 && html`<${Callout} tone="asking"><${Sentence} text=${t("web-no-daemon")} /><//>`}
    <${Inbox} activity=${activity} />
    <${Section} name="missions">
      ${missions.length > 0 ? missions.flatMap(family).map(row) : html`<${Remark} text=${t("web-no-missions")} />`}
    <//>
    ${jobs.length > 0 && html`<${Section} name="jobs">${jobs.map(row)}<//>`}
    ${automations.length > 0 && html`<${Section} name="automations">${automations.map(automationRow)}<//>`}
    <${Workers} health=${health} />`;
}

/** @param {{activity: Activity}} props */
function Inbox({ activity: { inbox, recovery } }) {
  const cards = [
    ...recovery.map(
      (call) =>
        html`<${Doubt} key=${call.session + call.call_id} call=${call} item=${inbox.find(({ id }) => id === call.item)} />`,
    ),
    ...inbox
      .filter(({ id }) => !recovery.some((call) => call.item === id))
      .map((item) =>
        item.pending
          ? html`<${Approval} key=${item.pending.nonce} item=${item} action=${item.pending} />`
          : html`<${Question} key=${item.id + item.updated_ms} item=${item} />`,
      ),
  ];
  if (cards.length === 0)
    return html`<${Section} name="inbox"><${Remark} text=${t("web-inbox-empty")} /><//>`;
  return html`<section class="group" aria-label=${t("web-activity-inbox")}>
    <h2>${t("web-activity-inbox")}</h2>
    <div class="inbox">${cards}</div>
  </section>`;
}

/** @param {{name: string, children: View}} props */
function Section({ name, children }) {
  const title = t(`web-activity-${name}`);
  return html`<${Group} title=${title} aria-label=${title}>${children}<//>`;
}

/** @param {{item: Item}} props */
function WorkRow({ item }) {
  const isInInbox = item.state === "needs_you" || item.state === "recovery_required";
  const time = item.wake_ms ? t("web-wakes", { time: moment(item.wake_ms) }) : when(item.updated_ms);
  return html`<div class="row work" data-kind=${item.kind}>
    <div class="row-text">
      ${item.session ? html`<a href=${href("chat", item.session)}>${item.goal}</a>` : html`<b>${item.goal}</b>`}
      <p class="work-facts"><${State} state=${item.state} /><span class="key">${item.id}</span><time>${time}</time></p>
      ${!isInInbox && item.reason && html`<p><${Sentence} text=${item.reason} /></p>`}
    </div>
    ${
      !isInInbox &&
      item.controls.length > 0 &&
      html`<div class="actions"><${Controls} small item=${item} verbs=${["check", "pause", "resume", "accept", "cancel"]} /></div>`
    }
  </div>`;
}

/** @param {Automation} automation */
function automationRow({ id, enabled, trigger, next_ms: next, fault, note, runs: [last] }) {
  const timing = enabled ? next && t("web-next", { time: moment(next) }) : t("web-automation-off");
  return html`<div class="row work" key=${id}>
    <div class="row-text">
      ${last?.session ? html`<a href=${href("chat", last.session)}>${id}</a>` : html`<b>${id}</b>`}
      <p class="work-facts">
        ${last && html`<${State} state=${last.state} />`}<span>${maybe(`web-trigger-${trigger}`) ?? trigger}</span><span>${timing}</span>
      </p>
      ${(fault ?? note) && html`<p class=${fault ? "problem" : ""}><${Sentence} text=${fault ?? note} /></p>`}
    </div>
  </div>`;
}

/** @param {{health: Health}} props */
function Workers({ health: { workers, notifications } }) {
  const row = (
    /** @type {Health["workers"][0]} */ { worker, state, detail },
  ) => html`<${Row} key=${worker} title=${worker} text=${detail}>
    <span class="aside">${maybe(`web-worker-${state}`) ?? state}</span>
  <//>`;
  return html`<${Section} name="workers">
    ${workers.length > 0 ? workers.map(row) : html`<${Remark} text=${t("web-no-workers")} />`}
    ${
      notifications.dead > 0 &&
      html`<div class="row"><div class="row-text">
        <p class="problem"><${Sentence} text=${t("web-dead-letters", { count: notifications.dead })} /></p>
      </div></div>`
    }
  <//>`;
}
