from stand_ins import APIS, SCOPE, methods, refusal


def test_the_five_states(world):
    def state():
        code, status = world.status()
        return code, status["state"]

    assert state() == (1, "not_set_up")
    world.google.withheld = {SCOPE + "gmail.drafts.create"}
    code, said = world.connect()
    assert (code, "as me@home.test, with some access not allowed: Collie may not write drafts" in said) == (
        0,
        True,
    )
    assert state() == (0, "partial")
    world.google.withheld = set()
    assert state() == (0, "connected")
    world.google.grants.clear()
    assert state() == (1, "needs_reconnect")
    assert world.run("google", "disconnect")[0] == 0
    assert state() == (1, "not_connected")
    assert world.connect("--json")[0] == 0
    world.google.token = lambda _: (401, {}, {"error": "deleted_client"})
    assert state() == (1, "not_set_up")


def test_a_renamed_calendar_is_not_taken_for_another_account(world):
    world.google.calendar_title = "Personal"
    world.google.withheld = {SCOPE + "gmail.readonly"}
    world.connect()
    world.google.withheld = set()
    assert (world.connect()[0], world.status()[1]["state"]) == (0, "connected")


def test_no_scope_that_is_asked_for_can_send_mail(world):
    world.connect()
    sending = [method for method in methods(APIS[0]) if method["id"].endswith(".send")]
    assert len(sending) >= 2
    assert not world.google.asked & {scope for method in sending for scope in method["scopes"]}
    assert world.google.asked <= {scope for api in APIS for scope in api["auth"]["oauth2"]["scopes"]}


def test_a_refused_sign_in_keeps_the_connection_that_there_was(world):
    world.connect()
    saved = (world.state / "google.json").read_text()
    assert (world.state / "google.json").stat().st_mode & 0o077 == 0
    world.google.withheld = set(world.google.asked)
    code, said = world.connect()
    assert code != 0 and "access_denied" in said
    assert (world.state / "google.json").read_text() == saved


def test_disconnecting_revokes_and_loses_nothing_if_it_cannot(world):
    world.connect()
    revoke, world.google.revoke = world.google.revoke, lambda _: (503, {}, {})
    code, said = world.run("google", "disconnect")
    assert code != 0 and "is kept" in said and world.status()[1]["state"] == "connected"
    world.google.revoke = revoke
    assert world.run("google", "disconnect")[0] == 0
    assert world.google.grants == {}
    assert "refresh-" not in (world.state / "google.json").read_text()


def test_a_wrong_client_file_is_named(world):
    for content, complaint in [
        ('{"web": {}}', "Desktop app"),
        ("{", "not valid JSON"),
        ("{}", "not an OAuth client"),
    ]:
        (world.home / "bad.json").write_text(content)
        code, said = world.run("google", "connect", "--client", "bad.json")
        assert code != 0 and complaint in said


def test_pages_expired_tokens_and_rate_limits_are_ridden_out(world):
    world.connect()
    for number in range(7):
        world.google.mail(f"t{number}", "news@a.test", f"Issue {number}", "", List_Id="<news.a.test>")
    world.google.troubles = {
        "gmail.users.threads.list": [
            refusal(429, "rateLimitExceeded", {"Retry-After": 1}),
            refusal(503, "backendError"),
        ],
        "gmail.users.threads.get": [lambda: world.google.access.clear() or refusal(401, "authError")],
        "calendar.events.list": [refusal(403, "userRateLimitExceeded")],
    }
    sources = world.build("--no-model")["sources"]
    assert (sources["gmail"]["status"], sources["gmail"]["signals"], sources["calendar"]["status"]) == (
        "ok",
        7,
        "ok",
    )


def test_a_passing_fault_in_getting_a_token_is_ridden_out(world):
    world.connect()
    token, troubles = world.google.token, [(503, {}, {}), (429, {}, {})]
    world.google.token = lambda form: troubles.pop() if troubles else token(form)
    assert (world.status()[1]["state"], troubles) == ("connected", [])


def test_a_spent_quota_is_not_retried_and_one_bad_thread_costs_only_itself(world):
    world.connect()
    for thread in ("a", "b", "c"):
        world.google.mail(thread, "ann@a.test", "Hello", "")
    world.google.troubles = {
        "calendar.events.list": [refusal(403, "dailyLimitExceeded")],
        "gmail.users.threads.get": [refusal(400, "failedPrecondition"), refusal(404, "notFound")],
    }
    sources = world.build("--no-model")["sources"]
    assert (sources["calendar"]["status"], world.google.calls.count("calendar.events.list")) == (
        "unavailable",
        1,
    )
    assert (sources["gmail"]["status"], sources["gmail"]["signals"]) == ("partial", 1)
