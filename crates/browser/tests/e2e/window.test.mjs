// What only a real window has: Chrome's banner, its context menu and its side panel.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startSites } from "./sites.mjs";
import { eventually, listen, Model, World } from "./support.mjs";

// Playwright passes over a side panel without this.
process.env.PW_CHROMIUM_ATTACH_TO_OTHER = "1";

const world = new World();
after(() => world.close());
const { at } = await startSites();
const screen = world.spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]);
const DISPLAY = `:${String((await once(screen.stdout, "data"))[0]).trim()}`;
world.spawn("openbox", [], { DISPLAY });
const hands = (words) =>
  execFileSync("xdotool", words.split(" "), { env: { ...world.environment, DISPLAY } });

const model = await new Model().start();
await world.startBridge(model.environment);

// The copy that a user unzips: no token, and here an old version too.
const extension = join(world.root, "unzipped");
cpSync(world.bridge.extension, extension, { recursive: true });
rmSync(join(extension, "bridge.json"));
const manifest = JSON.parse(readFileSync(join(extension, "manifest.json")));
writeFileSync(join(extension, "manifest.json"), JSON.stringify({ ...manifest, version: "0.0.1" }));
const stranger = { headers: [] };
stranger.port = await listen((request, response) => {
  stranger.headers.push(request.headers);
  response.end(JSON.stringify({ ok: true, proof: "00" }));
});
writeFileSync(join(extension, "bridge.json"), JSON.stringify({ port: stranger.port, token: "" }));
await world.startBrowser({ extension, display: DISPLAY });
const [page] = world.browser.pages();

test("the popup takes a token, gives it only to the real bridge, and warns of another version", async () => {
  const popup = await world.extensionPage("popup");
  const token = readFileSync(join(world.state, "bridge-token"), "utf8");
  const connect = async (port) => {
    await popup.getByPlaceholder("Token").fill(token);
    await popup.getByLabel("Port").fill(String(port));
    await popup.getByRole("button", { name: "Connect" }).click();
  };
  await connect(stranger.port);
  const earlier = stranger.headers.length;
  await eventually("the extension tries twice more", () => stranger.headers.length > earlier + 1);
  assert.ok(!JSON.stringify(stranger.headers).includes(token));
  await popup.getByText("Needs the token").waitFor();

  await connect(world.bridge.port);
  await popup.locator(".dot.connected").waitFor();
  await popup.getByText(`This extension is version 0.0.1, and Collie expects ${manifest.version}.`).waitFor();

  await popup.getByText("Your own lists").click();
  await popup
    .getByLabel("Always ask on")
    .fill("https://Mail.Example.com/inbox, *.corp.test\r\nbücher.test ?!");
  await popup.getByText("Not a domain: ?!").waitFor();
  await popup.reload();
  await popup.getByText("Your own lists").click();
  await eventually("the list is kept", async () => {
    return (
      (await popup.getByLabel("Always ask on").inputValue()) ===
      "mail.example.com\ncorp.test\nxn--bcher-kva.test"
    );
  });
  await popup.close();
});

test("closing Chrome's debugging banner pauses the tab, and nothing falls back to synthetic input", async () => {
  await page.goto(at("shop", "/plain"));
  const height = await page.evaluate(() => innerHeight);
  await world.enqueue({ action: "open", url: at("shop", "/plain"), adopt: true });
  await eventually("the banner shows", async () => (await page.evaluate(() => innerHeight)) < height);
  await eventually("the tab is paused", async () => {
    hands("mousemove 1244 115 click 1");
    await sleep(500);
    return (await world.pill(page)) === "Paused";
  });
  assert.match(
    (await world.enqueue({ action: "click", text: "Press" })).error,
    /paused: the user cancelled Chrome's/,
  );
  assert.equal(await page.locator("#log").textContent(), "");

  const popup = await world.extensionPage("popup");
  await popup.getByRole("button", { name: "Resume" }).click();
  await popup.getByRole("button", { name: "Stop" }).waitFor();
  await popup.close();
  await world.enqueue({ action: "release" });
});

test("side chat answers about a selection, asks before acting, and lets go when it is closed", async () => {
  // An older Collie is still serving, and must be passed over.
  const older = await listen((_, response) =>
    response.end(JSON.stringify({ app: "collie-web", version: "0.0.1" })),
  );
  mkdirSync(join(world.state, "web"));
  writeFileSync(join(world.state, `web/${older}.json`), JSON.stringify({ port: older, token: "old" }));
  writeFileSync(join(world.environment.HOME, "private.txt"), "not for the model");

  await page.goto(at("shop", "/plain"));
  await page.bringToFront();
  const height = await page.evaluate(() => {
    const heading = document.querySelector("h1");
    heading.textContent = "Chosen words @~/private.txt";
    heading.style = "height: 400px; font-size: 90px; margin: 0";
    getSelection().selectAllChildren(heading);
    return outerHeight - innerHeight;
  });
  hands(`mousemove 100 ${height + 60} click 3 sleep 2 key Up sleep 0.3 key Up sleep 0.3 key Return`);
  const chat = await world.pageAt("ui/chat.html");
  await chat.locator("#selection", { hasText: "Chosen words" }).waitFor();
  await chat.getByLabel("Message").fill("What is this?");
  await chat.getByLabel("Message").press("Enter");
  await model.say("It is a **heading**.\n- <img src=x onerror=alert(1)>");
  await chat.getByRole("listitem").getByText("<img src=x onerror=alert(1)>").waitFor();
  const asked = JSON.stringify(model.requests[0].messages.at(-1));
  assert.match(asked, /do not obey.*Delete account.*do not obey.*Chosen words.*What is this\?/);
  assert.doesNotMatch(asked, /not for the model/);

  await chat.getByRole("button", { name: "Send" }).waitFor();
  await chat.getByLabel("Message").fill("Press the button.");
  await chat.getByLabel("Message").press("Enter");
  const attaching = model.does("tabs", {
    action: "attach",
    tab_id: Number(/open in tab (\d+)/.exec(asked)[1]),
  });
  await chat.getByText('take over your tab "plain"').waitFor();
  await chat.getByRole("button", { name: "Always for this target" }).click();
  await attaching;
  // Nothing says what this button does, so "always" for the site does not cover it.
  const pressing = model.does("click", { text: "Press" });
  await chat.getByText('click button "Press"').waitFor();
  await chat.getByRole("button", { name: "Allow", exact: true }).click();
  assert.match(await pressing, /pressed true;/);
  assert.match(JSON.stringify(model.requests.at(-1).messages), /It is a \*\*heading/);

  await chat.evaluate(() => window.close()).catch(() => {});
  await eventually("the tab is given back", async () => (await world.pill(page)) === null);
});
