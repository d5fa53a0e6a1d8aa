-- The latest items are found by rowid, which ends every index, because the clock may go back.
CREATE INDEX items_of_kind ON items (kind);
CREATE INDEX items_of_automation ON items (automation) WHERE automation IS NOT NULL;
