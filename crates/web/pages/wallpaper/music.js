// Whatever is playing. With no player, there is nothing to see.

import { send } from "../lib/api.js";
import { setIfChanged } from "../lib/server.js";
import { Store, useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { complain } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect } from "../vendor/preact.js";
import { reader, whileInSight } from "./desk.js";

/** @import { Playing } from "./types.js" */

const PATH = "/api/desktop/music";
const POLL_MS = 2000;
/** A player takes a moment to say what a press has done. */
const SETTLE_MS = 200;

const playing = new Store(/** @type {Playing | null} */ (null));
const refresh = reader(
  PATH,
  (/** @type {{playing: Playing | null}} */ answer) => setIfChanged(playing, answer.playing),
  () => setIfChanged(playing, null),
);

export function Music() {
  const track = useStore(playing);
  useEffect(() => whileInSight(POLL_MS, refresh), []);
  if (!track) return null;
  /** @param {string} control @param {string} icon @param {boolean} isPossible */
  const button = (control, icon, isPossible) => html`
    <button
      type="button"
      class=${control}
      aria-label=${t(`wall-music-${icon}`)}
      disabled=${!isPossible}
      onClick=${() => send("POST", PATH, { control }).then(() => setTimeout(refresh, SETTLE_MS), complain)}
    >
      <${Icon} name=${icon} />
    </button>
  `;
  return html`
    <section class="wall-music glass" data-widget="music" aria-label=${t("wall-widget-music")}>
      <div>
        <b>${track.title || t("wall-music-untitled")}</b>
        <p>${track.artist}</p>
      </div>
      ${button("previous", "previous", track.has_previous)}
      ${button("play_pause", track.is_playing ? "pause" : "play", true)}
      ${button("next", "next", track.has_next)}
    </section>
  `;
}
