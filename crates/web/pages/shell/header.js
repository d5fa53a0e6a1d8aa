import { known } from "../lib/server.js";
import { Store } from "../lib/store.js";
import { t } from "../lib/words.js";
import { IconButton } from "../ui/controls.js";
import { html, useEffect } from "../vendor/preact.js";

/** On a narrow screen, the sidebar is a drawer. */
export const isDrawerOpen = new Store(false);
export const pageTitle = new Store("");

/**
 * The bar at the top of every page.
 * @param {{title: string, detail?: string, children?: import("../vendor/preact.js").View}} props
 */
export function Header({ title, detail, children }) {
  useEffect(() => pageTitle.set(title === known().identity.name ? "" : title), [title]);
  return html`
    <div class="page-header">
      <${IconButton}
        class="drawer-button"
        icon="menu"
        label=${t("web-menu")}
        onClick=${() => isDrawerOpen.set(true)}
      />
      <div class="page-title">
        <h1>${title}</h1>
        ${detail && html`<span>${detail}</span>`}
      </div>
      ${children}
    </div>
  `;
}

/**
 * A page that is a header over one column, which scrolls.
 * @param {{title: string, detail?: string, class: string, children: import("../vendor/preact.js").View}} props
 */
export function ColumnPage({ title, detail, class: kind, children }) {
  return html`
    <${Header} title=${title} detail=${detail} />
    <div class="scroller"><div class="column ${kind}">${children}</div></div>
  `;
}
