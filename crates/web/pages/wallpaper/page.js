// The wallpaper: a sky, the widgets in their slots, and over the sky either the morning scene or the code map.

import { openElsewhere } from "../lib/api.js";
import { useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { complain, IconButton, Sentence, Toast } from "../ui/controls.js";
import { Mark } from "../ui/icon.js";
import { html, useLayoutEffect, useState } from "../vendor/preact.js";
import { Clock } from "./clock.js";
import { CodeMap, useEditing } from "./codemap.js";
import { CommandBar } from "./command.js";
import { desk, minute, trouble, weather } from "./desk.js";
import { Dock } from "./dock.js";
import { EditPanel, PLACED, SLOTS } from "./edit.js";
import { MorningScene } from "./morning.js";
import { Music } from "./music.js";
import { LOOKS, skyFor } from "./sky/looks.js";
import { Sky } from "./sky/sky.js";

/** @import { Desk } from "./types.js" */

const VIEWS = { brand: Brand, clock: Clock, music: Music, launcher: Dock, command: CommandBar };

export function Wallpaper() {
  const [known, fault] = [useStore(desk), useStore(trouble)];
  return html`
    ${known ? html`<${Desktop} desk=${known} />` : html`<${Sky} name="dusk" />`}
    ${fault && html`<p class="wall-trouble glass" role="alert"><${Sentence} text=${fault} /></p>`}
    <${Toast} />
  `;
}

/** @param {{desk: Desk}} props */
function Desktop({ desk }) {
  const [isEditing, setEditing] = useState(false);
  const [time, { now }, editing] = [useStore(minute), useStore(weather), useEditing(desk.running)];
  const { morning, config } = desk;
  const isMorning = morning?.state === "shown" && time < morning.until_ms;
  const sky = isMorning && !editing ? skyFor(now) : "dusk";
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = LOOKS[sky].isBright ? "light" : "dark";
  }, [sky]);

  const widget = (/** @type {(typeof PLACED)[number]} */ name) =>
    html`<${VIEWS[name]} key=${name} desk=${desk} isAside=${isMorning || Boolean(editing)} onEdit=${() => setEditing(true)} />`;
  const tools = html`
    <div class="wall-tools" data-widget="tools">
      <${IconButton}
        icon="chat"
        label=${t("wall-open-app")}
        onClick=${() => openElsewhere("/api/window/app").catch(complain)}
      />
      <${IconButton}
        icon=${config.faults.length > 0 ? "alert" : "settings"}
        label=${t("wall-edit")}
        onClick=${() => setEditing(true)}
      />
    </div>
  `;
  const slot = (/** @type {string} */ place) => html`
    <div class="slot" data-slot=${place}>
      ${PLACED.filter((name) => config.widgets[name].on && config.widgets[name].slot === place).map(widget)}
      ${place === "br" && tools}
    </div>
  `;
  return html`
    <${Sky} name=${sky} />
    ${editing && html`<${CodeMap} key=${editing.workspace} editing=${editing} />`}
    <main class="wall">
      ${isMorning && !editing && html`<${MorningScene} morning=${morning} widgets=${config.widgets} />`}
      <div class="slots">${SLOTS.map(slot)}</div>
    </main>
    ${isEditing && html`<${EditPanel} desk=${desk} onClose=${() => setEditing(false)} />`}
  `;
}

/**
 * It keeps its place while it stands aside, so that its neighbours do not move.
 * @param {{desk: Desk, isAside: boolean}} props
 */
function Brand({ desk, isAside }) {
  return html`
    <div class="wall-brand" data-widget="brand" data-aside=${isAside}>
      <${Mark} size=${96} />
      <b>${desk.name}</b>
    </div>
  `;
}
