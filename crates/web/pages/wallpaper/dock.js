// The apps that the user has put in the dock.

import { send } from "../lib/api.js";
import { t } from "../lib/words.js";
import { complain, dropSecondClick } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { html } from "../vendor/preact.js";

/** @import { App, Desk } from "./types.js" */

/** @param {{desk: Desk, onEdit: () => void}} props */
export function Dock({ desk, onEdit }) {
  const { apps } = desk.config.widgets.launcher;
  const tile = (/** @type {App} */ { label, path }) => {
    const hue = [...label].reduce((sum, char) => (sum * 31 + (char.codePointAt(0) ?? 0)) % 360, 7);
    const [first] = new Intl.Segmenter().segment(label);
    const launch = () => send("POST", "/api/desktop/launch", { path }).catch(complain);
    return html`
      <button type="button" title=${label} onClick=${launch}>
        <i aria-hidden="true" style=${{ "--hue": hue }}>${first?.segment.toUpperCase()}</i>
        <span>${label}</span>
      </button>
    `;
  };
  const invitation = html`
    <button type="button" onClick=${onEdit}>
      <i class="vacant"><${Icon} name="plus" /></i>
      <span>${t("wall-dock-add")}</span>
    </button>
  `;
  return html`
    <nav
      class="wall-dock glass"
      data-widget="launcher"
      aria-label=${t("wall-widget-launcher")}
      onClickCapture=${dropSecondClick}
    >
      ${apps.length > 0 ? apps.map(tile) : invitation}
    </nav>
  `;
}
