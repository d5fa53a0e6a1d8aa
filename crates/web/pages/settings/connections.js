// Google, paired devices and MCP servers.

import { send, url, useLoaded } from "../lib/api.js";
import { when } from "../lib/format.js";
import { href } from "../lib/route.js";
import { known, pulse } from "../lib/server.js";
import { useStore } from "../lib/store.js";
import { t } from "../lib/words.js";
import { complain, Sentence, Switch } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Group, Remark, Row } from "../ui/rows.js";
import { html, useState } from "../vendor/preact.js";
import { Google } from "./google.js";

/** @import { Device } from "../lib/types.js" */
/** @typedef {{name: string, origin: string, enabled: boolean, target: string, error: string | null}} Server */

export function Connections() {
  return known().owner && html`<${Google} /><${Devices} /><${Servers} />`;
}

/** @returns {{data?: {devices: Device[]}, error?: string}} */
export function useDevices() {
  return useLoaded("/api/devices", useStore(pulse));
}

function Devices() {
  const { data, error } = useDevices();
  const advice = error ?? t(known().lan ? "web-not-encrypted" : "web-needs-lan");
  const row = (/** @type {Device} */ { id, name, address, paired_ms: paired, expires_ms: expires }) =>
    html`
    <${Row}
      key=${id} icon="phone" title=${name || id}
      text=${t("web-device-facts", { address, paired: when(paired), expires: when(expires) })}
    >
      <button
        type="button"
        class="button danger"
        onClick=${() => send("DELETE", url`/api/devices/${id}`).catch(complain)}
      >
        ${t("web-revoke")}
      </button>
    <//>
  `;
  return html`<${Group} title=${t("web-devices")}>
    <${Row} title=${t("web-devices-lead")} text=${html`<${Sentence} text=${advice} />`}>
      ${known().lan && html`<a class="button" href=${href("pair")}>${t("web-page-pair")}</a>`}
    <//>
    ${data?.devices.map(row)}
  <//>`;
}

function Servers() {
  const [version, setVersion] = useState(0);
  /** @type {{data?: {servers: Server[]}, error?: string}} */
  const { data, error } = useLoaded("/api/mcp", version);
  const row = (/** @type {Server} */ { name, origin, enabled, target, error: problem }) => {
    const turn = (/** @type {boolean} */ value) =>
      send("PUT", url`/api/mcp/${name}`, { value }).then(() => setVersion(version + 1), complain);
    return html`<div class="row" key=${name} data-control="switch">
      <${Icon} name="plug" />
      <div class="row-text">
        <b>${name}</b>${origin !== "user" && html`<span class="key">${origin}</span>`}
        <p><code>${target}</code></p>
        ${problem && html`<p class="problem"><${Sentence} text=${problem} /></p>`}
      </div>
      ${origin === "user" && html`<${Switch} label=${name} on=${enabled} onChange=${turn} />`}
    </div>`;
  };
  return html`
    <${Group} title=${t("web-servers")}>
      ${data?.servers.map(row)}
      <${Remark} text=${error ?? t("web-servers-help")} />
    <//>
  `;
}
