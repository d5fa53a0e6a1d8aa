import { baseName, fromHome } from "../lib/format.js";
import { href } from "../lib/route.js";
import { known, link, pulse, threads } from "../lib/server.js";
import { useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { Header } from "../shell/header.js";
import { Callout, IconButton, Sentence } from "../ui/controls.js";
import { Icon, Mark } from "../ui/icon.js";
import { html, useEffect, useMemo } from "../vendor/preact.js";
import { choices } from "./choices.js";
import { Composer } from "./composer.js";
import { draftOf } from "./draft.js";
import { useScrolling } from "./scrolling.js";
import { Thread } from "./thread.js";
import { receiptOf } from "./turn.js";
import { Turns } from "./turns.js";

const STARTERS = [
  ["test", "fix"],
  ["search", "explain"],
  ["shield", "cover"],
];

/** @param {{parts: string[]}} props */
export function ChatPage({ parts: [id] }) {
  return id ? html`<${Conversation} key=${id} id=${id} />` : html`<${Home} />`;
}

function Home() {
  const { identity, cwd, needs_setup: needsSetup, owner } = known();
  const project = useStore(choices).cwd || cwd;
  const starter = (/** @type {string[]} */ [icon, name]) => {
    const begin = () => {
      draftOf("").set(t(`web-starter-${name}-task`));
      document.querySelector("textarea")?.focus();
    };
    return html`
      <button type="button" class="starter" onClick=${begin}>
        <${Icon} name=${icon} />
        ${t(`web-starter-${name}`)}
      </button>
    `;
  };
  return html`
    <${Header} title=${identity.name} detail=${fromHome(project)} />
    <div class="home">
      <${Mark} size=${64} />
      <h2>${t("web-greeting", { name: identity.name, project: baseName(project) })}</h2>
      <p class="lead">${t("web-promise")}</p>
      ${
        needsSetup &&
        html`
          <${Callout} tone="asking">
            ${`${t("web-no-model")} `}${
              owner &&
              html`
                <a href=${href("settings", "models")}>${t("web-choose-model")}</a>
              `
            }
          <//>
        `
      }
      <${Composer} live=${null} />
      <div class="starters">${STARTERS.map(starter)}</div>
    </div>
  `;
}

/** @param {{id: string}} props */
function Conversation({ id }) {
  const thread = useMemo(() => new Thread(id), [id]);
  const { info, turns, live, pending, error } = useStore(thread.shown);
  const updated = useStore(threads)?.find((each) => each.id === id)?.updated_ms;
  useEffect(() => void thread.refresh(), [useStore(pulse), useStore(link), updated]);
  useEffect(() => () => thread.close(), []);
  const { scroller, onScroll, isAway, toEnd } = useScrolling(thread, turns[0]?.index ?? 0);

  const last = turns.at(-1);
  const news = pending.question
    ? t("web-needs-you")
    : live
      ? t("web-working")
      : last && receiptOf(last)?.reason;
  return html`
    <${Header} title=${info?.title ?? t("web-thread")} detail=${info && fromHome(info.workspace)} />
    <div
      class="scroller"
      ref=${scroller}
      onScroll=${onScroll}
      tabindex="0"
      role="region"
      aria-label=${t("web-thread")}
    >
      <div class="column">
        ${
          turns[0]?.index > 0 &&
          html`
            <button type="button" class="button earlier" onClick=${() => thread.loadEarlier()}>
              ${t("web-earlier")}
            </button>
          `
        }
        <${Turns} thread=${thread} turns=${turns} live=${live} pending=${pending} />
        ${error && html`<${Callout}><${Sentence} text=${error} /><//>`}
      </div>
    </div>
    <p class="unseen" role="status">${news}</p>
    ${
      info &&
      html`
        <div class="dock">
          ${
            isAway &&
            html`
              <${IconButton} class="to-end" icon="down" label=${t("web-to-end")} onClick=${toEnd} />
            `
          }
          <${Composer} source=${thread} live=${live} onSent=${() => thread.refresh().then(toEnd)} />
        </div>
      `
    }
  `;
}
