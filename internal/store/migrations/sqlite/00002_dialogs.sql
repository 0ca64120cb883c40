-- +goose Up
-- The state of dialogs, and threads. Each value is sealed with a key that only its conversation gives.
CREATE TABLE dialogs (id TEXT PRIMARY KEY, at INTEGER NOT NULL, value BLOB NOT NULL);
CREATE INDEX dialogs_by_age ON dialogs (at);
