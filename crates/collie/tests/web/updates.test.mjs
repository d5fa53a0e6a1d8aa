// Settings → General → Updates. The newer release is this program with the version in it changed.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { machine, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertAccessible, button, launch, Rig, shoot } from "./rig.mjs";

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "collie-update-"));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const OLD = execFileSync(process.env.COLLIE_BINARY, ["--version"], { env: {} })
  .toString()
  .trim()
  .split(" ")[1];
const NEW = `9${OLD.slice(1)}`;

function newerRelease() {
  const program = readFileSync(process.env.COLLIE_BINARY);
  for (let at = program.indexOf(OLD); at >= 0; at = program.indexOf(OLD, at)) program.write(NEW, at);
  mkdirSync(join(folder, "next"));
  writeFileSync(join(folder, "next/collie"), program);
  const options = { cwd: folder, maxBuffer: 2 ** 30, env: { PATH: process.env.COLLIE_E2E_PATH } };
  return gzipSync(execFileSync("tar", ["-c", "next"], options), { level: 0 });
}

async function feed(t, archive) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const name = `collie-${NEW}-linux-${machine()}.tar.gz`;
  const sums = Buffer.from(`${createHash("sha256").update(archive).digest("hex")}  ${name}\n`);
  const files = { [name]: archive, SHA256SUMS: sums, "SHA256SUMS.sig": sign(null, sums, privateKey) };
  const server = createServer(({ url, headers }, response) => {
    const assets = Object.keys(files).map((file) => ({
      name: file,
      browser_download_url: `http://${headers.host}/${file}`,
    }));
    const latest = { tag_name: `v${NEW}`, html_url: "https://notes.test/", assets };
    response.end(files[url.slice(1)] ?? JSON.stringify(latest));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const env = {
    COLLIE_UPDATE_FEED: `http://127.0.0.1:${server.address().port}/latest`,
    COLLIE_UPDATE_KEY: publicKey.export({ type: "spki", format: "pem" }).trim().split("\n")[1],
  };
  return { env, files };
}

test("the page checks, refuses a bad signature, installs, comes back by itself, and goes back", async (t) => {
  const { env, files } = await feed(t, newerRelease());
  copyFileSync(process.env.COLLIE_BINARY, join(folder, "collie"));
  process.env.COLLIE_BINARY = join(folder, "collie");
  const rig = await Rig.start(t, browser, { env });
  // Until the bridge has said where it is, the page must not look for it at the usual port.
  rig.collie("config", "BROWSER_BRIDGE_PORT", "0");
  const bridge = spawn(process.env.COLLIE_BINARY, ["browser-bridge", "--port", "0", "--json"], {
    env: rig.env,
  });
  const announced = createInterface(bridge.stdout)[Symbol.asyncIterator]();
  await announced.next();
  const page = await rig.open({ address: `${rig.url}#/settings/general` });
  const runs = (version) => page.getByText(`Collie ${version}`, { exact: true }).waitFor();

  try {
    await page.getByText("Not checked yet.").waitFor();
    await button(page, "Check now").click();
    await page.getByText(`Version ${NEW} is out.`).waitFor();
    files["SHA256SUMS.sig"][0] ^= 1;
    await button(page, "Install and restart").click();
    await page.getByRole("alert").getByText("not signed with this Collie's release key").waitFor();
    await assertAccessible(page);
    await shoot(page, "update-refused");

    files["SHA256SUMS.sig"][0] ^= 1;
    const reloaded = page.waitForEvent("load");
    await button(page, "Install and restart").click();
    await reloaded;
    await runs(NEW);
    assert.equal(rig.collie("--version"), `collie ${NEW}\n`);

    // The restarted bridge took another port, as it was told to take any.
    const again = JSON.parse((await announced.next()).value);
    assert.equal(again.version, NEW);
    rig.collie("config", "BROWSER_BRIDGE_PORT", String(again.port));
    const headers = {
      authorization: `Bearer ${rig.collie("browser-bridge", "token").trim()}`,
      "x-collie-bridge": "1",
    };
    fetch(`http://127.0.0.1:${again.port}/poll?v=${OLD}`, { headers }).catch(() => {});
    await button(page, "Check now").click();
    await page.getByText(`Chrome still has version ${OLD} of the extension.`).waitFor();
    await shoot(page, "update-installed");

    await button(page, "Go back to it").click();
    await runs(OLD);
  } finally {
    bridge.kill();
  }
});
