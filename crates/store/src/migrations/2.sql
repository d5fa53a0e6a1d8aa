-- The order in which sessions were last used. `updated_ms` cannot give it, because the clock may go back.
ALTER TABLE sessions ADD COLUMN used INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET used = ranked.place
FROM (SELECT id, row_number() OVER (ORDER BY updated_ms, rowid) AS place FROM sessions) AS ranked
WHERE ranked.id = sessions.id;

DROP INDEX sessions_by_workspace;
CREATE INDEX sessions_by_workspace ON sessions (workspace, used);
CREATE INDEX sessions_by_use ON sessions (used);

CREATE TRIGGER session_started AFTER INSERT ON sessions BEGIN
    UPDATE sessions SET used = (SELECT max(used) FROM sessions) + 1 WHERE id = new.id;
END;
CREATE TRIGGER session_used AFTER UPDATE OF updated_ms ON sessions BEGIN
    UPDATE sessions SET used = (SELECT max(used) FROM sessions) + 1 WHERE id = new.id;
END;
