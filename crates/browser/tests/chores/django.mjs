// Django's admin site, with the apps that come with Django.

import assert from "node:assert/strict";
import { App, PASSWORD, tool } from "./servers.mjs";

const TERMS = Array.from({ length: 40 }, (_, line) => `${"  ".repeat(line % 3)}Clause ${line + 1} applies.`);

export async function start(language) {
  const app = await App.create(language);
  const python = tool("django/bin/python");
  app.run(python, "-m", "django", "startproject", "shop", ".");
  app.write(
    "trial.py",
    `from shop.settings import *
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.flatpages"]
SITE_ID, LANGUAGE_CODE = 1, "${language}"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]`,
  );
  app.environment.DJANGO_SETTINGS_MODULE = "trial";
  const fill = `import django; django.setup()
from django.core.management import call_command; call_command("migrate")
from django.contrib.auth.models import Group, User
from django.contrib.flatpages.models import FlatPage
User.objects.create_superuser("admin", "", "${PASSWORD}")
for name in ["clerk", "intern", "porter"]: User.objects.create_user(name)
for name in ["Day shift", "Editors", "Night shift"]: Group.objects.create(name=name)
FlatPage.objects.create(url="/terms/", title="Terms", content=${JSON.stringify(TERMS.join("\n"))}).sites.add(1)`;
  app.run(python, "-c", fill);
  return app.serve(python, "manage.py", "runserver", "--noreload", app.port);
}

const link = (name, after) => ({ role: /link|button/, name, after });
const field = (name) => ({ role: /textbox/, name });
const SAVE = { role: /button/, name: /^(Save|Sichern)$/ };
const SURE = { role: /button/, name: /^(Yes|Ja),/ };

async function logIn(hands, app) {
  await hands.open(`${app.url}/admin/`);
  await hands.fill([field(/Username|Benutzername/), "admin"], [field(/Passwor/), PASSWORD]);
  await hands.click({ role: /button/, name: /Log in|Anmelden/ });
}

const users = (app) => app.column("db.sqlite3", "select username from auth_user order by 1");

export const chores = {
  async "add a user"(hands, app) {
    await logIn(hands, app);
    await hands.click(link(/^(Add|Hinzufügen)/, /"(Users|Benutzer)"/));
    await hands.fill(
      [field(/Username|Benutzername/), "baker"],
      [field(/^Passwor[dt]:/), "rye-Loaf-77x"],
      [field(/confirmation|bestätigen/), "rye-Loaf-77x"],
    );
    await hands.click(SAVE, { isFinal: true });
    await hands.sees(/successfully|erfolgreich/);
    assert.ok((await users(app)).includes("baker"));
  },

  async "delete a user"(hands, app) {
    await logIn(hands, app);
    await hands.click(link(/^(Users|Benutzer)$/));
    await hands.click(link(/^intern$/));
    await hands.click(link(/^(Delete|Löschen)$/));
    await hands.click(SURE, { isFinal: true });
    await hands.sees(/successfully|erfolgreich/);
    assert.deepEqual(
      (await users(app)).filter((name) => name !== "baker"),
      ["admin", "clerk", "porter"],
    );
  },

  async "delete two groups at once"(hands, app) {
    await logIn(hands, app);
    await hands.click(link(/^(Groups|Gruppen)$/));
    const option = app.language === "de" ? "Ausgewählte Gruppen löschen" : "Delete selected groups";
    await hands.fill(
      [{ role: /checkbox/, name: /Day shift/ }, true],
      [{ role: /checkbox/, name: /Night shift/ }, true],
      [{ role: /select|combobox/ }, { option }],
    );
    await hands.click({ role: /button/, name: /^(Go|Ausführen)$/ });
    await hands.click(SURE, { isFinal: true });
    await hands.sees(/Successfully|Erfolgreich/);
    assert.deepEqual(await app.column("db.sqlite3", "select name from auth_group"), ["Editors"]);
  },

  async "add a line to a long page"(hands, app) {
    await logIn(hands, app);
    await hands.click(link(/^(Change|Ändern)/, /"Flat [Pp]ages"/));
    await hands.click(link(/terms/));
    await hands.append(field(/Content|Inhalt/), TERMS.join("\n"), "\nClause 41 is new.");
    await hands.click(SAVE, { isFinal: true });
    await hands.sees(/successfully|erfolgreich/);
    const [content] = await app.column("db.sqlite3", "select content from django_flatpage");
    assert.deepEqual(content.split("\r\n"), [...TERMS, "Clause 41 is new."]);
  },
};
