-- A mission, a specialist, a job or one run of an automation. Times are milliseconds since 1970.
CREATE TABLE items (
    id          TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    -- The mission whose budget it shares: itself, unless it is a specialist.
    root        TEXT NOT NULL,
    automation  TEXT,
    -- What set the automation off. One event makes one run.
    event       TEXT,
    goal        TEXT NOT NULL,
    spec        TEXT NOT NULL,
    workspace   TEXT NOT NULL,
    state       TEXT NOT NULL,
    reason      TEXT NOT NULL DEFAULT '',
    question    TEXT,
    answer      TEXT NOT NULL DEFAULT '',
    receipt     TEXT,
    session     TEXT,
    -- Goes up with each claim. A write under an older token is refused.
    token       INTEGER NOT NULL DEFAULT 0,
    lease_ms    INTEGER NOT NULL DEFAULT 0,
    wake_ms     INTEGER NOT NULL DEFAULT 0,
    -- Failures since the last progress.
    strikes     INTEGER NOT NULL DEFAULT 0,
    -- A mission's figures include its specialists'.
    steps       INTEGER NOT NULL DEFAULT 0,
    calls       INTEGER NOT NULL DEFAULT 0,
    tokens      INTEGER NOT NULL DEFAULT 0,
    cost_micros INTEGER NOT NULL DEFAULT 0,
    unpriced    INTEGER NOT NULL DEFAULT 0,
    active_ms   INTEGER NOT NULL DEFAULT 0,
    created_ms  INTEGER NOT NULL,
    updated_ms  INTEGER NOT NULL
) STRICT;
CREATE INDEX items_by_state ON items (state, wake_ms);
CREATE INDEX items_by_kind ON items (kind, created_ms);
CREATE INDEX items_by_root ON items (root);
CREATE INDEX items_by_session ON items (session) WHERE session IS NOT NULL;
CREATE INDEX items_by_automation ON items (automation, created_ms) WHERE automation IS NOT NULL;
CREATE UNIQUE INDEX items_by_event ON items (automation, event) WHERE automation IS NOT NULL;

-- Irreversible calls. `digest` binds the tool, its arguments and its target.
CREATE TABLE actions (
    nonce      TEXT PRIMARY KEY,
    item       TEXT NOT NULL,
    root       TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    tool       TEXT NOT NULL,
    args       TEXT NOT NULL,
    target     TEXT NOT NULL,
    digest     TEXT NOT NULL,
    state      TEXT NOT NULL,
    reason     TEXT NOT NULL,
    output     TEXT,
    ok         INTEGER,
    created_ms INTEGER NOT NULL,
    fired_ms   INTEGER
) STRICT;
CREATE INDEX actions_by_root ON actions (root, digest);
CREATE INDEX actions_by_item ON actions (item, state);
CREATE INDEX actions_by_state ON actions (state, fired_ms);

CREATE TABLE events (
    id    INTEGER PRIMARY KEY,
    item  TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    kind  TEXT NOT NULL,
    text  TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_item ON events (item);

-- What the model is to be told in its next run.
CREATE TABLE messages (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_item ON messages (item);

CREATE TABLE automations (
    id       TEXT PRIMARY KEY,
    spec     TEXT NOT NULL,
    enabled  INTEGER NOT NULL,
    -- When its trigger is next looked at; null for never.
    next_ms  INTEGER,
    -- What a file or page trigger saw last.
    seen     TEXT,
    -- Why it is parked.
    fault    TEXT,
    note     TEXT NOT NULL DEFAULT '',
    -- Goes up with each change, so that two ticks cannot both act on one reading.
    revision INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX automations_by_time ON automations (next_ms);

CREATE TABLE notes (
    job   TEXT PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    text  TEXT NOT NULL
) STRICT;

CREATE TABLE outbox (
    id       INTEGER PRIMARY KEY,
    item     TEXT NOT NULL,
    title    TEXT NOT NULL,
    body     TEXT NOT NULL,
    state    TEXT NOT NULL DEFAULT 'pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    next_ms  INTEGER NOT NULL,
    error    TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX outbox_by_state ON outbox (state, next_ms);

CREATE TABLE heartbeats (
    worker   TEXT PRIMARY KEY,
    pid      INTEGER NOT NULL,
    version  TEXT NOT NULL,
    state    TEXT NOT NULL,
    detail   TEXT NOT NULL,
    at_ms    INTEGER NOT NULL,
    until_ms INTEGER NOT NULL
) STRICT;
