// Two whole chores on Django's admin, set to German. `scripts/bench chores` has the rest.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { byCollie, worldForChores } from "../chores/attempt.mjs";
import { chores, start } from "../chores/django.mjs";

const [world, app] = await Promise.all([worldForChores(), start("de")]);
after(() => Promise.all([world.close(), app.stop()]));

for (const title of ["delete two groups at once", "add a line to a long page"]) {
  test(title, async () => {
    const { hands, error } = await byCollie(chores[title], world, app);
    assert.equal(error, undefined, hands.transcript.join("\n"));
  });
}
