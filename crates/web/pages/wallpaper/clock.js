// The time, the date and the weather.

import { useStore } from "../lib/store.js";
import { language, t } from "../lib/words.js";
import { Icon } from "../ui/icon.js";
import { html } from "../vendor/preact.js";
import { minute, weather } from "./desk.js";
import { conditionOf, skyFor } from "./sky/looks.js";

/** @import { Desk, Weather } from "./types.js" */

/** The system's own locale knows whether its hours run to 12 or 24, so it is used if it has the same language. */
function locale() {
  const isSame = language.value === "en" && navigator.language.startsWith("en-");
  return isSame && /^en-[A-Z]{2}$/.test(navigator.language) ? navigator.language : language.value;
}

/** @param {number} ms */
export function dateWords(ms) {
  return new Date(ms).toLocaleDateString(locale(), { weekday: "long", month: "long", day: "numeric" });
}

/** @param {Weather} weather */
export function weatherWords({ temperature, code }) {
  return `${Math.round(temperature)}° ${t(`wall-weather-${conditionOf(code)}`)}`;
}

/** @param {{desk: Desk}} props */
export function Clock({ desk }) {
  const [time, { now, error }] = [useStore(minute), useStore(weather)];
  const parts = new Intl.DateTimeFormat(locale(), { hour: "numeric", minute: "2-digit" }).formatToParts(time);
  const part = (/** @type {Intl.DateTimeFormatPart} */ { type, value }) =>
    type === "dayPeriod" ? html`<small>${value}</small>` : value.trim();
  return html`
    <div class="wall-clock" data-widget="clock">
      <time>${parts.map(part)}</time>
      <p>${dateWords(time)}</p>
      ${
        now &&
        html`
          <p class="wall-weather" title=${t("wall-weather-credit")}>
            <${Icon} name=${skyFor(now)} />
            ${[weatherWords(now), desk.config.widgets.clock.place?.name].filter(Boolean).join(" · ")}
          </p>
        `
      }
      ${error && html`<p class="wall-weather" title=${error}>${t("wall-weather-unavailable")}</p>`}
    </div>
  `;
}
