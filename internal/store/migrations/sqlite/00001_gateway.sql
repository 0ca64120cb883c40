-- A released migration is never edited. Times are microseconds since 1970, in UTC.

-- +goose Up
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE totals (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO totals VALUES ('trace_bytes', 0);

CREATE TABLE api_keys (
    hash       TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    hint       TEXT NOT NULL,
    grants     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
);
CREATE UNIQUE INDEX api_keys_by_name ON api_keys (name) WHERE revoked_at IS NULL;

CREATE TABLE audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, record TEXT NOT NULL);

CREATE TABLE trace_bundles (
    newest TEXT PRIMARY KEY,
    size   INTEGER NOT NULL,
    format INTEGER NOT NULL,
    data   BLOB NOT NULL
);

CREATE TABLE trace_facets (
    id       INTEGER PRIMARY KEY,
    newest   TEXT NOT NULL,
    status   TEXT NOT NULL,
    config   TEXT NOT NULL,
    rail     TEXT NOT NULL,
    hits     TEXT NOT NULL,
    model    TEXT NOT NULL,
    key_name TEXT NOT NULL,
    shadow   INTEGER NOT NULL
);

CREATE TABLE traces (
    id          TEXT PRIMARY KEY,
    facet       INTEGER NOT NULL,
    bundle      TEXT NOT NULL,
    line        INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    tokens      INTEGER NOT NULL,
    preview     TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX traces_by_facet ON traces (facet, id);

CREATE TABLE rollups (
    seconds INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    config  TEXT NOT NULL,
    tally   TEXT NOT NULL,
    PRIMARY KEY (seconds, at, config)
);
