// The version that is running, and the way to a newer or the previous one.

import { messageOf, send, useLoaded } from "../lib/api.js";
import { when } from "../lib/format.js";
import { known, link, pulse, runs } from "../lib/server.js";
import { useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { Sentence } from "../ui/controls.js";
import { Row } from "../ui/rows.js";
import { html, useEffect, useState } from "../vendor/preact.js";

/**
 * @typedef {object} Standing
 * @property {string} current
 * @property {boolean} has_feed
 * @property {boolean} available
 * @property {number | null} checked_ms
 * @property {string | null} latest
 * @property {string | null} page
 * @property {string | null} previous
 * @property {string | null} stale_extension
 */

/** The first rows of the Updates group. */
export function Updates() {
  const [step, setStep] = useState("");
  const [said, say] = useState({ text: "", isProblem: false });
  const isUp = useStore(link) === "up";
  const isBusy = useStore(runs).length > 0;
  /** @type {{data?: Standing, error?: string}} */
  const { data, error } = useLoaded(isUp ? "/api/update" : null, `${useStore(pulse)} ${step}`);
  useEffect(() => setStep((now) => (isUp && now === "restart" ? "" : now)), [isUp]);

  const take = async (/** @type {string} */ action) => {
    setStep(action);
    say({ text: "", isProblem: false });
    try {
      /** @type {{installed?: string, package?: string}} */
      const done = await send("POST", `/api/update/${action}`);
      if (done.package) say({ text: t("web-update-package", { path: done.package }), isProblem: false });
      setStep(done.installed ? "restart" : "");
    } catch (failure) {
      say({ text: messageOf(failure), isProblem: true });
      setStep("");
    }
  };
  const button = (/** @type {string} */ action, /** @type {string} */ label, kind = "") =>
    known().owner &&
    html`<button type="button" class="button ${kind}" disabled=${step !== ""} onClick=${() => take(action)}>
      ${label}
    </button>`;

  if (!data)
    return error && html`<div class="row"><p class="problem"><${Sentence} text=${error} /></p></div>`;
  return html`
    <div class="row">
      <div class="row-text">
        <b>Collie ${data.current}</b>
        <p role="status">
          <${Sentence} text=${step ? t(`web-update-step-${step}`) : summary(data)} />${" "}
          ${
            data.available &&
            data.page?.startsWith("https://") &&
            !step &&
            html`<a href=${data.page} target="_blank" rel="noreferrer">${t("web-update-notes")}</a>`
          }
        </p>
        ${data.available && isBusy && html`<p>${t("web-update-stops-runs")}</p>`}
        ${said.text && html`<p role="alert" class=${said.isProblem ? "problem" : ""}><${Sentence} text=${said.text} /></p>`}
        ${
          data.stale_extension &&
          html`<p class="problem">
            <${Sentence} text=${t("web-update-stale-extension", { version: data.stale_extension })} />
          </p>`
        }
      </div>
      ${data.available ? button("install", t("web-update-install"), "primary") : data.has_feed && button("check", t("web-update-check"))}
    </div>
    ${
      data.previous &&
      html`<${Row}
        title=${t("web-update-previous", { version: data.previous })} text=${t("web-update-previous-help")}
      >
        ${button("rollback", t("web-update-rollback"))}
      <//>`
    }
  `;
}

/** @param {Standing} standing */
function summary({ has_feed: hasFeed, available, latest, checked_ms: checked }) {
  if (available) return t("web-update-available", { version: latest ?? "" });
  if (!hasFeed) return t("web-update-no-feed");
  return checked ? t("web-update-current", { when: when(checked) }) : t("web-update-unchecked");
}
