// The first run: a model, and then a name.

import { messageOf, send } from "../lib/api.js";
import { known, refreshState, threads } from "../lib/server.js";
import { remembered } from "../lib/store.js";
import { t } from "../lib/words.js";
import { Callout, typed } from "../ui/controls.js";
import { Mark } from "../ui/icon.js";
import { html, useEffect, useRef, useState } from "../vendor/preact.js";
import { ModelSetup } from "./model.js";

const NAMES = ["Rowan", "Skye", "Moss", "Fly"];
const welcomed = remembered("welcomed", "");

/**
 * It is for someone with no model, or who has never run anything. Once begun, it lasts until it is ended.
 * @param {import("../lib/types.js").State | null} state
 * @returns {[boolean, () => void]}
 */
export function useOnboarding(state) {
  const [isOver, setOver] = useState(false);
  const isWanted = useRef(/** @type {boolean | null} */ (null));
  if (state && threads.value) {
    const isNewcomer = state.identity.source === "default" && threads.value.length === 0 && !welcomed.value;
    isWanted.current ??= state.owner && location.hash.length <= 2 && (state.needs_setup || isNewcomer);
  }
  const end = () => {
    welcomed.set("yes");
    setOver(true);
  };
  return [Boolean(isWanted.current) && !isOver, end];
}

/** @param {{onDone: () => void}} props */
export function Onboarding({ onDone }) {
  const [isNaming, setNaming] = useState(!known().needs_setup);
  const afterModel = () => (known().identity.source === "default" ? setNaming(true) : onDone());
  return html`
    <main class="centred">
      <${Mark} size=${64} />
      <h1>${t(isNaming ? "web-name-title" : "web-welcome")}</h1>
      <p class="lead">${t(isNaming ? "web-name-lead" : "web-welcome-lead")}</p>
      <div class="card sheet">
        ${isNaming ? html`<${Naming} onDone=${onDone} />` : html`<${ModelSetup} onDone=${afterModel} />`}
      </div>
      <button type="button" class="link" onClick=${onDone}>
        ${t(isNaming ? "web-keep-name" : "web-later")}
      </button>
    </main>
  `;
}

/** @param {{onDone: () => void}} props */
function Naming({ onDone }) {
  const [name, setName] = useState("");
  const [error, setError] = useState("");
  const field = useRef(/** @type {HTMLInputElement | null} */ (null));
  useEffect(() => field.current?.focus(), []);
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    send("PUT", "/api/settings/COMPANION_NAME", { value: name })
      .then(refreshState)
      .then(onDone, (refusal) => setError(messageOf(refusal)));
  };
  return html`
    <form class="stack" onSubmit=${submit}>
      <label class="labelled">
        ${t("web-setting-COMPANION_NAME")}
        <input
          class="field"
          ref=${field}
          maxlength="40"
          placeholder="Collie"
          value=${name}
          onInput=${(/** @type {Event} */ event) => setName(typed(event))}
        />
      </label>
      <div class="starters">
        ${NAMES.map(
          (each) => html`
            <button type="button" class="starter" onClick=${() => setName(each)}>${each}</button>
          `,
        )}
      </div>
      ${error && html`<${Callout}>${error}<//>`}
      <button class="button primary wide">${t("web-begin")}</button>
    </form>
  `;
}
