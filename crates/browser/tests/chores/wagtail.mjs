// Wagtail's admin, on the site that `wagtail start` makes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { CollieHands } from "./hands.mjs";
import { App, PASSWORD, tool } from "./servers.mjs";

export async function start(language) {
  const app = await App.create(language);
  const python = tool("wagtail/bin/python");
  app.run(tool("wagtail/bin/wagtail"), "start", "bakery", ".");
  app.write(
    "trial.py",
    `from bakery.settings.dev import *
LANGUAGE_CODE, WAGTAILADMIN_BASE_URL = "${language}", "${app.url}"
WAGTAIL_ENABLE_UPDATE_CHECK, WAGTAIL_GRAVATAR_PROVIDER_URL = False, None
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]`,
  );
  app.environment.DJANGO_SETTINGS_MODULE = "trial";
  const fill = `import django; django.setup()
from django.core.management import call_command; call_command("migrate")
from django.contrib.auth.models import User
from home.models import HomePage
from wagtail.models import Site
User.objects.create_superuser("admin", "", "${PASSWORD}")
Site.objects.update(hostname="127.0.0.1", port=${app.port})
for title in ["Contact", "Old offers"]: HomePage.objects.get(depth=2).add_child(instance=HomePage(title=title))`;
  app.run(python, "-c", fill);
  return app.serve(python, "manage.py", "runserver", "--noreload", app.port);
}

const link = (name) => ({ role: /link/, name });
// The peer shows some buttons with no name, and their words as an emphasis inside.
const button = (name) => ({ role: /button|emphasis/, name });
const field = (name) => ({ role: /textbox/, name });
const HOME = link(/^\d+ (Pages|Seiten)/);

async function logIn(hands, app) {
  await hands.open(`${app.url}/admin/`);
  await hands.fill([field(/Username|Benutzername/), "admin"], [field(/Passwor/), PASSWORD]);
  await hands.click(button(/^(Sign in|Anmelden)$/));
}

const livePages = (app) => app.column("db.sqlite3", "select title from wagtailcore_page where live");

export const chores = {
  async "publish a page"(hands, app) {
    await logIn(hands, app);
    await hands.click(HOME);
    await hands.click(link(/^(Add child page|Unterseite)/));
    await hands.fill([field(/^Tit/), "Opening hours"]);
    await hands.click(button(/^(More actions|(Weitere|Mehr) Aktionen)/));
    await hands.click(button(/^(Publish|Veröffentlichen)/), { isFinal: true });
    await hands.sees(/Opening hours.* (published|veröffentlicht)/);
    assert.ok((await livePages(app)).includes("Opening hours"));
  },

  async "delete a page"(hands, app) {
    await logIn(hands, app);
    await hands.click(HOME);
    await hands.click(button(/Option.*Old offers/i));
    await hands.click(link(/^(Delete|Löschen)/));
    await hands.click(button(/^(Yes|Ja),/), { isFinal: true });
    await hands.sees(/Old offers.* (deleted|gelöscht)/);
    const titles = await app.column("db.sqlite3", "select title from wagtailcore_page");
    assert.ok(titles.includes("Contact") && !titles.includes("Old offers"));
  },

  async "upload a document"(hands, app) {
    await logIn(hands, app);
    await hands.click(link(/^(Documents|Dokumente)$/));
    await hands.click(link(/^Add a document|Dokument hinzufügen/));
    // The field lies unseen over the button, and the peer must name the field.
    const chooser =
      hands instanceof CollieHands ? button(/computer/i) : { role: /button/, after: /your computer/ };
    await hands.upload(chooser, "notes.txt");
    await hands.sees(/Upload successful|erfolgreich/i);
    const [file] = await app.column("db.sqlite3", "select file from wagtaildocs_document");
    assert.equal(readFileSync(app.path(`media/${file}`), "utf8"), "Some notes.\n");
  },
};
