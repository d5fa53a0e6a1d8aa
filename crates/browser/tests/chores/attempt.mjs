// One chore, done by Collie in a run of its own.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { World } from "../e2e/support.mjs";
import { CollieHands } from "./hands.mjs";

/** With `hasExtension` the browser is the user's own, and otherwise each run starts a headless one. */
export async function worldForChores({ hasExtension = false } = {}) {
  const world = new World();
  writeFileSync(join(world.project, "notes.txt"), "Some notes.\n");
  if (hasExtension) {
    await world.startBridge();
    await world.startBrowser();
  }
  return world;
}

/** Gives the hands, which have the counts and the transcript, and the error if the chore was not done. */
export async function attempt(chore, hands, app) {
  const error = await chore(hands, app).then(
    () => undefined,
    (error) => error,
  );
  return { hands, error };
}

export async function byCollie(chore, world, app) {
  const model = await world.webRun();
  const outcome = await attempt(chore, new CollieHands(model, world.project), app);
  await (outcome.error ? undefined : model.finish());
  await world.stop(model.child);
  for (const page of world.browser?.pages().slice(1) ?? []) {
    await page.close();
  }
  await world.browser?.clearCookies();
  return outcome;
}
