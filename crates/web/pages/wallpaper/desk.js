// What the server says that the desktop should show, kept current while it is in sight.

import { get, messageOf, send } from "../lib/api.js";
import { setIfChanged } from "../lib/server.js";
import { Store } from "../lib/store.js";
import { complain } from "../ui/controls.js";

/** @import { Desk, Weather } from "./types.js" */

const DESK_MS = 2500;
/** The server keeps its answer for much longer. */
const WEATHER_MS = 60_000;
const MINUTE_MS = 60_000;

export const desk = new Store(/** @type {Desk | null} */ (null));
export const weather = new Store(/** @type {{now?: Weather | null, error?: string}} */ ({}));
/** Why the desk cannot be read. */
export const trouble = new Store("");
/** The time, to the minute. */
export const minute = new Store(Date.now());
export const isHidden = new Store(document.hidden);

document.addEventListener("visibilitychange", () => isHidden.set(document.hidden));

/**
 * A reader whose answer is dropped if a later one has been asked for, since that one knows better.
 * @template T
 * @param {string} path
 * @param {(answer: T) => void} onAnswer
 * @param {(message: string) => void} onFailure
 */
export function reader(path, onAnswer, onFailure) {
  let [asked, shown] = [0, 0];
  return async () => {
    const turn = ++asked;
    const show = await get(path).then(
      (answer) => () => onAnswer(answer),
      (error) => () => onFailure(messageOf(error)),
    );
    if (turn < shown) return;
    shown = turn;
    show();
  };
}

export const refresh = reader(
  "/api/desktop",
  (/** @type {Desk} */ answer) => {
    setIfChanged(desk, answer);
    setIfChanged(trouble, "");
  },
  (message) => setIfChanged(trouble, message),
);

export const refreshWeather = reader(
  "/api/desktop/weather",
  (/** @type {{weather: Weather | null}} */ answer) => setIfChanged(weather, { now: answer.weather }),
  (error) => setIfChanged(weather, { error }),
);

/**
 * Does `work` at once and then every `ms`, but never while the page is hidden.
 * @param {number} ms
 * @param {() => Promise<void>} work
 * @returns {() => void} stops it
 */
export function whileInSight(ms, work) {
  let isBusy = false;
  const attempt = () => {
    if (document.hidden || isBusy) return;
    isBusy = true;
    work().finally(() => {
      isBusy = false;
    });
  };
  const [timer, unwatch] = [setInterval(attempt, ms), isHidden.watch(attempt)];
  attempt();
  return () => {
    clearInterval(timer);
    unwatch();
  };
}

export function watchDesk() {
  whileInSight(DESK_MS, refresh);
  whileInSight(WEATHER_MS, refreshWeather);
  whileInSight(1000, async () => setIfChanged(minute, Date.now() - (Date.now() % MINUTE_MS)));
  const clock = () => JSON.stringify(desk.value?.config.widgets.clock);
  let last = clock();
  desk.watch(() => {
    if (clock() !== last) refreshWeather();
    last = clock();
  });
}

/**
 * Tells the server something, and then shows what came of it.
 * @param {string} path
 * @param {object} [body]
 */
export async function act(path, body) {
  await send("POST", path, body).catch(complain);
  await refresh();
}

/** @param {string} name @param {object} keys */
export function changeWidget(name, keys) {
  return act("/api/desktop/config", { widgets: { [name]: keys } });
}
