-- Whether the action started a server, which each later run of the work has to start again.
ALTER TABLE actions ADD COLUMN starts_a_server INTEGER NOT NULL DEFAULT 0;
UPDATE actions SET starts_a_server = 1 WHERE tool = 'load_tools';
