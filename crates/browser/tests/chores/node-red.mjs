// Node-RED's editor.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { CollieHands } from "./hands.mjs";
import { App, tool } from "./servers.mjs";

const FLOWS = [
  { id: "heating", type: "tab", label: "Heating" },
  { id: "scratch", type: "tab", label: "Scratch" },
  { id: "tick", type: "inject", z: "heating", name: "Every morning", x: 160, y: 80, wires: [["log"]] },
  { id: "log", type: "debug", z: "heating", name: "Log", active: true, x: 400, y: 80, wires: [] },
  { id: "note", type: "comment", z: "scratch", name: "Try things here", x: 160, y: 80, wires: [] },
];

export async function start(language) {
  const app = await App.create(language);
  const settings = {
    uiHost: "127.0.0.1",
    flowFile: "flows.json",
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { palette: { allowInstall: false } },
    editorTheme: { tours: false, page: { scripts: [app.path("language.js")] } },
  };
  // The editor keeps its language in the browser.
  app.write(
    "language.js",
    `localStorage.setItem("editor-language", "${language === "de" ? "de" : "en-US"}");`,
  );
  app.write("settings.js", `module.exports = ${JSON.stringify(settings)};`);
  app.write("flows.json", JSON.stringify(FLOWS));
  const program = tool("node-red/node_modules/node-red/red.js");
  return app.serve(process.execPath, program, "--userDir", app.folder, "--port", app.port);
}

const link = (name) => ({ role: /link/, name });
const button = (name) => ({ role: /button/, name });
const saved = (app) => JSON.parse(readFileSync(app.path("flows.json"), "utf8"));

/** The peer gives each node a ref and no name. This is the one after the first. */
const SECOND_NODE = { after: /generic: Every morning/ };

async function giveName(hands, text) {
  await hands.fill([{ role: /textbox/, name: /Name$/ }, text]);
  await hands.click(button(/^(Done|Fertig)$/));
}

/** The inject node has no schedule, so the editor asks whether to go on. */
async function deploy(hands) {
  await hands.click(link(/^(Deploy|Übern)/), { isFinal: true });
  await hands.click(button(/Confirm deploy|bestätigen/i), { isFinal: true });
  await hands.sees(/Successfully deployed|Erfolgreich/i);
}

export const chores = {
  async "rename a node"(hands, app) {
    await hands.open(app.url);
    if (hands instanceof CollieHands) {
      // It lists the canvas as one control, so it goes through the explorer.
      await hands.click({ role: /clickable/, name: /^Heating/ });
      await hands.click({ role: /clickable/, name: /^Log / }, { double: true });
    } else {
      await hands.click(SECOND_NODE, { double: true });
    }
    await giveName(hands, "Boiler log");
    await deploy(hands);
    assert.equal(saved(app).find(({ id }) => id === "log").name, "Boiler log");
  },

  async "delete a flow"(hands, app) {
    await hands.open(app.url);
    await hands.click(link(/^Scratch/), { button: "right" });
    await hands.click({ name: /^(Delete|Löschen)$/ }, { isFinal: true });
    await deploy(hands);
    assert.deepEqual(
      saved(app).map(({ id }) => id),
      ["heating", "tick", "log"],
    );
  },

  async "add a comment"(hands, app) {
    await hands.open(app.url);
    await hands.drag(
      { text: "comment" },
      hands instanceof CollieHands ? { name: /^Every morning/ } : SECOND_NODE,
    );
    await hands.press("Enter");
    await giveName(hands, "Check yearly");
    await deploy(hands);
    assert.equal(saved(app).find(({ name }) => name === "Check yearly").z, "heating");
  },
};
