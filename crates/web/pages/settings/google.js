// The connection to Google, which the morning report reads through.

import { get, messageOf, openElsewhere, send, useLoaded } from "../lib/api.js";
import { t } from "../lib/words.js";
import { Sentence } from "../ui/controls.js";
import { Icon, Spinner } from "../ui/icon.js";
import { Group } from "../ui/rows.js";
import { html, useEffect, useRef, useState } from "../vendor/preact.js";

/** @typedef {{state: string, account: string | null, missing: string[]}} Status */
/** @typedef {{address?: string, failure?: string}} SignIn */

const SIGN_IN = "/api/google/sign-in";
const POLL_MS = 700;

export function Google() {
  const [version, setVersion] = useState(0);
  const [signIn, setSignIn] = useState(/** @type {SignIn} */ ({}));
  const [isStuck, setStuck] = useState(false);
  const chooser = useRef(/** @type {HTMLInputElement | null} */ (null));
  /** @type {{data?: Status, error?: string}} */
  const { data, error } = useLoaded("/api/google", version);
  const settle = (/** @type {SignIn} */ next) => {
    setSignIn(next);
    if (!next.address) setVersion((last) => last + 1);
  };
  const fail = (/** @type {unknown} */ cause) => setSignIn({ failure: messageOf(cause) });
  // A sign-in belongs to the server, so one may be under way from before this page was opened.
  useEffect(() => void get(SIGN_IN).then(({ address }) => address && setSignIn({ address }), fail), []);
  useEffect(() => {
    if (!signIn.address) return;
    const timer = setTimeout(() => get(SIGN_IN).then(settle, fail), POLL_MS);
    return () => clearTimeout(timer);
  }, [signIn]);

  const connect = (/** @type {string | undefined} */ client) =>
    openElsewhere(SIGN_IN, { client }).then((address) => setSignIn({ address }), fail);
  const useFile = async () => {
    const input = /** @type {HTMLInputElement} */ (chooser.current);
    const client = await input.files?.[0]?.text();
    input.value = "";
    if (client !== undefined) connect(client);
  };
  const disconnect = async (/** @type {boolean} */ force) => {
    try {
      const { revoked } = await send("POST", "/api/google/disconnect", { force });
      setStuck(false);
      settle({ failure: force && !revoked ? t("web-google-unrevoked") : undefined });
    } catch (cause) {
      setStuck(true);
      fail(cause);
    }
  };
  /** @param {string} name @param {() => unknown} onClick */
  const button = (name, onClick, kind = "") =>
    html`<button type="button" class="button ${kind}" onClick=${onClick}>${t(`web-google-${name}`)}</button>`;

  const state = data?.state ?? "";
  const isLinked = Boolean(error) || ["connected", "partial", "needs_reconnect"].includes(state);
  const missing = data?.missing.map((access) => t(`web-google-${access}`)).join(t("web-google-or")) ?? "";
  const problem = signIn.failure ?? error;
  const waiting = html`
    <a class="button" href=${signIn.address} target="_blank" rel="noreferrer">${t("web-google-page")}</a>
    ${button("cancel", () => send("DELETE", SIGN_IN).then(settle, fail))}
  `;
  const choices = html`
    ${["not_connected", "partial", "needs_reconnect"].includes(state) && button(isLinked ? "again" : "connect", () => connect(undefined))}
    ${["not_set_up", "not_connected"].includes(state) && button("client", () => chooser.current?.click())}
    ${isLinked && button(isStuck ? "forget" : "disconnect", () => disconnect(isStuck), "danger")}
  `;
  return html`
    <${Group} title="Google">
      <div class="row google" data-state=${state}>
        <${Icon} name="mail" />
        <div class="row-text">
          <b>${data ? t(`web-google-${state}`) : error ? t("web-google-unknown") : html`<${Spinner} />`}</b>
          ${data?.account && html`<span class="key">${data.account}</span>`}
          ${data && html`<p>${t(signIn.address ? "web-google-waiting" : `web-google-${state}-help`, { missing })}</p>`}
          ${problem && html`<p class="problem" role="alert"><${Sentence} text=${messageOf(problem)} /></p>`}
        </div>
        <div class="actions">${signIn.address ? waiting : choices}</div>
        <input ref=${chooser} type="file" accept=".json" hidden onChange=${useFile} />
      </div>
    <//>
  `;
}
