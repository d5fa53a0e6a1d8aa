"""The desktop's checks for things that were done elsewhere, on a server whose clock the test sets."""

import json
import socket
import time
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

import pytest
from stand_ins import refusal

MORNING = datetime(2030, 3, 5, 6, tzinfo=UTC).timestamp()


class Desktop:
    def __init__(self, world):
        self.world, self.minutes = world, 0
        self.wait(0)
        self.clock = {
            "TZ": "UTC",
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(world.home / "clock"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        self.server = world.start("web", "--port", "0", "--no-open", "--json", **self.clock)
        self.root, self.token = json.loads(self.server.stdout.readline())["address"].split("/?token=")

    def wait(self, minutes):
        self.minutes += minutes
        (self.world.home / "later").write_text(f"{int(MORNING + 60 * self.minutes - time.time()):+}\n")
        (self.world.home / "later").replace(self.world.home / "clock")

    def ask(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.root + path, data, {"Authorization": f"Bearer {self.token}"})
        return json.load(urllib.request.urlopen(request))

    def done_after(self, minutes):
        self.wait(minutes)
        self.ask("/api/morning/check", {})
        return [thing["id"] for thing in self.ask("/api/desktop")["morning"]["things"] if thing["done"]]


@pytest.fixture
def desktop(world):
    desktop = Desktop(world)
    yield desktop
    desktop.server.terminate()
    desktop.server.communicate()


def build_with_drafts(world, desktop, *threads):
    world.connect()
    world.google.wrote_to("zoe@a.test")
    for thread in threads:
        world.google.mail(thread, "Zoë <zoe@a.test>", "Déjeuner?", "Lunch?")
    return {draft["thread_id"]: draft["draft_id"] for draft in world.build(**desktop.clock)["drafts"]}


def test_a_draft_that_has_gone_is_done_unless_the_user_said_otherwise(world, desktop):
    drafts = build_with_drafts(world, desktop, "t1", "t2", "t3")
    desktop.ask("/api/morning/mark", {"ids": ["gmail:t2"], "done": False})
    assert desktop.done_after(16) == []
    del world.google.drafts[drafts["t1"]], world.google.drafts[drafts["t2"]]
    calls = len(world.google.calls)
    assert (desktop.done_after(13), len(world.google.calls)) == ([], calls)
    assert desktop.done_after(3) == ["gmail:t1"]
    world.build(**desktop.clock)
    assert desktop.done_after(0) == ["gmail:t1"]
    desktop.ask("/api/morning/mark", {"ids": ["gmail:t1"], "done": False})
    assert desktop.done_after(16) == []


def test_a_threads_mark_does_not_hide_a_later_mail_in_it(world, desktop):
    build_with_drafts(world, desktop, "t1", "t2")
    desktop.ask("/api/morning/mark", {"ids": ["gmail:t1", "gmail:t2"], "done": True})
    world.google.mail("t2", "Zoë <zoe@a.test>", "Déjeuner?", "Or dinner?")
    assert [item["signal_ids"] for item in world.build(**desktop.clock)["yours"]] == [["gmail:t2"]]
    assert desktop.done_after(0) == ["gmail:t1"]
    desktop.ask("/api/morning/mark", {"ids": ["gmail:t2"], "done": True})
    assert desktop.done_after(0) == ["gmail:t1", "gmail:t2"]


def test_a_draft_stays_to_do_while_it_cannot_be_looked_for_in_its_own_account(world, desktop):
    build_with_drafts(world, desktop, "t1")
    world.google.drafts.clear()
    world.google.troubles = {"gmail.users.drafts.list": [refusal(403, "dailyLimitExceeded")]}
    assert (desktop.done_after(16), world.google.troubles) == ([], {"gmail.users.drafts.list": []})
    world.google.troubles = {"gmail.users.drafts.list": [(200, {}, {"nextPageToken": "same"})] * 2}
    assert (desktop.done_after(16), world.google.troubles) == ([], {"gmail.users.drafts.list": []})
    world.google.grants.clear()
    assert desktop.done_after(16) == []
    world.google.account = "other@home.test"
    world.connect()
    world.google.calls.clear()
    assert (desktop.done_after(16), "gmail.users.drafts.list" in world.google.calls) == ([], False)
    world.google.account = "me@home.test"
    world.connect()
    assert desktop.done_after(16) == ["gmail:t1"]


def test_a_merged_pull_request_is_done(world, desktop):
    common = {"__typename": "PullRequest", "title": "Dates", "isDraft": False, "repository": {"name": "app"}}
    pulls = [
        common | {"number": n, "url": f"https://github.test/me/app/pull/{n}", "merged": False} for n in (1, 2)
    ]
    world.github.pulls = {"review-requested": pulls}
    world.build("--no-model", **desktop.clock)
    pulls[1]["merged"] = True
    assert desktop.done_after(16) == [f"github:{pulls[1]['url']}"]
    pulls[0]["merged"] = True
    world.github.stop()
    assert desktop.done_after(16) == [f"github:{pulls[1]['url']}"]


def test_a_missions_question_is_done_once_it_no_longer_waits(world, desktop):
    world.model.answer = lambda *_: (401, {}, {})
    said = world.run("mission", "start", "Tidy the notes", "--json", **desktop.clock)[1]
    mission = json.loads(said.splitlines()[0])["id"]
    world.run("mission", "run", mission, **desktop.clock)
    world.build("--no-model", **desktop.clock)
    assert desktop.done_after(16) == []
    world.run("mission", "cancel", mission, **desktop.clock)
    assert desktop.done_after(16) == [f"collie:{mission}"]


def test_a_mark_on_revising_a_pull_request_is_not_one_on_merging_it(world, desktop):
    pull = {"__typename": "PullRequest", "title": "Dates", "isDraft": False, "repository": {"name": "app"}}
    pull |= {"number": 1, "url": "https://github.test/me/app/pull/1", "reviewDecision": "CHANGES_REQUESTED"}
    world.github.pulls = {"sort:updated": [pull]}
    world.build("--no-model", **desktop.clock)
    desktop.ask("/api/morning/mark", {"ids": [f"github:{pull['url']}"], "done": True})
    assert desktop.done_after(0) == [f"github:{pull['url']}"]
    pull["reviewDecision"] = "APPROVED"
    assert len(world.build("--no-model", **desktop.clock)["ready"]) == 1
    assert desktop.done_after(0) == []


def test_a_mark_on_a_missions_question_is_not_one_on_its_next(world, desktop):
    world.model.answer = lambda *_: (401, {}, {})
    said = world.run("mission", "start", "Tidy the notes", "--json", **desktop.clock)[1]
    mission = json.loads(said.splitlines()[0])["id"]
    for _ in range(2):
        world.run("mission", "run", mission, **desktop.clock)
        world.build("--no-model", **desktop.clock)
        assert desktop.done_after(0) == []
        desktop.ask("/api/morning/mark", {"ids": [f"collie:{mission}"], "done": True})
        assert desktop.done_after(1) == [f"collie:{mission}"]
        world.run("mission", "continue", mission, **desktop.clock)


def test_a_draft_is_known_after_an_interrupted_build_and_on_the_next_day(world, desktop):
    build_with_drafts(world, desktop, "t1", "t2", "t3", "t4")
    for report in ("2030-03-05.json", "latest.json"):
        (world.state / "morning-report" / report).unlink()
    assert (len(world.build(**desktop.clock)["ready"]), len(world.google.drafts)) == (3, 3)
    desktop.wait(24 * 60)
    assert (len(world.build(**desktop.clock)["drafts"]), len(world.google.drafts)) == (4, 4)


def test_a_report_that_was_built_with_no_network_is_built_again_by_the_schedule(world, desktop):
    world.connect()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {"COLLIE_GOOGLE_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        assert world.build(**desktop.clock, **offline)["provenance"]["offline_builds"] == 1
    desktop.wait(6)
    world.run("config", "REPORT_AT", "05:00")
    for _ in range(240):
        desktop.ask("/api/runs", {"text": "Wake the schedule."})
        report = json.loads((world.state / "morning-report/latest.json").read_text())
        if report["provenance"]["offline_builds"] == 0:
            break
        time.sleep(0.5)
    assert [source["status"] for source in report["sources"] if source["name"] == "gmail"] == ["ok"]
