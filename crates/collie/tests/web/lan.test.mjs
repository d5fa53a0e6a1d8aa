// Runs in a network namespace of its own, and makes a second for the phone.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { ask, assertAccessible, button, CHECK, CHROMIUM, fix, launch, Rig, verdict } from "./rig.mjs";

const [DESK, PHONE] = ["10.77.0.1", "10.77.0.2"];
const run = (line, ...more) => {
  const [program, ...args] = line.split(" ");
  return execFileSync(program, [...args, ...more]).toString();
};

/** Gives the start of a command line that runs a program on the phone. */
async function plugInPhone(t) {
  assert.equal(run("ip -brief address show up"), "", "this must have a network of its own");
  const phone = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"]);
  t.after(() => phone.stdin.end());
  await once(phone.stdout, "data");
  const inside = `nsenter --target ${phone.pid} --net`;
  run("ip link set lo up");
  run(`ip link add desk type veth peer name phone netns ${phone.pid}`);
  const ends = [
    ["ip", "desk", DESK],
    [`${inside} ip`, "phone", PHONE],
  ];
  // Chromium drops its requests when the network changes, as when an IPv6 address arrives a second or two late.
  for (const [ip, name, address] of ends) {
    if (existsSync("/proc/net/if_inet6")) run(`${ip} link set ${name} addrgenmode none`);
    run(`${ip} address add ${address}/24 dev ${name}`);
    run(`${ip} link set ${name} up`);
  }
  const isUp = ([ip, name]) => run(`${ip} link show ${name}`).includes("state UP");
  for (let tries = 0; !ends.every(isUp); tries++) {
    assert.ok(tries < 200, "the link did not come up");
    await pause(50);
  }
  return inside;
}

test("a phone gets nothing until it pairs, a replay fails, and revoking locks it out", async (t) => {
  const inside = await plugInPhone(t);
  const browser = await launch();
  const rig = await Rig.start(t, browser, { args: ["--lan", "--qr", "--check", CHECK] });
  t.after(() => browser.close());
  const origin = `http://${DESK}:${rig.url.port}`;
  assert.match(
    rig.announced.pair,
    new RegExp(`^collie://pair\\?h=${DESK}&p=${rig.url.port}&s=[0-9a-f]{16}$`),
  );
  const client =
    "for (const [url, options] of JSON.parse(process.argv[1])) console.log((await fetch(url, options)).status)";
  const statuses = (...requests) => {
    const asked = JSON.stringify(requests.map(([path, options]) => [origin + path, options ?? {}]));
    return run(`${inside} node --input-type=module -e`, client, asked).trim().split("\n").map(Number);
  };
  const paths = [
    "/",
    "/health",
    "/words",
    "/pages/main.js",
    "/pair",
    "/api/state",
    "/api/stream?q=Hi",
    "/api/state?token=00",
  ];
  assert.deepEqual(
    statuses(...paths.map((path) => [path])),
    paths.map(() => 403),
  );
  assert.deepEqual(statuses([`/pair${rig.url.search}`]), [403]);

  const desk = await rig.open({ address: `${rig.url.origin}/pair${rig.url.search}` });
  const address = await desk.locator(".pair-address code").textContent();
  await assertAccessible(desk);
  await button(desk, "Collie app").click();
  assert.equal(
    await readRing(desk),
    `010a4d0001${Number(rig.url.port).toString(16)}${new URL(address).hash.slice(1)}000000`,
  );

  rig.write("../chromium", `#!/bin/sh\nexec ${inside} ${CHROMIUM} "$@"\n`);
  chmodSync(join(rig.project, "../chromium"), 0o755);
  const phones = await launch(join(rig.project, "../chromium"));
  t.after(() => phones.close());
  const handset = { browser: phones, viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
  const phone = await rig.open({ ...handset, address: `${origin}/api/pair` });
  await phone.getByText("That code did not work").waitFor();
  const claim = phone.waitForRequest((request) => request.method() === "POST");
  await phone.goto(address);
  await phone.getByRole("heading", { name: "What should Rowan do in shop?" }).waitFor();
  await desk.getByText(/Paired with/).waitFor();
  await assertAccessible(phone);

  const body = (await claim).postData();
  assert.ok(!body.includes(new URL(address).hash.slice(1)));
  const [{ name, value }] = await phone.context().cookies();
  const withCookie = { headers: { cookie: `${name}=${value}` } };
  assert.deepEqual(
    statuses(["/api/pair", { method: "POST", body }], ["/", withCookie], ["/api/state", withCookie]),
    [403, 200, 403],
  );
  await (await rig.open({ ...handset, address })).getByText("That code did not work").waitFor();

  rig.steps = [fix()];
  await ask(phone, "Fix add.");
  await verdict(phone, "Verified");
  await assertAccessible(phone);

  await desk.getByRole("link", { name: "See the paired devices" }).click();
  await desk.getByText(PHONE).waitFor();
  await button(desk, "Revoke").click();
  await phone.getByRole("heading", { name: "This page is locked" }).waitFor();
  assert.deepEqual(statuses(["/", withCookie]), [403]);
});

/** Reads the drawn code as a scanner would, and gives its data without the check bytes. */
function readRing(page) {
  return page.locator(".pair-code path").evaluate((path) => {
    const digits = Array.from({ length: 52 }, (_, sector) => {
      const angle = (2 * Math.PI * (sector + 0.5)) / 52;
      const isDark = (radius) =>
        path.isPointInFill(new DOMPoint(radius * Math.sin(angle), -radius * Math.cos(angle)));
      return [0.82, 0.74, 0.66, 0.58].reduce((bits, radius) => bits * 2 + isDark(radius), 0).toString(16);
    });
    return /^f0(.{36})/.exec(digits.join(""))?.[1];
  });
}
