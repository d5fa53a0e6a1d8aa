import { VERSION } from "../shared/bridge.js";
import { preferences, savePreferences } from "../shared/preferences.js";
import { hostOf, parseDomains } from "../shared/sites.js";
import { byId, frontPage } from "./dom.js";
import { followWorker } from "./held.js";

const STATES = {
  connected: "Connected",
  "no-bridge": "The bridge is not running",
  "no-token": "Needs the token",
  "other-browser": "Another browser is connected",
};

const [port, token] = [byId("port", HTMLInputElement), byId("token", HTMLInputElement)];

followWorker(byId("held", HTMLElement), ({ state, expectedVersion, port: tried }) => {
  byId("dot", HTMLElement).className = `dot ${state}`;
  byId("state", HTMLElement).textContent = STATES[state];
  byId("no-bridge", HTMLElement).hidden = state !== "no-bridge";
  byId("other-browser", HTMLElement).hidden = state !== "other-browser";
  // With no bridge to be found, it may be the port that is wrong.
  byId("connect", HTMLElement).hidden = !["no-token", "no-bridge"].includes(state);
  port.value ||= String(tried || "");
  byId("mismatch", HTMLElement).hidden =
    state === "no-bridge" || !expectedVersion || expectedVersion === VERSION;
  byId("versions", HTMLElement).textContent =
    `This extension is version ${VERSION}, and Collie expects ${expectedVersion}. ` +
    "If reloading does not mend that, Chrome has it from another folder than the one that Collie writes.";
});

byId("version", HTMLElement).textContent = `Version ${VERSION}`;
byId("reload", HTMLElement).onclick = () => chrome.runtime.reload();
byId("connect", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  chrome.storage.local.set({ pasted: { port: port.valueAsNumber, token: token.value.trim() } });
  token.value = "";
};

const [saved, page, { id: windowId = 0 }] = await Promise.all([
  preferences(),
  frontPage(),
  chrome.windows.getCurrent(),
]);
byId("chat", HTMLElement).onclick = () => chrome.sidePanel.open({ windowId }).then(() => window.close());

/**
 * @param {string} name
 * @param {string | undefined} chosen With none, the choice cannot be made here.
 * @param {(value: string) => void} onChange
 */
function radios(name, chosen, onChange) {
  for (const input of document.querySelectorAll("input")) {
    if (input.name === name) {
      Object.assign(input, {
        checked: input.value === chosen,
        disabled: !chosen,
        onchange: () => onChange(input.value),
      });
    }
  }
}

radios("askOn", saved.askOn, (value) =>
  savePreferences({ askOn: value === "every" ? "every" : "sensitive" }),
);

const host = page && hostOf(page.url);
byId("site", HTMLElement).textContent = host ?? "the site in front";
radios(
  "fidelity",
  host ? (saved.synthetic.includes(host) ? "synthetic" : "debugger") : undefined,
  async (value) => {
    const others = (await preferences()).synthetic.filter((each) => each !== host);
    await savePreferences({ synthetic: host && value === "synthetic" ? [...others, host] : others });
  },
);

for (const list of /** @type {const} */ (["sensitive", "allowed"])) {
  const box = byId(list, HTMLTextAreaElement);
  box.value = saved[list].join("\n");
  // A popup closes without warning, so each keystroke is saved.
  box.oninput = () => {
    const { domains, unreadable } = parseDomains(box.value);
    byId("unreadable", HTMLElement).textContent =
      unreadable.length > 0 ? `Not a domain: ${unreadable.join(", ")}` : "";
    savePreferences({ [list]: domains });
  };
}
