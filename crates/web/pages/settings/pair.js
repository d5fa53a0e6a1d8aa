// The pairing codes: a QR code for a phone's browser, and a ring for the app. Both hold the same secret.

import { messageOf, send } from "../lib/api.js";
import { href } from "../lib/route.js";
import { known } from "../lib/server.js";
import { t } from "../lib/words.js";
import { ColumnPage } from "../shell/header.js";
import { Callout, CopyButton, Segments, Sentence } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useMemo, useState } from "../vendor/preact.js";
import { useDevices } from "./connections.js";

/** @import { Offer } from "../lib/types.js" */

const SECTORS = 52;
const RING_WIDTH = 0.08;
const OUTER_RING = 0.86;
const QUIET_MODULES = 4;

/** `/pair` comes with an offer in it, which is good for the first showing. @returns {Offer | null} */
function takeEmbeddedOffer() {
  const element = document.getElementById("offer");
  element?.remove();
  return JSON.parse(element?.textContent ?? "null");
}

export function PairPage() {
  const [shown, setShown] = useState(/** @type {{offer: Offer, since: number} | null} */ (null));
  const [error, setError] = useState("");
  const [kind, setKind] = useState("browser");
  const [now, setNow] = useState(Date.now());
  const devices = useDevices().data?.devices;
  const earlier = useMemo(() => devices?.map((device) => device.id), [shown, Boolean(devices)]);
  const paired = devices?.find((device) => !earlier?.includes(device.id));
  const renew = async () => {
    try {
      setShown({ offer: takeEmbeddedOffer() ?? (await send("POST", "/api/offers")), since: Date.now() });
    } catch (refusal) {
      setError(messageOf(refusal));
    }
  };
  useEffect(() => {
    renew();
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);

  const offer = shown?.offer;
  const left = shown ? shown.offer.seconds - Math.max(0, Math.floor((now - shown.since) / 1000)) : 0;
  const address = kind === "app" ? offer?.app_address : offer?.browser_address;
  const kinds = ["browser", "app"].map((name) => [name, t(`web-pair-${name}`)]);
  const again = html`<button type="button" class="button" onClick=${renew}>${t("web-new-code")}</button>`;
  const code = () => {
    if (paired)
      return html`
        <div class="code-spent" data-tone="verified" role="status">
          <${Icon} name="check" />
          <b>${t("web-paired", { name: paired.name })}</b>
          ${again}
        </div>
      `;
    if (left <= 0)
      return html`<div class="code-spent" role="status"><b>${t("web-code-expired")}</b>${again}</div>`;
    return html`
      ${kind === "app" ? html`<${Ring} hex=${offer?.ring} />` : html`<${Qr} rows=${offer?.browser_qr} />`}
      <p>${t(`web-pair-${kind}-help`)}</p>
      <p class="pair-address">
        <code>${address}</code>
        <${CopyButton} text=${address} />
      </p>
      <small>
        ${t("web-code-life", { time: `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` })}
      </small>
    `;
  };
  return html`
    <${ColumnPage} class="pairing" title=${t("web-page-pair")}>
      ${error && html`<${Callout}>${error}<//>`}
      ${
        offer &&
        !offer.reachable &&
        html`
          <${Callout} tone="unproven">
            <${Sentence} text=${t(known().lan ? "web-no-network" : "web-needs-lan")} />
          <//>
        `
      }
      ${
        offer?.reachable &&
        html`
          <div class="card sheet">
            <${Segments} label=${t("web-page-pair")} options=${kinds} value=${kind} onChange=${setKind} />
            ${code()}
          </div>
          <${Callout} tone="unproven">${t("web-not-encrypted")}<//>
        `
      }
      <a href=${href("settings", "connections")}>${t("web-see-devices")}</a>
    <//>
  `;
}

/** @param {{rows: string[]}} props */
function Qr({ rows }) {
  const modules = rows.flatMap((row, y) =>
    [...row].map((module, x) => (module === "1" ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const box = [
    -QUIET_MODULES,
    -QUIET_MODULES,
    rows.length + 2 * QUIET_MODULES,
    rows.length + 2 * QUIET_MODULES,
  ];
  return html`
    <svg
      class="pair-code"
      viewBox=${box.join(" ")}
      role="img"
      aria-label=${t("web-code")}
      shape-rendering="crispEdges"
    >
      <path d=${modules.join("")} />
    </svg>
  `;
}

/**
 * Sector 0 is dark and sector 1 light. Each other holds four bits, the highest outermost.
 * @param {{hex: string}} props
 */
function Ring({ hex }) {
  const point = (/** @type {number} */ radius, /** @type {number} */ sector) => {
    const angle = (2 * Math.PI * sector) / SECTORS;
    return `${(radius * Math.sin(angle)).toFixed(4)} ${(-radius * Math.cos(angle)).toFixed(4)}`;
  };
  const cell = (/** @type {number} */ sector, /** @type {number} */ ring) => {
    const [outer, inner] = [OUTER_RING - ring * RING_WIDTH, OUTER_RING - (ring + 1) * RING_WIDTH];
    const outside = `M${point(outer, sector)}A${outer} ${outer} 0 0 1 ${point(outer, sector + 1)}`;
    return `${outside}L${point(inner, sector + 1)}A${inner} ${inner} 0 0 0 ${point(inner, sector)}z`;
  };
  const cells = [...`f0${hex}`].flatMap((digit, sector) =>
    [0, 1, 2, 3].filter((ring) => Number.parseInt(digit, 16) & (8 >> ring)).map((ring) => cell(sector, ring)),
  );
  return html`<svg class="pair-code" viewBox="-1.15 -1.15 2.3 2.3" role="img" aria-label=${t("web-code")}>
    <circle r="0.965" fill="none" stroke="#000" stroke-width="0.07" />
    <path d=${cells.join("")} />
    <image href="/pages/mark.svg" x="-0.27" y="-0.27" width="0.54" height="0.54" />
  </svg>`;
}
