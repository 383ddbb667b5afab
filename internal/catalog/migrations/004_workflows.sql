-- Registered jobs, their runs, and secrets. Times are Unix milliseconds.

-- Each version of a workflow, once, however many runs it has.
CREATE TABLE workflows (
    digest TEXT PRIMARY KEY,
    body   TEXT NOT NULL
);

CREATE TABLE scheduled_jobs (
    project     TEXT NOT NULL,
    name        TEXT NOT NULL,
    workflow    TEXT NOT NULL REFERENCES workflows,
    version     INTEGER NOT NULL,
    updated_at  BIGINT NOT NULL,
    paused      BOOLEAN NOT NULL,
    next_firing BIGINT, -- moves in the transaction that records the firing's run, so none is lost or doubled
    PRIMARY KEY (project, name)
);
CREATE INDEX scheduled_jobs_by_firing ON scheduled_jobs (project, next_firing);

CREATE TABLE scheduled_job_files (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    files   TEXT NOT NULL,
    PRIMARY KEY (project, name),
    FOREIGN KEY (project, name) REFERENCES scheduled_jobs ON DELETE CASCADE
);

CREATE TABLE runs (
    id               TEXT PRIMARY KEY, -- sorts by creation
    project          TEXT NOT NULL,
    job              TEXT NOT NULL,
    workflow         TEXT NOT NULL REFERENCES workflows,
    scheduled        BIGINT NOT NULL,
    state            TEXT NOT NULL,
    lane             TEXT NOT NULL,    -- the runs that share a limit: a job's own, or a backfill's
    width            INTEGER NOT NULL, -- that limit
    owner            TEXT NOT NULL,    -- the lease of the process that has it; empty if it has ended, or any scheduler may take it
    cancel_requested BOOLEAN NOT NULL DEFAULT FALSE,
    detail           TEXT NOT NULL
);
CREATE INDEX runs_by_project ON runs (project, id);
CREATE INDEX runs_by_job ON runs (project, job, id);
CREATE INDEX runs_by_lane ON runs (project, lane, id);
CREATE INDEX runs_by_period ON runs (project, job, scheduled);
CREATE INDEX runs_by_state ON runs (project, state, lane, scheduled);
CREATE INDEX runs_by_owner ON runs (project, owner);
CREATE INDEX runs_by_workflow ON runs (workflow);

-- A step has a row once it has started.
CREATE TABLE run_steps (
    run_id   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name     TEXT NOT NULL,
    state    TEXT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
);

CREATE TABLE secrets (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    sealed  TEXT NOT NULL,
    PRIMARY KEY (project, name)
);
