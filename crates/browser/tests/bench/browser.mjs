// Collie's browser tools beside Playwright MCP, in the same Chromium build and on the same pages.
// Run it with `scripts/bench browser`. It exits 1 if a target is missed.

import { listen, ref, World } from "../e2e/support.mjs";
import { pages } from "./pages.mjs";
import { startPeer } from "./playwright.mjs";

const ROUNDS = 7;
const CONTROL = "(?:button|checkbox|combobox|link|radio|searchbox|select|textbox)";

async function timed(samples, name, work) {
  const start = performance.now();
  const result = await work();
  samples[name] = [...(samples[name] ?? []), performance.now() - start];
  return result;
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const port = await listen((request, response) => {
  // The published pages name fonts and pictures elsewhere, which neither side should wait for.
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": "default-src 'unsafe-inline'",
  };
  response.writeHead(200, headers).end(pages[Number(request.url.slice(1))]?.html);
});
const world = new World();
await world.startBridge();
await world.startBareBrowser();
const peer = startPeer(world);
const [ours, theirs] = [{}, {}];
const rows = [];

for (const [index, { name }] of pages.entries()) {
  const url = `http://127.0.0.1:${port}/${index}`;
  const model = await world.run();
  let [own, other] = ["", ""];
  for (let round = 0; round < ROUNDS; round++) {
    const text = `round ${round}`;
    await timed(ours, "open", () => model.does("open", { url }));
    own = await timed(ours, "snapshot", () => model.does("snapshot", { max: 100_000 }));
    await timed(ours, "type", () => model.does("type", { ref: ref(own, 'textbox "Probe"'), text }));
    await timed(ours, "click", () => model.does("click", { ref: ref(own, 'button "Count"') }));

    await timed(theirs, "open", () => peer.does("navigate", { url }));
    other = await timed(theirs, "snapshot", () => peer.does("snapshot"));
    const target = (words) => new RegExp(`${words}.*?\\[ref=(\\w+)\\]`).exec(other)[1];
    await timed(theirs, "type", () => peer.does("type", { target: target('textbox "Probe"'), text }));
    await timed(theirs, "click", () => peer.does("click", { target: target('button "Count"') }));
  }
  if (/offset: \d+ goes on/.test(own)) {
    throw new Error(`the snapshot of ${name} was cut, so its size says nothing`);
  }
  // A control counts as reachable once the pointer has really been put on it by its ref.
  let reached = 0;
  for (const [, control] of own.matchAll(new RegExp(`\\[(e\\d+) ${CONTROL}`, "g"))) {
    reached += Number(!(await model.call("browser_hover", { ref: control })).startsWith("ERROR"));
  }
  await model.finish();
  const listed = other.match(new RegExp(`- '?${CONTROL}\\b.*\\[ref=`, "g")).length;
  const [bytes, peerBytes] = [Buffer.byteLength(own), Buffer.byteLength(other)];
  rows.push({
    page: name,
    bytes,
    peerBytes,
    ratio: Number((bytes / peerBytes).toFixed(2)),
    reached,
    peerControls: listed,
  });
}
await peer.stop();
await world.close();

console.table(rows);
console.table(
  Object.keys(ours).map((action) => {
    const [ms, peerMs] = [median(ours[action]), median(theirs[action])];
    return {
      action,
      ms: Math.round(ms),
      peerMs: Math.round(peerMs),
      ratio: Number((ms / peerMs).toFixed(2)),
    };
  }),
);
const total = (key) => rows.reduce((sum, row) => sum + row[key], 0);
const ratio = total("bytes") / total("peerBytes");
const isWhole = rows.every((row) => row.reached >= row.peerControls);
console.log(
  `${ratio <= 0.5 ? "met   " : "MISSED"} snapshot size over the peer's: ${ratio.toFixed(3)}, at most 0.500`,
);
console.log(`${isWhole ? "met   " : "MISSED"} every control that the peer lists can be reached`);
process.exit(ratio <= 0.5 && isWhole ? 0 : 1);
