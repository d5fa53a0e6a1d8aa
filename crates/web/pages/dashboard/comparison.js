// One comparison: how each harness stands, and every trial.

import { compact, duration, money, when } from "../lib/format.js";
import { t } from "../lib/words.js";
import { Fold, Sentence } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { html } from "../vendor/preact.js";
import { Bar, Cell, percent, Table, UNKNOWN } from "./charts.js";

/** @import { Comparison, Standing, Trial } from "./types.js" */

/** @type {Record<string, [string, string]>} a tone and an icon */
const MARKS = {
  solved: ["verified", "check"],
  "false-done": ["failed", "alert"],
  unsolved: ["other", "close"],
  error: ["other", "equal"],
};

/** @param {{comparison: Comparison}} props */
export function ComparisonCard({ comparison }) {
  const { id, model, source, standings, complete, confined } = comparison;
  const tasks = Object.keys(comparison.tasks);
  const head = ["harness", "pass-rate", "false-done", "tokens", "cached", "cost", "time"].map((name) =>
    t(`web-dash-${name}`),
  );
  const facts = [
    when(comparison.started_ms),
    t("web-dash-tasks", { count: tasks.length }),
    !source && "Harbor",
  ];
  const marks = (/** @type {string} */ task, /** @type {string} */ harness) =>
    comparison.trials.filter((trial) => trial.task === task && trial.harness === harness).map(mark);
  const grid =
    () => html`<${Table} label="${t("web-dash-each-task")} ${id}" head=${[t("web-dash-task"), ...standings.map(({ harness }) => harness)]}>
    ${tasks.map((task) => html`<tr><th scope="row">${task}</th>${standings.map(({ harness }) => html`<td>${marks(task, harness)}</td>`)}</tr>`)}
  <//>`;
  return html`<article class="card comparison">
    <div class="row"><div class="row-text">
      <b>${model}</b><span class="key">${id}</span>
      <p>${facts.filter(Boolean).join(" · ")}</p>
      ${source && !complete && html`<p class="pin"><span><${Sentence} text=${t("web-dash-unfinished", { id })} /></span></p>`}
      ${source && !confined && html`<p class="pin">${t("web-dash-unconfined")}</p>`}
    </div></div>
    <${Table} label=${id} head=${head}>${standings.map(row)}<//>
    <${Fold} class="trials" summary=${t("web-dash-each-task")}>${grid}<//>
  </article>`;
}

/** @param {Standing} standing */
function row({ harness, version, solved, trials, pass_rate: rate, interval, usage, ...rest }) {
  const tokens = usage.input + usage.cache_read + usage.cache_write + usage.output;
  const range = interval && t("web-dash-interval", { low: percent(interval[0]), high: percent(interval[1]) });
  return html`<tr key=${harness}>
    <th scope="row">${harness} <small>${version}</small></th>
    <${Cell} of="pass-rate">
      <${Bar} tone="verified" share=${rate} range=${interval}>${percent(rate)} <small>${solved}/${trials}</small><//>
      <small>${range}</small>
    <//>
    <${Cell} of="false-done" tone=${rest.false_claims ? "failed" : undefined}>
      ${percent(rest.false_claim_rate)}${rest.false_claims ? html` <small>(${rest.false_claims})</small>` : ""}
    <//>
    <${Cell} of="tokens">${usage.estimated && "~"}${compact(tokens)}<//>
    <${Cell} of="cached">${percent(rest.cache_rate)}<//>
    <${Cell} of="cost">${rest.cost_usd === null ? UNKNOWN : money(rest.cost_usd)}<//>
    <${Cell} of="time">${duration(rest.wall_ms)}<//>
  </tr>`;
}

/** @param {Trial} trial */
function mark({ solved, claimed, ending }) {
  const failure = claimed ? "false-done" : "unsolved";
  const name = ending === "error" ? "error" : solved ? "solved" : failure;
  const [tone, icon] = MARKS[name];
  const label = t(`web-dash-${name}`);
  return html`<span class="trial" role="img" data-tone=${tone} aria-label=${label} title=${label}><${Icon} name=${icon} /></span>`;
}
