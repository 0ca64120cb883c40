-- +goose Up
-- One command's offer of a run to workers. A run that is resumed is posted again.
CREATE TABLE postings (
    id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL,
    version TEXT NOT NULL,
    terms BYTEA NOT NULL,
    open BOOLEAN NOT NULL DEFAULT TRUE,
    created TIMESTAMPTZ NOT NULL DEFAULT now(),
    seen TIMESTAMPTZ NOT NULL DEFAULT now(),
    last_posted BIGINT NOT NULL DEFAULT -1,
    calls BIGINT NOT NULL,
    last_call TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- A row lives from when its item is posted until its record is in the run's folder.
CREATE TABLE posted_items (
    posting TEXT NOT NULL,
    number BIGINT NOT NULL,
    retry BOOLEAN NOT NULL,
    item BYTEA,
    record BYTEA,
    PRIMARY KEY (posting, number)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX posted_items_recorded ON posted_items (posting, number) WHERE record IS NOT NULL;

-- The workers that have answered a posting, with the River jobs that each has in hand.
CREATE TABLE crews (
    posting TEXT NOT NULL REFERENCES postings ON DELETE CASCADE,
    worker TEXT NOT NULL,
    seen TIMESTAMPTZ NOT NULL,
    lanes INTEGER NOT NULL,
    jobs BIGINT[] NOT NULL,
    refusal TEXT NOT NULL,
    PRIMARY KEY (posting, worker)
);
