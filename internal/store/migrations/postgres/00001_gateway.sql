-- A released migration is never edited. Times are microseconds since 1970, in UTC.

-- +goose Up
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE totals (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO totals VALUES ('trace_bytes', 0);

CREATE TABLE api_keys (
    hash       TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    hint       TEXT NOT NULL,
    grants     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);
CREATE UNIQUE INDEX api_keys_by_name ON api_keys (name) WHERE revoked_at IS NULL;

CREATE TABLE audit (seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at BIGINT NOT NULL, record TEXT NOT NULL);

CREATE TABLE trace_bundles (
    newest TEXT COLLATE "C" PRIMARY KEY,
    size   BIGINT NOT NULL,
    format BIGINT NOT NULL,
    data   BYTEA NOT NULL
);

CREATE TABLE trace_facets (
    id       BIGINT PRIMARY KEY,
    newest   TEXT COLLATE "C" NOT NULL,
    status   TEXT NOT NULL,
    config   TEXT NOT NULL,
    rail     TEXT NOT NULL,
    hits     TEXT NOT NULL,
    model    TEXT NOT NULL,
    key_name TEXT NOT NULL,
    shadow   BOOLEAN NOT NULL
);

CREATE TABLE traces (
    id          TEXT COLLATE "C" PRIMARY KEY,
    facet       BIGINT NOT NULL,
    bundle      TEXT NOT NULL,
    line        BIGINT NOT NULL,
    duration_ns BIGINT NOT NULL,
    tokens      BIGINT NOT NULL,
    preview     TEXT NOT NULL
);
CREATE INDEX traces_by_facet ON traces (facet, id);

CREATE TABLE rollups (
    seconds BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    config  TEXT NOT NULL,
    tally   TEXT NOT NULL,
    PRIMARY KEY (seconds, at, config)
);
