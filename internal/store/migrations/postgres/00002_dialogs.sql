-- +goose Up
-- The state of dialogs, and threads. Each value is sealed with a key that only its conversation gives.
CREATE TABLE dialogs (id TEXT PRIMARY KEY, at BIGINT NOT NULL, value BYTEA NOT NULL);
CREATE INDEX dialogs_by_age ON dialogs (at);
