// Takes every sky and placement of the wallpaper at three sizes, into the folder COLLIE_SCREENSHOTS.

import { join } from "node:path";
import { after, test } from "node:test";
import { eventually, PLACEMENTS, SCREENS, SKIES, startDesk, startPlayer } from "./desk-rig.mjs";
import { bash, button, CHECK, fix, launch } from "./rig.mjs";

const browser = await launch();
after(() => browser.close());
const take = (page, name) =>
  page.screenshot({
    path: join(process.env.COLLIE_SCREENSHOTS, `wallpaper-${name}-${page.viewportSize().width}.png`),
  });

for (const viewport of SCREENS) {
  test(`skies at ${viewport.width}`, async (t) => {
    const rig = await startDesk(t, browser, { prepare: (rig) => startPlayer(t, rig) });
    const page = await rig.show({ viewport });
    await button(page, "Pause").waitFor();
    for (const [name, sky] of Object.entries(SKIES)) {
      await rig.setSky(page, sky);
      await take(page, `sky-${name}`);
    }
    await button(page, "Mark done: Review 2 drafts").click();
    for (const [index, [name, widgets]] of Object.entries(PLACEMENTS).entries()) {
      await rig.setSky(page, Object.values(SKIES)[(index * 2) % 7], widgets);
      await button(page, "Pause").waitFor();
      await take(page, `placed-${name}`);
    }
  });
}

test("the rest of the day", async (t) => {
  const env = { COLLIE_MODE: "interactive", COLLIE_CHECK: CHECK, COLLIE_WALLPAPER_CODE_MAP: "on" };
  const rig = await startDesk(t, browser, {
    env,
    widgets: PLACEMENTS.usual,
    prepare: (rig) => startPlayer(t, rig),
  });
  const page = await rig.show();
  await button(page, "Open report").click();
  await eventually("the report opens", () => rig.opened().length === 2);
  await take(await rig.open({ address: rig.opened()[1], viewport: { width: 780, height: 900 } }), "report");
  await button(page, "Edit the desktop").click();
  await take(page, "edit");
  await page.keyboard.press("Escape");
  await button(page, "Close for today").click();
  await page.locator('[data-sky="dusk"]').waitFor();
  await take(page, "dusk");
  rig.steps.push(fix(), bash("ls"), { text: "`add` subtracted. It now adds." });
  await page.getByRole("textbox", { name: "Task" }).fill("Fix the sums");
  await page.keyboard.press("Enter");
  await button(page, "Allow").waitFor();
  await take(page, "asking");
  await button(page, "Allow").click();
  await page.locator(".wall-map").waitFor();
  await page.waitForTimeout(1000);
  await take(page, "map");
  await button(page, "Allow").click();
  await page.locator(".approval").getByText(CHECK).waitFor();
  await button(page, "Allow").click();
  await button(page, "Dismiss").waitFor();
  await page.locator(".wall-map").waitFor({ state: "detached" });
  await take(page, "verdict");
});
