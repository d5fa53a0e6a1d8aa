// Starts the wallpaper.

import { adoptToken } from "../lib/api.js";
import { pause } from "../lib/server.js";
import { loadWords } from "../lib/words.js";
import { html, render } from "../vendor/preact.js";
import { refresh, refreshWeather, watchDesk } from "./desk.js";
import { Wallpaper } from "./page.js";

/** The first sky waits this long for the weather, so that it does not change as soon as it is seen. */
const WEATHER_WAIT_MS = 1500;

/** A taskbar or a panel lies over the wallpaper, and the widgets keep out from under it. */
function avoidPanels() {
  const { availLeft = 0, availTop = 0 } = /** @type {{availLeft?: number, availTop?: number}} */ (screen);
  const insets = {
    top: availTop,
    left: availLeft,
    right: screen.width - screen.availWidth - availLeft,
    bottom: screen.height - screen.availHeight - availTop,
  };
  const coversScreen = innerWidth >= screen.width && innerHeight >= screen.height;
  for (const [side, size] of Object.entries(insets)) {
    const isPanel = coversScreen && size > 0 && size < screen.height / 4;
    document.body.style.setProperty(`--panel-${side}`, `${isPanel ? size : 0}px`);
  }
}

avoidPanels();
addEventListener("resize", avoidPanels);
// Behind the icons, a window gets no keys until it asks its host for them.
addEventListener("click", ({ target }) => {
  const host = /** @type {{ipc?: {postMessage: (text: string) => void}}} */ (globalThis).ipc;
  if (target instanceof Element && target.closest("input, select")) host?.postMessage("keys");
});
addEventListener(
  "contextmenu",
  (event) => event.target instanceof HTMLInputElement || event.preventDefault(),
);

adoptToken("/wallpaper");
await Promise.all([loadWords(), refresh(), Promise.race([refreshWeather(), pause(WEATHER_WAIT_MS)])]);
render(html`<${Wallpaper} />`, document.body);
watchDesk();
