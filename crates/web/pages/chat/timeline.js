// One turn: what was asked, each step, and the gate.

import { duration, visible } from "../lib/format.js";
import { memo } from "../lib/store.js";
import { maybe, t } from "../lib/words.js";
import { Fold, Sentence } from "../ui/controls.js";
import { Diff, DiffStat } from "../ui/diff.js";
import { Icon, Spinner } from "../ui/icon.js";
import { Markdown } from "../ui/markdown.js";
import { html, useEffect, useState } from "../vendor/preact.js";
import { Approval } from "./approval.js";
import { Gate } from "./gate.js";
import { outcome } from "./proof.js";

/** @import { RunSummary } from "../lib/types.js" */
/** @import { Thread } from "./thread.js" */
/** @import { Call, Check, Edit, Item, Turn } from "./turn.js" */

const TAIL_LINES = 5;
const TELLING_ARGUMENTS = ["command", "pattern", "path", "file_path", "url", "query", "task"];
/** @type {Record<string, string>} */
const TOOL_ICONS = {
  read_file: "file",
  write_file: "edit",
  edit_file: "edit",
  bash: "terminal",
  grep: "search",
  glob: "search",
  code_search: "search",
  verify: "test",
  web_fetch: "globe",
  web_search: "globe",
};

export const TurnView = memo(
  (/** @type {{thread: Thread, turn: Turn, live: RunSummary | null, canAccept: boolean}} */ props) => {
    const { turn, live } = props;
    const isLive = live !== null && !turn.receipt;
    const workspace = props.thread.shown.value.info?.workspace ?? "";
    return html`
      <article class="turn">
        ${
          turn.prompt &&
          html`
            <${Bubble} text=${turn.prompt.text} attachments=${turn.prompt.attachments} />
          `
        }
        <div class="steps">
          ${turn.items.map((item) => html`<${Step} item=${item} isLive=${isLive} workspace=${workspace} />`)}
        </div>
        ${turn.queued.map((text) => html`<${Bubble} text=${text} note=${t("web-queued")} />`)}
        ${isLive && !turn.question && html`<${Working} since=${live.started_ms} />`}
        <${Gate} ...${props} isLive=${isLive} />
        ${
          turn.question &&
          html`
            <${Approval} key=${turn.question.id} question=${turn.question} workspace=${workspace} />
          `
        }
      </article>
    `;
  },
);

/** @param {{text: string, attachments?: string[], note?: string}} props */
function Bubble({ text, attachments = [], note }) {
  return html`
    <div class="said">
      <div class="bubble" tabindex=${text.length > 400 || text.split("\n").length > 10 ? 0 : undefined}>
        ${text}
      </div>
      ${
        attachments.length > 0 &&
        html`
          <div class="attachments">
            ${attachments.map(
              (name) => html`
                <span class="attachment">
                  <${Icon} name="attach" />
                  <span>${name}</span>
                </span>
              `,
            )}
          </div>
        `
      }
      ${note && html`<small>${note}</small>`}
    </div>
  `;
}

/** @param {{since: number}} props */
function Working({ since }) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.floor((now - since) / 1000);
  return html`
    <p class="working">
      <${Spinner} />
      ${t("web-working")}${seconds > 0 && ` · ${duration(seconds * 1000)}`}
    </p>
  `;
}

const Step = memo(
  (/** @type {{item: Item, isLive: boolean, workspace: string}} */ { item, isLive, workspace }) => {
    switch (item.kind) {
      case "token":
        return item.text.trim() && html`<${Markdown} text=${item.text} />`;
      case "thinking":
      case "told":
        return html`
          <${Fold}
            class="step"
            summary=${html`
              <${Icon} name=${item.kind === "told" ? "info" : "thought"} />
              <b>${t(item.kind === "told" ? "web-told" : "web-thought")}</b>
              <span class="subject plain">${item.text.slice(0, 200)}</span>
            `}
          >
            ${() => html`<p class="thought">${item.text}</p>`}
          <//>
        `;
      case "steer":
        return html`<${Bubble} text=${item.text} note=${t("web-steered")} />`;
      case "note":
        return html`
          <p class="note">
            <${Icon} name=${item.icon} />
            <span>
              <${Sentence}
                text=${visible(item.text ?? t(item.id ?? "", item.values)).replaceAll(`${workspace}/`, "")}
              />
            </span>
          </p>
        `;
      case "edit":
        return html`<${EditStep} label=${t("tool-edit_file")} edit=${item} />`;
      case "check":
        return html`<${CheckStep} check=${item} isLive=${isLive} />`;
      case "tool":
        return item.edit
          ? html`<${EditStep} label=${maybe(`tool-${item.name}`) ?? item.name} edit=${item.edit} />`
          : html`<${CallStep} call=${item} isLive=${isLive} workspace=${workspace} />`;
    }
  },
);

/** @param {{label: string, edit: Edit}} props */
function EditStep({ label, edit }) {
  const count = (/** @type {RegExp} */ start) => edit.diff.match(start)?.length ?? 0;
  const summary = html`<${Icon} name="edit" /><b>${label}</b><span class="subject">${visible(edit.path)}</span>
    <${DiffStat} added=${count(/^\+/gm)} removed=${count(/^-/gm)} />`;
  return html`
    <${Fold} class="step" summary=${summary}>
      ${() => html`<${Diff} path=${edit.path} diff=${edit.diff} />`}
    <//>
  `;
}

/** @param {{call: Call, isLive: boolean, workspace: string}} props */
function CallStep({ call, isLive, workspace }) {
  const isRunning = call.ok === undefined && isLive;
  const telling = TELLING_ARGUMENTS.find((name) => typeof call.args[name] === "string");
  const subject = telling ? String(call.args[telling]) : JSON.stringify(call.args);
  const isAlone = telling && Object.keys(call.args).length === 1;
  const given = isAlone ? subject : JSON.stringify(call.args, null, 2);
  const summary = html`
    ${isRunning ? html`<${Spinner} />` : html`<${Icon} name=${TOOL_ICONS[call.name] ?? "plug"} />`}
    <b>${maybe(`tool-${call.name}`) ?? call.name}</b>
    <span class="subject">${visible(subject.slice(0, 300)).replaceAll(`${workspace}/`, "")}</span>
    ${call.ok === false && html`<span class="aside" data-tone="failed">${t("web-call-failed")}</span>`}
    ${call.ok === undefined && !isLive && html`<span class="aside">${t("web-interrupted")}</span>`}
    ${(call.wallMs ?? 0) >= 1000 && html`<span class="aside">${duration(call.wallMs ?? 0)}</span>`}
  `;
  return html`
    <${Fold} class="step" summary=${summary}>
      ${() => html`
        ${!/^.{0,40}$/.test(given) && html`<pre class="output arguments" tabindex="0">${visible(given)}</pre>`}
        <${Output} text=${call.output} />
      `}
    <//>
    ${isRunning && html`<${Tail} text=${call.output} />`}
  `;
}

/** @param {{check: Check, isLive: boolean}} props */
function CheckStep({ check, isLive }) {
  const { result } = check;
  // Red without the change is the first half of a proof, and must not look like bad news.
  const expectsFailure = ["start", "before", "repeat", "broken"].includes(check.on);
  const tone = expectsFailure ? "unchanged" : result?.passed ? "verified" : "failed";
  const summary = html`
    ${!result && isLive ? html`<${Spinner} />` : html`<${Icon} name="test" />`}
    <b>${t(`web-check-on-${check.on}`)}</b>
    <span class="subject">${check.cmd}</span>
    ${
      result &&
      html`
        <span class="aside" data-tone=${tone}>${outcome(result)}</span>
      `
    }
    ${!result && !isLive && html`<span class="aside">${t("web-interrupted")}</span>`}
  `;
  return html`
    <${Fold} class="step" summary=${summary}>
      ${() => html`
        <${Output} text=${check.output || result?.tests?.failing.join("\n") || t("web-output-not-kept")} />
      `}
    <//>
    ${!result && isLive && html`<${Tail} text=${check.output} />`}
  `;
}

/** @param {{text: string}} props */
function Output({ text }) {
  return html`<pre class="output" tabindex="0">${text.trimEnd() || t("web-no-output")}</pre>`;
}

/** @param {{text: string}} props */
function Tail({ text }) {
  const lines = text.slice(-2000).trimEnd().split("\n").slice(-TAIL_LINES);
  return text.trim() && html`<pre class="tail">${lines.join("\n")}</pre>`;
}
