// JupyterLab.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { App, tool } from "./servers.mjs";

const CODE = "def area(width, height):\n    return width * height\n";

export async function start(language) {
  const app = await App.create(language);
  const files = {
    "draft.txt": "A draft.\n",
    "old.txt": "Old.\n",
    "shapes.py": CODE,
    "totals.csv": "a,b\n1,2\n",
  };
  for (const [name, contents] of Object.entries(files)) {
    app.write(`work/${name}`, contents);
  }
  const settings = ".jupyter/lab/user-settings/@jupyterlab";
  const locale = language === "de" ? "de_DE" : "en";
  app.write(`${settings}/translation-extension/plugin.jupyterlab-settings`, JSON.stringify({ locale }));
  app.write(`${settings}/apputils-extension/notification.jupyterlab-settings`, '{"fetchNews": "false"}');
  const flags = [`--port=${app.port}`, "--IdentityProvider.token=", "--LabApp.extension_manager=readonly"];
  return app.serve(tool("web-apps/bin/jupyter-lab"), "--no-browser", "--allow-root", ...flags, "work");
}

const item = (name) => ({ role: /menuitem/, name });
const saved = (app, name) => readFileSync(app.path(`work/${name}`), "utf8");

async function chooseFor(hands, app, file, command, options) {
  await hands.open(`${app.url}/lab?reset`);
  await hands.click({ text: file }, { button: "right" });
  await hands.click(item(command), options);
}

export const chores = {
  async "rename a file"(hands, app) {
    await chooseFor(hands, app, "draft.txt", /^(Rename|Umbenennen)/);
    await hands.enter({ role: /textbox/ }, "final.txt");
    await hands.sees(/final\.txt/);
    assert.equal(saved(app, "final.txt"), "A draft.\n");
  },

  async "delete a file"(hands, app) {
    await chooseFor(hands, app, "old.txt", /Trash|Delete|Papierkorb|Löschen/);
    await hands.click({ role: /button/, name: /Trash|Delete|Papierkorb|Löschen/ }, { isFinal: true });
    await hands.sees(/DELETE \S+old\.txt: 204|^(?![\s\S]*old\.txt)[\s\S]*totals\.csv/);
    assert.equal(existsSync(app.path("work/old.txt")), false);
  },

  async "upload a file"(hands, app) {
    await hands.open(`${app.url}/lab?reset`);
    await hands.upload({ role: /button/, name: /Upload|hochladen/ }, "notes.txt");
    await hands.sees(/"(Name: )?notes\.txt/);
    assert.equal(saved(app, "notes.txt"), "Some notes.\n");
  },

  async "download a file"(hands, app) {
    await chooseFor(hands, app, "totals.csv", /^(Download|Herunterladen)$/);
    await hands.sees(/Downloaded/);
    assert.equal(hands.downloaded(), saved(app, "totals.csv"));
  },

  async "add a function to a file"(hands, app) {
    const more = "\n\ndef half(x):\n    return x / 2\n";
    await hands.open(`${app.url}/lab?reset`);
    await hands.click({ text: "shapes.py" }, { double: true });
    await hands.append({ role: /textbox/ }, CODE, more);
    await hands.press("Control+s", { isFinal: true });
    await hands.sees(/PUT \S+shapes\.py: 200|Saving completed/);
    assert.equal(saved(app, "shapes.py"), CODE + more);
  },
};
