// Bars, drawn as SVG with every figure also there as text.

import { language, t } from "../lib/words.js";
import { html } from "../vendor/preact.js";

/** @import { View } from "../vendor/preact.js" */

export const UNKNOWN = "–";

/** @param {number | null} rate */
export function percent(rate) {
  return rate === null ? UNKNOWN : rate.toLocaleString(language.value, { style: "percent" });
}

/**
 * A figure beside a bar that is `share` full, with a whisker over `range`.
 * @param {{share: number | null, range?: [number, number] | null, tone: string, children: View}} props
 */
export function Bar({ share, range, tone, children }) {
  const at = (/** @type {number} */ part) => `${part * 100}%`;
  return html`<div class="bar" data-tone=${tone}>
    <span>${children}</span>
    <svg aria-hidden="true">
      <rect class="track" y="3" width="100%" height="8" rx="4" />
      <rect y="3" width=${at(share ?? 0)} height="8" rx="4" />
      ${range && html`<line x1=${at(range[0])} x2=${at(range[1])} y1="7" y2="7" />`}
      ${range?.map((end) => html`<line x1=${at(end)} x2=${at(end)} y1="1" y2="13" />`)}
    </svg>
  </div>`;
}

/**
 * One stack for each day, from the bottom up.
 * @param {{title: string, top: (most: number) => string, legend?: View, days: {date: Date, about: string, stack: [string, number][]}[]}} props
 */
export function Columns({ title, top, legend, days }) {
  const most = Math.max(...days.map(({ stack }) => stack.reduce((sum, [, size]) => sum + size, 0)));
  const named = (/** @type {Date} */ date) =>
    date.toLocaleDateString(language.value, { month: "short", day: "numeric" });
  const column = (
    /** @type {(typeof days)[number]} */ { date, about, stack },
    /** @type {number} */ index,
  ) => {
    let y = 100;
    return html`<g>
      <title>${named(date)}: ${about}</title>
      <rect class="reach" x=${index} width="1" height="100" />
      ${stack.map(([tone, size]) => {
        const height = most > 0 ? (100 * size) / most : 0;
        y -= height;
        return html`<rect data-tone=${tone} x=${index + 0.14} y=${y} width="0.72" height=${height} />`;
      })}
    </g>`;
  };
  return html`<figure class="columns card">
    <figcaption><b>${title}</b><span>${top(most)}</span></figcaption>
    <svg role="img" aria-label=${title} viewBox="0 0 ${days.length} 100" preserveAspectRatio="none">${days.map(column)}</svg>
    <div class="axis"><span>${named(days[0].date)}</span>${legend}<span>${named(days[days.length - 1].date)}</span></div>
  </figure>`;
}

/** @param {{label: string, head: string[], children: View}} props */
export function Table({ label, head, children }) {
  return html`<div class="figures" role="region" aria-label=${label} tabindex="0">
    <table>
      <thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
      <tbody>${children}</tbody>
    </table>
  </div>`;
}

/**
 * A figure that carries its column's name, for a screen too narrow for columns.
 * @param {{of: string, tone?: string, children: View}} props
 */
export function Cell({ of, tone, children }) {
  return html`<td data-label=${t(`web-dash-${of}`)} data-tone=${tone}>${children}</td>`;
}
