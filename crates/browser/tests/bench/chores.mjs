// Whole chores on real apps, each judged by the app's own database or files. Run it with `scripts/bench chores`,
// and name apps or ways to run only those. It exits 1 if a target is missed.

import { attempt, byCollie, worldForChores } from "../chores/attempt.mjs";
import { PeerHands } from "./peer-hands.mjs";
import { startPeer } from "./playwright.mjs";

const APPS = ["django", "jupyter", "node-red", "roundup", "tiddlywiki", "wagtail"];
const WAYS = {
  headless: { language: "en", does: byCollie },
  extension: { language: "en", does: byCollie, hasExtension: true },
  german: { language: "de", does: byCollie },
  peer: { language: "en", does: byPeer },
};

async function byPeer(chore, world, app) {
  const peer = startPeer(world);
  const outcome = await attempt(chore, new PeerHands(peer, world.project), app);
  await peer.stop();
  return outcome;
}

function chosen(names) {
  const named = names.filter((name) => process.argv.includes(name));
  return named.length > 0 ? named : names;
}

const rows = [];
for (const way of chosen(Object.keys(WAYS))) {
  const { language, does, hasExtension } = WAYS[way];
  const world = await worldForChores({ hasExtension });
  for (const name of chosen(APPS)) {
    const { start, chores } = await import(`../chores/${name}.mjs`);
    const app = await start(language);
    for (const [title, chore] of Object.entries(chores)) {
      const { hands, error } = await does(chore, world, app);
      const { calls, characters, questions, transcript } = hands;
      rows.push({ way, chore: `${name}: ${title}`, isDone: !error, calls, characters, questions });
      if (error || process.argv.includes("--transcripts")) {
        console.log(`=== ${way}, ${name}: ${title}\n${transcript.join("\n")}\n${error?.stack ?? ""}`);
      }
    }
    await app.stop();
  }
  await world.close();
}
console.table(rows);

const of = (way) => rows.filter((row) => row.way === way);
const isDoneByBoth = ({ chore }) =>
  ["headless", "peer"].every((way) => of(way).some((row) => row.chore === chore && row.isDone));
const total = (way, key) =>
  of(way)
    .filter(isDoneByBoth)
    .reduce((sum, row) => sum + row[key], 0);
const targets = chosen(Object.keys(WAYS))
  .filter((way) => way !== "peer")
  .map((way) => {
    const done = of(way).filter((row) => row.isDone).length;
    return [done >= 0.9 * of(way).length, `${way}: ${done} of ${of(way).length} done, at least 90%`];
  });
if (rows.some(isDoneByBoth)) {
  for (const [key, most] of [
    ["calls", 1],
    ["characters", 0.5],
  ]) {
    const [ours, theirs] = [total("headless", key), total("peer", key)];
    targets.push([
      ours <= most * theirs,
      `${key}: ${ours} of the peer's ${theirs}, ${(ours / theirs).toFixed(2)}, at most ${most}`,
    ]);
  }
}
for (const [isMet, words] of targets) {
  console.log(`${isMet ? "met   " : "MISSED"} ${words}`);
}
process.exit(targets.every(([isMet]) => isMet) ? 0 : 1);
