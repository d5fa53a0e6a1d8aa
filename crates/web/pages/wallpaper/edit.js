// Edit mode: which widgets are on, where they are, and their options. Each change is saved as it is made.

import { get, messageOf, url } from "../lib/api.js";
import { language, t } from "../lib/words.js";
import { Callout, Dialog, IconButton, Segments, Sentence, Switch, TextField } from "../ui/controls.js";
import { html, useState } from "../vendor/preact.js";
import { act, changeWidget } from "./desk.js";

/** @import { App, Desk, Place, Widgets } from "./types.js" */

export const SLOTS = ["tl", "center", "tr", "bl", "bottom", "br"];
export const PLACED = /** @type {const} */ (["brand", "clock", "music", "launcher", "command"]);

/** @param {{desk: Desk, onClose: () => void}} props */
export function EditPanel({ desk: { config, morning }, onClose }) {
  const { widgets, faults } = config;
  const options = {
    brand: null,
    clock: html`<${WeatherOptions} clock=${widgets.clock} />`,
    music: null,
    launcher: html`<${DockOptions} apps=${widgets.launcher.apps} />`,
    command: html`<${FolderOption} cwd=${widgets.command.cwd} />`,
  };
  /** @param {keyof Widgets} name @param {unknown} control */
  const head = (name, control) => html`
    <div class="wall-option">
      <b>${t(`wall-widget-${name}`)}</b>
      ${control}
      <${Switch}
        label=${t(`wall-widget-${name}`)}
        on=${widgets[name].on}
        onChange=${(/** @type {boolean} */ on) => changeWidget(name, { on })}
      />
    </div>
  `;
  const row = (/** @type {(typeof PLACED)[number]} */ name) => html`
    <section>
      ${head(name, widgets[name].on && html`<${SlotPicker} name=${name} slot=${widgets[name].slot} />`)}
      ${widgets[name].on && options[name]}
    </section>
  `;
  const showAgain = html`
    <button type="button" class="button small" onClick=${() => act("/api/morning/show")}>
      ${t("wall-show-again")}
    </button>
  `;
  return html`
    <div class="wall-edit">
      <${Dialog} title=${t("wall-edit")} onClose=${onClose}>
        ${faults.map((fault) => html`<${Callout}><${Sentence} text=${messageOf(fault)} /><//>`)}
        ${PLACED.map(row)}
        <section>
          ${head("morning", morning?.state === "closed" && showAgain)}
          ${morning?.state === "disabled" && html`<small>${t("wall-morning-disabled")}</small>`}
          ${!morning && html`<small><${Sentence} text=${t("wall-morning-none")} /></small>`}
        </section>
      <//>
    </div>
  `;
}

/**
 * A small screen, with a button for each place on it.
 * @param {{name: string, slot: string}} props
 */
function SlotPicker({ name, slot }) {
  const choice = (/** @type {string} */ place) => html`
    <button
      type="button"
      data-slot=${place}
      aria-label=${t(`wall-slot-${place}`)}
      title=${t(`wall-slot-${place}`)}
      aria-pressed=${place === slot}
      onClick=${() => changeWidget(name, { slot: place })}
    />
  `;
  return html`<div class="slot-picker" role="group" aria-label=${t(`wall-widget-${name}`)}>${SLOTS.map(choice)}</div>`;
}

/**
 * Nothing is looked up until the user asks, and then only the name that they typed.
 * @param {{clock: Widgets["clock"]}} props
 */
function WeatherOptions({ clock: { weather, place, unit } }) {
  const [name, setName] = useState("");
  const [found, setFound] = useState(/** @type {{places?: Place[], error?: string}} */ ({}));
  const search = () =>
    name.trim() &&
    get(url`/api/desktop/places?name=${name}&language=${language.value}`).then(setFound, (error) =>
      setFound({ error: messageOf(error) }),
    );
  const words = (/** @type {Place} */ each) => [each.name, each.region].filter(Boolean).join(", ");
  const result = (/** @type {Place} */ each) => {
    const choose = () => {
      setFound({});
      setName("");
      changeWidget("clock", { place: each });
    };
    return html`<button type="button" class="option" onClick=${choose}>${words(each)}</button>`;
  };
  const units = html`
    <${Segments}
      label=${t("wall-unit")}
      options=${Object.entries({ celsius: "°C", fahrenheit: "°F" })}
      value=${unit}
      onChange=${(/** @type {string} */ chosen) => changeWidget("clock", { unit: chosen })}
    />
  `;
  const finder = html`
    <div class="wall-option">
      <${TextField} label=${t("wall-place")} value=${name} onInput=${setName} onEnter=${search} />
      <button type="button" class="button" onClick=${search}>${t("wall-find")}</button>
    </div>
    ${found.places?.map(result)}
    <small role="status">
      ${found.error ?? t(found.places?.length === 0 ? "wall-no-place" : "wall-weather-credit")}
    </small>
  `;
  return html`
    <div class="wall-option">
      <span>${place ? t("wall-weather-in", { place: words(place) }) : t("wall-weather")}</span>
      ${weather && units}
      <${Switch}
        label=${t("wall-weather")}
        on=${weather}
        onChange=${(/** @type {boolean} */ on) => changeWidget("clock", { weather: on })}
      />
    </div>
    ${weather && finder}
  `;
}

/** @param {{apps: App[]}} props */
function DockOptions({ apps }) {
  const [[label, setLabel], [path, setPath]] = [useState(""), useState("")];
  const add = () => {
    if (!path.trim()) return;
    changeWidget("launcher", { apps: [...apps, { label, path }] });
    setLabel("");
    setPath("");
  };
  const row = (/** @type {App} */ app) => html`
    <div class="wall-option">
      <span>${app.label} <small>${app.path}</small></span>
      <${IconButton}
        icon="close"
        label=${t("wall-dock-remove", { name: app.label })}
        onClick=${() => changeWidget("launcher", { apps: apps.filter((other) => other !== app) })}
      />
    </div>
  `;
  return html`
    ${apps.map(row)}
    <div class="wall-option">
      <${TextField} label=${t("wall-dock-path")} value=${path} onInput=${setPath} onEnter=${add} />
      <${TextField} label=${t("wall-dock-label")} value=${label} onInput=${setLabel} onEnter=${add} />
      <button type="button" class="button" onClick=${add}>${t("wall-add")}</button>
    </div>
  `;
}

/** @param {{cwd: string}} props */
function FolderOption({ cwd }) {
  const [text, setText] = useState(cwd);
  const save = () => changeWidget("command", { cwd: text.trim() });
  return html`
    <div class="wall-option">
      <${TextField} label=${t("wall-folder")} value=${text} onInput=${setText} onEnter=${save} />
      <button type="button" class="button" disabled=${text.trim() === cwd} onClick=${save}>${t("wall-use")}</button>
    </div>
  `;
}
