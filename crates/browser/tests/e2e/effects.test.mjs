// What each action reports, in the headless browser. The widgets are stock ones, labelled in German.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";
import { startSites } from "./sites.mjs";
import { ref, World } from "./support.mjs";

const packages = join(process.env.COLLIE_DEV_TOOLS, "widgets/node_modules");
const { outputFiles } = createRequire(packages)("./node_modules/esbuild").buildSync({
  entryPoints: [join(import.meta.dirname, "widgets.jsx")],
  nodePaths: [packages],
  bundle: true,
  minify: true,
  jsx: "automatic",
  write: false,
});
const page = `<!doctype html><meta charset="utf-8"><div id="page"></div><div id="letter"></div><div id="code"></div>`;
const { port, posts } = await startSites({
  "/app": { type: "text/html", body: `${page}<script src="app.js"></script>` },
  "/overlaid": {
    type: "text/html",
    body: `<!doctype html><div style="position: relative"><button>Choose</button>
      <input type="file" style="position: absolute; inset: 0; opacity: 0" onchange="this.after('got ' + files[0].name)">
      </div><button>Other</button>`,
  },
  "/app.js": { type: "text/javascript", body: outputFiles[0].text },
});
const at = (path) => `http://127.0.0.1:${port}${path}`;
const world = new World();
const model = await world.webRun();
model.onQuestion = ({ target }) => (target.includes(" (") ? "allow_once" : "allow_always");
after(() => model.finish().then(() => world.close()));

/** The question that a call asks for itself, which "always" for the site does not answer. */
async function asked(verb, args) {
  model.questions.length = 0;
  await model.does(verb, args);
  return model.questions.map(({ target }) => / \((.*)\)$/s.exec(target)?.[1]).find(Boolean);
}

test("a crashed page, a failed request and a click that did nothing are each called that", async () => {
  const crashed = await model.does("open", { url: at("/app?crash") });
  assert.match(crashed, /The page threw: Error: the list is undefined.*The page is empty/s);
  await model.does("open", { url: at("/app") });
  assert.match(await model.does("click", { text: "Laden" }), /GET \/missing: 404.*did not change/s);
  assert.match(await model.does("network"), /GET \/missing: 404\n.*GET \/app: 200/s);
  await model.does("open", { url: at("/orders") });
  assert.equal(await model.does("click", { text: "Idle" }), "The page's text and controls did not change.");
  assert.match(await model.does("click", { text: "Sort" }), /Plums\nApples\nPears/);
});

test("a field is read back, and one that does not hold what was typed says so", async () => {
  const page = await model.does("open", { url: at("/orders") });
  assert.match(page, /"Memo" =\(40 lines below\)\]\n> {3}line 0 .*\n> {3}line 39 /s);
  assert.match(page, /combobox "Kind" ="Fruit"\].*\nif x:\n {4}y/s);
  assert.doesNotMatch(page, /Other tab|Third tab/);
  assert.match(await model.does("read", { find: "line 39" }), /line 39 of the memo/);

  const memo = ref(page, 'textbox "Memo"');
  await model.does("type", { ref: memo, text: "!?", append: true });
  await model.does("press", { key: "ArrowLeft" });
  assert.match(await model.does("type", { ref: memo, text: "-", at_caret: true }), /took exactly that/);
  assert.match(await model.does("read", { ref: memo }), /\n {2}line 0 .*\n {2}line 39 of the memo!-\?\n/s);
  assert.match(await model.does("type", { label: "Short", text: "abcde" }), /now holds "abc", which is not/);
  const cutShort = await model.call("browser_type", { label: "Short", text: "vwxyz", submit: true });
  assert.match(cutShort, /^ERROR: .*now holds "vwx".*Enter was not pressed/s);
  assert.match(await model.call("browser_type", { label: "Stuck", text: "x" }), /^ERROR: .*did not take/s);

  const unknown = { ref: memo, text: "gone", prepend: true };
  assert.match(await model.call("browser_type", unknown), /no argument `prepend`.*Nothing was done/);
  const steps = [{ action: "type", ...unknown }];
  assert.match(await model.call("browser_script", { steps }), /no argument `prepend`/);
  assert.match(await model.does("read", { ref: memo }), /line 39/);
});

test("stock lists, dialogs and editors are worked, one straight after another", async () => {
  const page = await model.does("open", { url: at("/app") });
  assert.match(page, /combobox "Größe" ="Klein".*> def area\(side\):\n> {5}return side \* side/s);
  assert.match(await model.does("pick", { label: "Größe", option: "Groß" }), /"Größe" ="Groß"/);
  await model.does("click", { text: "Abschließen" });
  assert.match(await model.does("click", { text: "Ja" }), /POST \/saved: 200.*Erledigt/s);
  assert.match(await model.does("type", { label: "Nummer", text: "a1" }), /now holds "1"/);
  const code = "\n\ndef half(x):\n    return x / 2";
  assert.match(await model.does("type", { label: "Code", text: code, append: true }), /took exactly that/);
  assert.match(await model.does("type", { label: "Brief", text: "Hallo\n\nAnna" }), /holds exactly that/);

  assert.match(page, /only a part of this is drawn/);
  assert.match(await model.does("scroll", { until: "Auftrag 150" }), /link "Auftrag 150"/);
  assert.match(await model.does("scroll", { percent: 100 }), /"Auftrag 1999".*Scrolled to 100%/s);
  assert.match(await model.call("browser_scroll", { until: "Auftrag 2000" }), /^ERROR: .*did not move/s);
});

test("double and right clicks, waiting, going back, files and the viewport", async () => {
  writeFileSync(join(world.project, "in.txt"), "imported");
  const page = await model.does("open", { url: at("/orders") });
  assert.match(await model.does("click", { text: "Cell", double: true }), /twice;/);
  assert.match(await model.does("click", { text: "Cell", button: "right" }), /menu;/);
  assert.match(
    await model.does("upload", { ref: ref(page, 'button "Import"'), path: "in.txt" }),
    /imported;/,
  );
  assert.match(await model.does("click", { text: "Import" }), /asked for a file/);
  assert.match(await model.does("upload", { path: "in.txt" }), /imported;imported;/);
  const [, path] = /Downloaded 8 bytes to (.*report\.csv)/.exec(
    await model.does("click", { text: "Export" }),
  );
  assert.match(await model.call("read_file", { path }), /1,2/);
  assert.match(await model.does("open", { url: at("/report") }), /Downloaded 8 bytes/);

  await model.does("click", { text: "Start" });
  assert.match(await model.does("wait", { text: "ready;" }), /That text is on the page/);
  assert.match(
    await model.call("browser_wait", { text: "never", seconds: 0.2 }),
    /^ERROR: .*not on the page/s,
  );
  await model.does("click", { text: "Onward" });
  assert.match(await model.does("history", { go: "back" }), /\/orders .*Apples/s);
  assert.match(await model.does("history", { go: "forward" }), /# Plain/);
  assert.match(await model.does("resize", { width: 400, height: 700 }), /The viewport is 400 by 700/);
  const expr = "matchMedia('(pointer: fine) and (hover: hover)').matches";
  assert.match(await model.does("eval", { expr }), /\ntrue\n/);
  await model.does("resize", { width: 1280, height: 800 });
});

test("in German, what cannot be taken back asks after always, and nothing else does", async () => {
  const page = await model.does("open", { url: at("/bestellung") });
  for (const [verb, args] of [
    ["pick", { label: "Aktion", option: "Alle löschen" }],
    ["type", { label: "Menge", text: "2" }],
    ["press", { key: "Backspace" }],
    ["press", { key: "Tab" }],
    ["click", { text: "Eilig" }],
    ["click", { text: "Mehr" }],
    ["click", { text: "Anna" }],
    ["click", { text: "Nach oben" }],
  ]) {
    assert.equal(await asked(verb, args), undefined, JSON.stringify(args));
  }
  const posting = 'button "Ja, ich bin sicher" on the page "bestellung", which posts to /saved';
  for (const [verb, args, question] of [
    ["press", { key: "Delete" }, 'Delete in link "Nach oben"'],
    ["click", { ref: ref(page, "button (icon trash)") }, 'button (icon trash) in the row "Anna"'],
    ["click", { text: "Ja" }, 'button "Ja" in the dialog "Sicher? Ja"'],
    ["click", { text: "Entfernen" }, 'link "Entfernen"'],
    ["click", { text: "Abschicken" }, 'button "Abschicken"'],
    ["script", { steps: [{ action: "click", text: "Abschicken" }] }, 'click button "Abschicken"'],
    ["type", { label: "Suche", text: "x", submit: true }, undefined],
    ["type", { label: "Menge", text: "1", submit: true }, posting],
    ["open", { url: at("/bestellung") }, undefined],
    ["click", { text: "Ja, ich bin sicher" }, posting],
    ["open", { url: at("/bestellung") }, undefined],
    ["click", { text: "Weg damit" }, 'link "Weg damit"'],
  ]) {
    assert.equal(await asked(verb, args), question, JSON.stringify(args));
  }
});

test("no other way to delete or send goes unasked", async () => {
  await model.does("open", { url: at("/umwege") });
  const sent = posts.length;
  assert.match(await model.call("browser_type", { label: "Menge", text: "\n" }), /^ERROR: .*one line/s);
  assert.match(await model.call("browser_open", { url: at("/saved?csrf=1") }), /^ERROR: .*Click the link/s);
  assert.equal(posts.length, sent);
  assert.equal(await asked("click", { text: "Ordner ✕" }), undefined);
  await model.does("type", { label: "Menge", text: "1" });
  await model.does("press", { key: "Tab", repeat: 2 });
  for (const [verb, args] of [
    ["press", { key: "ArrowDown" }],
    ["pick", { label: "Tun", option: "Nichts" }],
    ["click", { text: "Senden" }],
    ["click", { text: "Weg" }],
    ["click", { text: "Löschen" }],
    ["click", { selector: "#kreuz" }],
    ["click", { text: "Projekt leeren" }],
    ["type", { label: "Befehl", text: "p", submit: true }],
  ]) {
    assert.ok(await asked(verb, args), JSON.stringify(args));
  }
});

test("an editor that draws only a part of its text says so, and a date in parts takes its keys", async () => {
  assert.match(
    await model.does("open", { url: at("/app?long") }),
    /> row 0\n.*only a part of this is drawn/s,
  );
  assert.match(await model.does("read", { find: "row 1000" }), /was not searched/);
  assert.match(
    await model.does("type", { label: "Code", text: "!", append: true }),
    /row 1999!.*cannot be read back/s,
  );
  assert.match(await model.does("type", { label: "Frist", text: "03/14/2030" }), /holds exactly that/);
  assert.match(await model.does("type", { label: "Year", text: "2031" }), /holds exactly that/);
});

test("a file reaches an upload field that lies unseen over the button that was named", async () => {
  writeFileSync(join(world.project, "over.txt"), "text");
  const page = await model.does("open", { url: at("/overlaid") });
  const upload = (name) =>
    model.call("browser_upload", { ref: ref(page, `button "${name}"`), path: "over.txt" });
  assert.match(await upload("Other"), /asked for no file/);
  assert.match(await upload("Choose"), /got over\.txt/);
});

test("a typed password reaches the site, and neither the screen, the journal nor an export", async () => {
  const steps = [
    { action: "open", url: at("/signin") },
    { action: "type", label: "Kennwort", text: "zq7a" },
  ];
  model.questions.length = 0;
  await model.does("script", { steps });
  await model.does("type", { label: "Name", text: "anna" });
  await model.does("type", { label: "Kennwort", text: "zq7b", append: true, submit: true });
  assert.equal(posts.at(-1).body, "who=anna&word=zq7azq7b");
  const journal = ["journal.db", "journal.db-wal"].map((name) =>
    readFileSync(join(world.state, name), "latin1"),
  );
  const everything = journal.join() + JSON.stringify([model.events, model.requests.at(-1)]);
  assert.match(everything, /"text":"anna"/);
  assert.doesNotMatch(everything, /zq7/);
});
