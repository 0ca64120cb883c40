-- +goose Up
-- The runs that the console lists. Each has its results in a folder, and only its outline here.
CREATE TABLE runs (id TEXT PRIMARY KEY, started INTEGER NOT NULL, folder TEXT NOT NULL, outline TEXT NOT NULL);
CREATE INDEX runs_by_age ON runs (started);
