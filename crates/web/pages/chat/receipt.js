import { compact, duration, money } from "../lib/format.js";
import { language, maybe, t } from "../lib/words.js";
import { Fold } from "../ui/controls.js";
import { html } from "../vendor/preact.js";

/** @import { Receipt } from "../lib/session.js" */

/** @param {{receipt: Receipt, lead?: string}} props */
export function ReceiptLine({ receipt, lead }) {
  const prompt = receipt.total_tokens - receipt.output_tokens;
  const hasSpent = receipt.total_tokens > 0;
  const facts = [
    hasSpent && cost(receipt),
    hasSpent &&
      t(receipt.usage_estimated ? "web-tokens-about" : "web-tokens", {
        count: compact(receipt.total_tokens),
      }),
    receipt.cache_read > 0 && t("web-cached", { percent: Math.round((100 * receipt.cache_read) / prompt) }),
    duration(receipt.wall_ms),
  ];
  const summary = html`
    <b>${lead ?? t("web-receipt")}</b>
    <span class="subject plain">${facts.filter(Boolean).join(" · ")}</span>
  `;
  return html`<${Fold} class="receipt" summary=${summary}>${() => html`<${Details} receipt=${receipt} />`}<//>`;
}

/**
 * An unknown cost is never shown as nothing.
 * @param {Receipt} receipt
 */
function cost({ cost_usd: dollars, billing }) {
  if (billing === "local" && !dollars) return t("web-billing-local");
  return dollars === null ? t("cost-unknown") : money(dollars);
}

/** @param {{receipt: Receipt}} props */
function Details({ receipt }) {
  const count = (/** @type {number} */ number) => number.toLocaleString(language.value);
  const rows = {
    cost: cost(receipt),
    billing: maybe(`web-billing-${receipt.billing}`) ?? receipt.billing,
    model: receipt.model,
    worker: receipt.runner,
    input: count(receipt.input_tokens),
    output: count(receipt.output_tokens),
    "cache-read": count(receipt.cache_read),
    "cache-written": count(receipt.cache_creation),
    turns: count(receipt.turns),
    calls: count(receipt.tool_calls),
    sandbox: receipt.sandbox,
    session: receipt.session,
  };
  const row = (/** @type {string[]} */ [name, value]) =>
    html`<div><dt>${t(`web-receipt-${name}`)}</dt><dd>${value}</dd></div>`;
  return html`<dl class="facts">${Object.entries(rows).map(row)}</dl>`;
}
