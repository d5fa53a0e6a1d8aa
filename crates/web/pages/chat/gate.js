// The gate: the verdict, the evidence for it, the change and the receipt. The verdict is the server's alone.

import { messageOf, send } from "../lib/api.js";
import { visible, withLocalTimes } from "../lib/format.js";
import { t } from "../lib/words.js";
import { Callout, complain, dropSecondClick, Sentence, VERDICT_ICONS } from "../ui/controls.js";
import { Hunks, wereTried } from "../ui/hunks.js";
import { Icon } from "../ui/icon.js";
import { html, useState } from "../vendor/preact.js";
import { Changes } from "./changes.js";
import { Claims } from "./claims.js";
import { NextSteps } from "./next-steps.js";
import { proofOf, Stages, Tests } from "./proof.js";
import { ReceiptLine } from "./receipt.js";
import { receiptOf } from "./turn.js";

/** @import { Receipt, Turn } from "../lib/session.js" */
/** @import { Thread } from "./thread.js" */

const MAX_NAMED = 12;

/** @param {{thread: Thread, turn: Turn, isLive: boolean, role: import("./turn.js").Role}} props */
export function Gate({ thread, turn, isLive, role }) {
  const { checkpoint } = turn;
  const receipt = isLive ? null : receiptOf(turn);
  const proof = proofOf(turn.items, receipt, isLive);
  const note = (/** @type {string} */ icon, /** @type {string} */ text) =>
    html`<p class="note"><${Icon} name=${icon} /><span><${Sentence} text=${text} /></span></p>`;
  if (!receipt && !isLive) return note("alert", t("web-no-receipt"));
  // Such a run is not judged. Why the latest one stopped is on the work's own card.
  if (receipt && role.isStretch && !isJudged(receipt))
    return !role.isLast && note("pause", withLocalTimes(visible(messageOf(receipt.error))));
  if (!receipt && !proof) return null;
  if (receipt?.verdict === "unchanged") {
    return html`
      <${Ending} receipt=${receipt} />
      <${Others} receipt=${receipt} />
      <${ReceiptLine} receipt=${receipt} lead=${t("web-verdict-unchanged")} />
    `;
  }
  const tone = receipt?.verdict ?? "working";
  const reason = receipt ? briefly(receipt, proof?.stages ?? []) : t("web-gate-open-help");
  return html`
    ${receipt && html`<${Ending} receipt=${receipt} />`}
    <section class="gate" data-tone=${tone} data-undone=${checkpoint?.undone ? "" : undefined}>
      <div class="gate-head">
        <span class="seal" key=${tone}><${Icon} name=${VERDICT_ICONS[tone] ?? "test"} /></span>
        <div>
          <h2>${receipt ? t(`web-verdict-${receipt.verdict}`) : t("web-gate-open")}</h2>
          <p><${Sentence} text=${reason} /></p>
        </div>
      </div>
      ${
        proof &&
        html`
          <div class="gate-proof">
            <p class="gate-command">
              <code>${proof.command}</code>
              <span>${t(`web-source-${proof.source}`)}</span>
            </p>
            <${Stages} stages=${proof.stages} isLive=${isLive} verdict=${receipt?.verdict} />
            ${receipt && html`<${Tests} stages=${proof.stages} receipt=${receipt} />`}
            ${receipt && html`<${Hunks} hunks=${receipt.hunks} />`}
          </div>
        `
      }
      ${
        (tone === "tests_changed" || tone === "suspect" || (turn.can_accept && !isLive)) &&
        html`<${Review} thread=${thread} turn=${turn} isSuspect=${tone === "suspect"} cause=${receipt?.cause} />`
      }
      ${receipt?.allow_suspect && html`<p class="gate-remark">${t("web-suspect-accepted")}</p>`}
      ${receipt?.allow_test_changes && html`<p class="gate-remark">${t("web-judged-by-final")}</p>`}
      ${receipt && html`<${Others} receipt=${receipt} /><${Claims} claims=${receipt.claims} items=${turn.items} />`}
      ${
        receipt &&
        receipt.changed.length > 0 &&
        (checkpoint || !role.isStretch) &&
        html`
          <${Changes}
            thread=${thread}
            checkpoint=${checkpoint}
            paths=${receipt.changed}
            hunks=${hunksOfDiff(thread, turn, receipt)}
          />
        `
      }
      ${receipt && role.isLatestChange && !checkpoint?.undone && html`<${NextSteps} thread=${thread} receipt=${receipt} />`}
      ${receipt && !role.isStretch && html`<${ReceiptLine} receipt=${receipt} />`}
    </section>
  `;
}

/** @param {Receipt} receipt */
export function isJudged({ stop }) {
  return stop !== "suspended" && stop !== "cancelled";
}

/** @param {{receipt: Receipt}} props */
function Others({ receipt: { others, shared } }) {
  const remark = (/** @type {string} */ id, /** @type {string[]} */ paths) => {
    const files = visible(paths.slice(0, MAX_NAMED).join(", ")) + (paths.length > MAX_NAMED ? ", …" : "");
    return paths.length > 0 && html`<p class="gate-remark">${t(id, { files })}</p>`;
  };
  return [remark("web-others", others), remark("web-shared", shared)];
}

/**
 * The hunks whose line numbers are those of the turn's own diff. A file with two authors was judged without the
 * other's lines, and a turn that was accepted late was judged with the turns after it.
 * @param {Thread} thread
 * @param {Turn} turn
 * @param {Receipt} receipt
 */
function hunksOfDiff(thread, turn, { hunks, shared }) {
  const next = thread.shown.value.turns.find((each) => each.index === turn.index + 1);
  const wasAcceptedLate = (next?.items[0]?.id ?? Infinity) < (turn.outcome ?? 0);
  return wereTried(hunks) && !wasAcceptedLate ? hunks.filter((hunk) => !shared.includes(hunk.path)) : [];
}

/**
 * Why the work ended, unless it was simply done.
 * @param {{receipt: Receipt}} props
 */
export function Ending({ receipt: { stop, error } }) {
  if (stop === "done") return null;
  const tone =
    stop === "error" ? "failed" : stop === "cancelled" || stop === "suspended" ? "unchanged" : "unproven";
  const title = stop === "blocked" && error ? t("web-stop-by-hook") : t(`web-stop-${stop}`);
  return html`<${Callout} tone=${tone} icon=${stop === "cancelled" ? "stop" : "info"}>
    <b>${title}</b> ${stop !== "cancelled" && html`<${Sentence} text=${messageOf(error)} />`}
  <//>`;
}

/** @param {{thread: Thread, turn: Turn, isSuspect: boolean, cause?: Receipt["cause"]}} props */
function Review({ thread, turn, isSuspect, cause }) {
  const doubt = cause === "special_cases" ? "web-review-special-cases" : "web-review-suspect";
  const [isSending, setSending] = useState(false);
  const accept = async () => {
    setSending(true);
    await send("POST", "/api/accept-tests", { session: thread.id, turn: turn.index }).catch(complain);
    await thread.refresh();
    setSending(false);
  };
  return html`
    <div class="gate-review" onClickCapture=${dropSecondClick}>
      <p>${isSuspect ? t(doubt) : t("web-review-help")}</p>
      ${
        turn.can_accept &&
        html`
          <button type="button" class="button" disabled=${isSending} onClick=${accept}>
            ${isSuspect ? t("web-accept-suspect") : t("web-accept-tests")}
          </button>
        `
      }
    </div>
  `;
}

/**
 * The reason, less the tests that the card's table shows better.
 * @param {Receipt} receipt
 * @param {import("./proof.js").Stage[]} stages
 */
function briefly({ reason, verdict, cause }, stages) {
  if (cause === "no_check") return `${reason} ${t("web-no-check-help")}`;
  if (verdict !== "failed" && verdict !== "tests_changed") return reason;
  const tabled = stages.flatMap((stage) => stage.result?.tests?.failing ?? []);
  const isTabled = (/** @type {string} */ list) => tabled.some((name) => list.startsWith(name));
  return reason.replace(/ \((.+?)\)(?=[.,;])/, (all, list) => (isTabled(list) ? "" : all));
}
