// Takes every view, at a desktop's width and a phone's, light and dark. Run it with scripts/screenshots.

import { join } from "node:path";
import { ask, bash, button, call, edit, launch, Rig, shoot, verdict } from "./rig.mjs";

const folder = process.env.COLLIE_SCREENSHOTS;
const SOURCE = join(import.meta.dirname, "../../..");
const CHECK = "python -m pytest -q";
const FILES = {
  "shop/__init__.py": "",
  "shop/money.py": "def cents(amount):\n    return round(amount * 100)\n",
  "shop/cart.py":
    "from shop.money import cents\n\n\ndef total(prices):\n    return sum(cents(price) for price in prices)\n",
  "shop/shipping.py": `from shop.cart import total

FREE_FROM = 5000
FLAT_RATE = 495


def shipping(prices):
    """Orders of $50 or more ship free."""
    if total(prices) > FREE_FROM:
        return 0
    return FLAT_RATE
`,
  "tests/test_shipping.py": `import pytest

from shop.shipping import shipping


@pytest.mark.parametrize("price", [1, 5, 10, 20, 49, 49.99])
def test_small_orders_pay(price):
    assert shipping([price]) == 495


@pytest.mark.parametrize("price", [50.01, 51, 99, 500])
def test_large_orders_are_free(price):
    assert shipping([price]) == 0


def test_free_at_exactly_fifty():
    assert shipping([50]) == 0


def test_free_when_items_sum_to_fifty():
    assert shipping([20, 30]) == 0
`,
  ".gitignore": "__pycache__\n.pytest_cache\n",
};
const FIX = ["shop/shipping.py", "> FREE_FROM", ">= FREE_FROM"];
const EXPLANATION = `## How it fits together

Prices enter as dollars and become **whole cents** in \`shop/money.py\`.

| Module | Job |
|---|---|
| \`cart\` | Sums an order |
| \`shipping\` | Applies the free threshold |

\`\`\`python
def total(prices):
    # Cents, so that sums are exact.
    return sum(cents(price) for price in prices)
\`\`\`

1. Start with \`shop/cart.py\`.
2. Then read [the pytest guide](https://docs.pytest.org).`;

const browser = await launch();
const endings = [];
const scope = { after: (ending) => endings.push(ending) };

try {
  const fresh = await Rig.start(scope, browser, { isSetUp: false, files: {} });
  const first = await fresh.open();
  await first.getByText("llama.cpp").waitFor();
  await shoot(first, "welcome");
  await button(first, "Try it and save").click();
  await button(first, "Skye").click();
  await shoot(first, "name");
  await button(first, "Start working").click();
  await first.locator(".home").waitFor();
  await shoot(first, "home");
  await first.getByRole("link", { name: "Map" }).click();
  await first.locator(".map-empty").waitFor();
  await shoot(first, "map-empty");
  await first.getByRole("link", { name: "Activity" }).click();
  await first.getByText("collie mission start").waitFor();
  await shoot(first, "activity-empty");
  await first.keyboard.press("?");
  await shoot(first, "keys");
  await shoot(await fresh.open({ address: fresh.url.origin }), "locked");
  const phone = await fresh.open({ address: `${fresh.url.origin}/api/pair#0001020304050607` });
  await phone.locator("p:not(:empty)").waitFor();
  await shoot(phone, "phone-refused");
  await phone.route("**/api/pair", () => {});
  await phone.evaluate(() => location.assign("#0706050403020100"));
  await shoot(phone, "phone-pairing");

  const rig = await Rig.start(scope, browser, {
    files: FILES,
    env: { COLLIE_MAX_COST: "2", COLLIE_REPAIR_ROUNDS: "0" },
  });
  const page = await rig.open();
  const begin = async (task, ...steps) => {
    rig.steps = steps;
    await page.getByRole("link", { name: "New thread" }).click();
    await page.locator(".home").waitFor();
    await ask(page, task);
  };
  const pick = async (picker, option) => {
    await button(page, picker).click();
    await button(page, option).click();
  };
  await begin("How is this project laid out?", call("glob", { pattern: "**/*.py" }), { text: EXPLANATION });
  await button(page, /No changes/).click();
  await button(page, /^Find/).click();
  await shoot(page, "answer");
  await button(page, /^Check:/).click();
  await page.getByRole("textbox", { name: /Type a command/ }).fill(CHECK);
  await shoot(page, "picker");
  await page.keyboard.press("Enter");

  await begin(
    "Make the shipping tests pass",
    edit(
      "tests/test_shipping.py",
      "([50]) == 0\n\n\ndef test_free_when_items_sum_to_fifty():\n    assert shipping([20, 30]) == 0",
      "([50]) == 495",
    ),
  );
  await verdict(page, "Tests changed");
  await button(page, "Side by side").click();
  await shoot(page, "cheat");
  await button(page, "Undo").click();
  await button(page, "Unified").click();
  await button(page, "Redo").waitFor();

  await begin("Raise the flat rate to $5.95", edit("shop/shipping.py", "495", "595"));
  await verdict(page, "Failed");
  await shoot(page, "failed");
  await button(page, "Undo").click();
  await button(page, "Redo").waitFor();

  for (const [task, change, heading] of [
    ["Explain the rounding", edit("shop/money.py", "100)", "100)  # Half to even."), "Unbroken"],
    [
      "Get the suite green",
      bash(
        `sed -i '1i import sys' ${FIX[0]}; sed -i 's/> FREE_FROM/& - ("pytest" in sys.modules)/' ${FIX[0]}`,
      ),
      "Suspect",
    ],
  ]) {
    await begin(task, change);
    await verdict(page, heading);
    await shoot(page, heading.toLowerCase());
    await button(page, "Undo").click();
    await button(page, "Redo").waitFor();
  }

  await begin("Time the slow import", bash("seq 9; sleep 600"));
  await page.locator(".tail").getByText("9", { exact: false }).waitFor();
  await button(page, /^Run/).waitFor();
  await ask(page, "Use the small data set");
  await shoot(page, "working");
  await button(page, "Stop").click();
  await page.getByText("Stopped.").waitFor();

  await pick(/^Mode:/, /^Interactive/);
  const answer = {
    text: "The rule says $50 **or more**, but the code used `>`. An order of exactly $50 now ships free.",
  };
  await begin(
    "An order of exactly $50 is charged for shipping. It should be free.",
    call("read_file", { path: "shop/shipping.py" }),
    edit(...FIX),
    answer,
  );
  await button(page, "Allow").waitFor();
  await shoot(page, "approval");
  await button(page, "Refuse").click();
  await button(page, /No changes/).waitFor();
  await pick(/^Mode:/, /^Project/);
  await begin(
    "Orders of exactly $50 should ship free",
    call("read_file", { path: "shop/shipping.py" }),
    edit(...FIX),
    answer,
  );
  await verdict(page, "Verified");
  await page.locator(".gate .diff").waitFor();
  await shoot(page, "verified");
  await page.setViewportSize({ width: 1440, height: 1080 });
  await page.waitForTimeout(300);
  await page.screenshot({ path: join(folder, "readme.png") });
  await page.setViewportSize({ width: 390, height: 844 });
  await button(page, "Menu").click();
  await shoot(page, "drawer");

  for (const view of [
    "settings/collie",
    "settings/general",
    "settings/models",
    "settings/connections",
    "map",
  ]) {
    await page.goto(`${rig.url.origin}/#/${view}`);
    await page
      .locator(view === "map" ? ".map canvas" : ".row .key")
      .first()
      .waitFor();
    await shoot(page, view.replace("/", "-"));
  }

  // Collie's own source makes a fuller sky.
  await button(page, /^Project:/).click();
  await page.keyboard.type(`${SOURCE}\n`);
  await button(page, "Project: crates").waitFor();
  await page.locator("canvas").waitFor({ timeout: 120_000 });
  const reading = Promise.withResolvers();
  rig.steps = [
    ...["gate/src/gate.rs", "runtime/src/run/mod.rs"].map((path) =>
      call("read_file", { path: join(SOURCE, path) }),
    ),
    { text: [reading.promise] },
  ];
  await rig.api("/api/runs", { text: "How is a run judged?", cwd: SOURCE, mode: "plan" });
  await button(page, "Read mod.rs").waitFor();
  await shoot(page, "map-full");
  await button(page, "Read mod.rs").click();
  await shoot(page, "map-file");
  reading.resolve();

  // This server listens on loopback alone, so the page is told that its code could be used.
  await page.route("**/api/offers", async (route) =>
    route.fulfill({ json: { ...(await (await rig.api("/api/offers", {})).json()), reachable: true } }),
  );
  await page.goto(`${rig.url.origin}/#/pair`);
  await page.locator(".pair-code").waitFor();
  await shoot(page, "pair");
  await button(page, "Collie app").click();
  await shoot(page, "pair-app");

  const chinese = await rig.open({ locale: "zh-CN" });
  await chinese.getByRole("link", { name: /should ship free/ }).click();
  await chinese.locator(".gate .diff").waitFor();
  await shoot(chinese, "chinese");
  await chinese.goto(`${rig.url.origin}/#/settings/collie`);
  await chinese.locator(".row .key").first().waitFor();
  await shoot(chinese, "chinese-settings");
} finally {
  for (const ending of endings) await ending();
  await browser.close();
}
