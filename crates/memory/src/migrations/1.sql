-- Each way of knowing a project. Project 0 is every project.
CREATE TABLE marks (
    mark    TEXT PRIMARY KEY,
    project INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- An id is never used again, so that forgetting by an old one cannot take a new note.
CREATE TABLE notes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    INTEGER NOT NULL,
    text       TEXT NOT NULL,
    keys       TEXT NOT NULL,
    origin     TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    UNIQUE (project, text)
) STRICT;

-- The rowid is the note's. What is forgotten leaves the index at once.
CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = 'unicode61 remove_diacritics 2');
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);

-- From granite-embedding-107m-multilingual: a little-endian f32 scale, then 384 signed bytes.
CREATE TABLE vectors (
    id      INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    vector  BLOB NOT NULL
) STRICT;
