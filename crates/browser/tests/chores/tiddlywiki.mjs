// TiddlyWiki, with its own server.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { eventually } from "../e2e/support.mjs";
import { App, tool } from "./servers.mjs";

export async function start(language) {
  const app = await App.create(language);
  const program = tool("wiki/node_modules/tiddlywiki/tiddlywiki.js");
  app.run(process.execPath, program, "wiki", "--init", "server");
  const info = JSON.parse(readFileSync(app.path("wiki/tiddlywiki.info"), "utf8"));
  app.write("wiki/tiddlywiki.info", JSON.stringify({ ...info, languages: ["de-DE"] }));
  const tiddlers = {
    "$:/language": `$:/languages/${language === "de" ? "de-DE" : "en-GB"}`,
    "$:/DefaultTiddlers": "",
    Shopping: "Milk and bread.",
    Obsolete: "Nobody reads this.",
  };
  for (const [title, text] of Object.entries(tiddlers)) {
    app.write(`wiki/tiddlers/${title.replace(/\W/g, "_")}.tid`, `title: ${title}\n\n${text}`);
  }
  return app.serve(process.execPath, program, "wiki", "--listen", `port=${app.port}`);
}

const button = (name, after) => ({ role: /button/, name, after });

export const chores = {
  async "write a note"(hands, app) {
    await hands.open(app.url);
    await hands.click(button(/^(new tiddler|Neuer Tiddler)/));
    await hands.fill(
      [{ role: /textbox/, after: /Confirm changes|Änderungen.*bestätigen/ }, "Recipe"],
      [{ role: /textbox/, name: /text for this|Text für/ }, "Flour\nWater"],
    );
    await hands.click(button(/Confirm changes|Änderungen.*bestätigen/), { isFinal: true });
    await hands.sees(/Flour Water/);
    // It saves a moment after each change.
    const file = app.path("wiki/tiddlers/Recipe.tid");
    await eventually("the note is saved", () => existsSync(file));
    assert.match(readFileSync(file, "utf8"), /\n\nFlour\nWater$/);
  },

  async "delete a note"(hands, app) {
    await hands.open(`${app.url}/#Obsolete`);
    await hands.click(button(/^(more|mehr)/i, /main/));
    await hands.click(button(/^(Delete this|Lösche)/i), { accept: true, isFinal: true });
    await hands.sees(/Gone: |lines went|^(?![\s\S]*Nobody reads)[\s\S]*notebook/);
    await eventually("the note is deleted", () => !existsSync(app.path("wiki/tiddlers/Obsolete.tid")));
    assert.ok(existsSync(app.path("wiki/tiddlers/Shopping.tid")));
  },
};
