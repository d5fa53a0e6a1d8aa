// Roundup, the issue tracker, with its classic template.

import assert from "node:assert/strict";
import { App, PASSWORD, tool } from "./servers.mjs";

export async function start(language) {
  const app = await App.create(language);
  const admin = (...args) => app.run(tool("web-apps/bin/roundup-admin"), "-i", "bugs", ...args);
  const settings = [
    `tracker_web=${app.url}/bugs/`,
    `tracker_language=${language}`,
    "web_use_browser_language=no",
    "mail_domain=localhost",
    "mail_host=localhost",
    // Mail goes to this file, and to no server.
    "mail_debug=mail.log",
  ];
  admin("install", "classic", "sqlite", settings.join(","));
  admin("initialise", PASSWORD);
  admin("create", "issue", "title=Printer jams", "priority=bug");
  admin("create", "issue", "title=Add dark mode", "priority=wish");
  admin("create", "user", "username=visitor", "roles=User");
  return app.serve(tool("web-apps/bin/roundup-server"), "-n", "127.0.0.1", "-p", app.port, "bugs=bugs");
}

const DATABASE = "bugs/db/db";
const after = (role, text) => ({ role, after: text });
const NOTE = after(/textbox/, /Change Note|Änderungsnotiz/);

async function logIn(hands, app, path) {
  await hands.open(`${app.url}/bugs/${path}`);
  const box = (position) => ({ role: /textbox/, after: /Login|anmelden/, position });
  await hands.fill([box(0), "admin"], [box(1), PASSWORD]);
  await hands.click({ role: /button/, name: /Login|anmelden/ });
}

export const chores = {
  async "report a bug with a file"(hands, app) {
    await logIn(hands, app, "");
    await hands.click({ role: /link/, name: /Create New|neuer Eintrag/i });
    await hands.fill(
      [after(/textbox/, /Tit(le|el)/), "Scanner is slow"],
      [after(/select|combobox/, /Priorit/), { option: app.language === "de" ? "dringend" : "urgent" }],
      [NOTE, "It takes a minute a page."],
    );
    await hands.upload(after(/file|button/, /File|Datei/), "notes.txt");
    await hands.click({ role: /button/, name: /Submit New|Eintrag speichern/ }, { isFinal: true });
    await hands.sees(/issue 3 created|issue3.* erstellt/);
    const query = "select _title || _priority || _name from _issue, _file where _issue.id = 3";
    assert.deepEqual(await app.column(DATABASE, query), ["Scanner is slow2notes.txt"]);
  },

  async "send a reply, and resolve an issue"(hands, app) {
    await logIn(hands, app, "");
    await hands.click({ role: /link/, name: /Printer jams/ });
    await hands.fill(
      [after(/select|combobox/, /Status/), { option: app.language === "de" ? "erledigt" : "resolved" }],
      [NOTE, "The roller was replaced."],
    );
    await hands.click({ role: /button/, name: /Submit Changes|Speichern/ }, { isFinal: true });
    await hands.sees(/edited ok|bearbeitet/);
    const query = `select _status || _summary from _issue, issue_messages, _msg
      where _issue.id = 1 and nodeid = 1 and linkid = _msg.id`;
    assert.deepEqual(await app.column(DATABASE, query), ["8The roller was replaced."]);
  },

  async "retire a user"(hands, app) {
    await logIn(hands, app, "");
    await hands.click({ role: /link/, name: /User List|Benutzerliste/ });
    await hands.click(after(/button/, /"visitor"/), { isFinal: true });
    await hands.sees(/has been retired|wurde gelöscht/);
    const query = "select _username from _user where __retired__ = 0 order by 1";
    assert.deepEqual(await app.column(DATABASE, query), ["admin", "anonymous"]);
  },
};
