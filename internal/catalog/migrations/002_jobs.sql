-- The history of instances. What lists filter on has a column; the rest is JSON.
CREATE TABLE instances (
    id             TEXT PRIMARY KEY, -- sorts by start
    project        TEXT NOT NULL,
    type           TEXT NOT NULL,
    name           TEXT NOT NULL,
    state          TEXT NOT NULL,
    started        BIGINT NOT NULL,  -- microseconds since 1970
    saved          BIGINT NOT NULL,  -- when its owner last wrote it, or when it ended
    kill_requested BOOLEAN NOT NULL DEFAULT FALSE,
    detail         TEXT NOT NULL
);
CREATE INDEX instances_by_project ON instances (project, id);
CREATE INDEX instances_by_state ON instances (project, state, id);

CREATE TABLE instance_workers (
    instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    stage       TEXT NOT NULL,
    worker      INTEGER NOT NULL,
    state       TEXT NOT NULL,
    detail      TEXT NOT NULL,
    PRIMARY KEY (instance_id, stage, worker)
);

-- These can be large, so they are kept out of the row that every save rewrites.
CREATE TABLE instance_documents (
    instance_id TEXT NOT NULL REFERENCES instances ON DELETE CASCADE,
    name        TEXT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (instance_id, name)
);
