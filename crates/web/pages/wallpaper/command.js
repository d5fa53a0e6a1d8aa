// The command bar: starts a run, shows how it is going, and takes the answer to whatever it asks.

import { Approval } from "../chat/approval.js";
import { Ending } from "../chat/gate.js";
import { get, openElsewhere, send, useLoaded } from "../lib/api.js";
import { follow } from "../lib/follow.js";
import { baseName } from "../lib/format.js";
import { Store, useStore } from "../lib/store.js";
import { maybe, t } from "../lib/words.js";
import { Badge, complain, IconButton, isComposing, Sentence, typed } from "../ui/controls.js";
import { Icon, Spinner } from "../ui/icon.js";
import { html, useEffect, useState } from "../vendor/preact.js";
import { changeWidget } from "./desk.js";

/** @import { News } from "../lib/follow.js" */
/** @import { Item, Permission, Receipt, RunSummary } from "../lib/session.js" */
/** @import { Desk } from "./types.js" */
/** @typedef {RunSummary & {task?: string, step?: string, reply?: Item & {kind: "reply"}, question?: Permission, receipt?: Receipt}} Job */

/** Outside the bar, so that a run is still followed when the bar is moved to another slot. */
const job = new Store(/** @type {Job | null} */ (null));

/** @param {Job} last @param {News} news @returns {Job} */
function after(last, news) {
  const { reply } = last;
  if (news.type === "append" && news.id === reply?.id)
    return { ...last, reply: { ...reply, text: reply.text + news.text } };
  if (news.type === "permission") return { ...last, question: news };
  if (news.type === "permission_closed") return { ...last, question: undefined };
  if (news.type === "done") return { ...last, receipt: news };
  const item = news.type === "put" ? news.item : null;
  switch (item?.kind) {
    case "prompt":
      return { ...last, task: item.text };
    case "reply":
      return { ...last, step: undefined, reply: item };
    case "call":
      return {
        ...last,
        reply: undefined,
        step: `${maybe(`tool-${item.name}`) ?? item.name} ${item.summary.subject}`,
      };
    case "check":
      return { ...last, step: maybe(`web-check-on-${item.on}`) };
    default:
      return last;
  }
}

/** @param {RunSummary} run */
async function watch(run) {
  const isCurrent = () => job.value?.run === run.run;
  job.set(run);
  const onNews = (/** @type {News[]} */ batch) =>
    job.value && isCurrent() && job.set(batch.reduce(after, job.value));
  await follow(run.run, onNews, new AbortController().signal);
  // The page was out of sight for so long that the server let the run go. Its thread has what it did.
  if (isCurrent() && !job.value?.receipt) job.set(null);
}

/** After a reload, a run may be under way, and perhaps waiting for an answer. */
async function takeUp() {
  /** @type {{runs: RunSummary[]}} */
  const { runs } = await get("/api/pulse");
  if (runs[0] && !job.value) watch(runs[0]);
}

/** @param {{desk: Desk}} props */
export function CommandBar({ desk }) {
  const [current, [text, setText], [isSending, setSending]] = [useStore(job), useState(""), useState(false)];
  const [looks, setLooks] = useState(0);
  /** @type {{data?: {projects: string[]}}} */
  const { data } = useLoaded("/api/projects", looks);
  useEffect(() => void takeUp().catch(() => {}), []);
  // At sign-in the server starts in the home folder, which is seldom what a task is about.
  const known = [...(data?.projects ?? [])].sort((a, b) => Number(a === desk.home) - Number(b === desk.home));
  const folders = [...new Set([desk.config.widgets.command.cwd, ...known].filter(Boolean))];
  const isBusy = current && !current.receipt;

  const submit = async () => {
    if (!text.trim() || isSending) return;
    setSending(true);
    try {
      const order = { text, session: current?.session };
      if (isBusy) await send("POST", "/api/steer", order);
      else watch(await send("POST", "/api/runs", { ...order, cwd: folders[0] }));
      setText("");
    } catch (error) {
      complain(error);
    }
    setSending(false);
  };
  const picker = html`
    <label class="wall-folder" title=${folders[0]}>
      <${Icon} name="folder" />
      <span>${baseName((folders[0] ?? "").replaceAll("\\", "/"))}</span>
      <select
        aria-label=${t("wall-folder")}
        value=${folders[0]}
        onChange=${(/** @type {Event} */ event) => changeWidget("command", { cwd: typed(event) })}
      >
        ${folders.map((folder) => html`<option value=${folder}>${folder}</option>`)}
      </select>
    </label>
  `;
  const hint = isBusy ? "wall-steer" : current ? "wall-follow-up" : "wall-ask";
  return html`
    <section class="wall-command glass" data-widget="command" aria-label=${t("wall-widget-command")}>
      ${current && html`<${Progress} job=${current} />`}
      <div class="wall-command-line">
        <input
          aria-label=${t("wall-task")}
          placeholder=${t(hint, { name: desk.name })}
          autocomplete="off"
          value=${text}
          onFocus=${() => setLooks(looks + 1)}
          onInput=${(/** @type {Event} */ event) => setText(typed(event))}
          onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "Enter" && !isComposing(event) && submit()}
        />
        ${!current && picker}
        <button type="button" class="round" aria-label=${t("wall-send")} disabled=${!text.trim()} onClick=${submit}>
          <${Icon} name="send" />
        </button>
      </div>
    </section>
  `;
}

/** @param {{job: Job}} props */
function Progress({ job: { session, workspace, task, step, reply, question, receipt } }) {
  const ending = (/** @type {Receipt} */ last) => html`
    ${reply && html`<p class="wall-answer"><${Sentence} text=${reply.text} /></p>`}
    <${Ending} receipt=${last} />
    <p><${Sentence} text=${last.reason} /></p>
  `;
  const open = () => openElsewhere("/api/window/app", { session }).catch(complain);
  const stop = () => send("POST", "/api/stop", { session }).catch(complain);
  return html`
    <div class="wall-run">
      <div class="wall-run-head">
        ${receipt ? html`<${Badge} verdict=${receipt.verdict} />` : !question && html`<${Spinner} />`}
        <b>${task}</b>
        <${IconButton} icon="arrow" label=${t("wall-open-thread")} onClick=${open} />
        ${
          receipt
            ? html`<${IconButton} icon="close" label=${t("wall-dismiss")} onClick=${() => job.set(null)} />`
            : html`<${IconButton} icon="stop" label=${t("web-stop")} onClick=${stop} />`
        }
      </div>
      <div role="status">
        ${receipt ? ending(receipt) : !question && html`<p class="wall-step">${step ?? t("web-working")}</p>`}
      </div>
      ${question && html`<${Approval} key=${question.id} question=${question} workspace=${workspace} />`}
    </div>
  `;
}
