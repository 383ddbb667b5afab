-- Who may use a server, and what it must remember of its instances. Times are Unix milliseconds.
CREATE TABLE keys (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    project    TEXT NOT NULL,
    role       TEXT NOT NULL,
    secret     TEXT NOT NULL, -- encrypted with the home's key file
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL DEFAULT 0
);

-- Browser sessions, and the links that each start one.
CREATE TABLE tokens (
    digest     TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    key_id     TEXT NOT NULL REFERENCES keys,
    expires_at BIGINT NOT NULL
);

-- What a project lets another read. A table goes by its id, so that a grant does not pass to a later one of its name.
CREATE TABLE grants (
    grantee TEXT NOT NULL,
    project TEXT NOT NULL,
    kind    TEXT NOT NULL,
    object  TEXT NOT NULL,
    PRIMARY KEY (grantee, project, kind, object)
);

-- A served instance does not end with its process: the next server takes it up.
ALTER TABLE instances ADD COLUMN served BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE instances ADD COLUMN idempotency_key TEXT;
CREATE UNIQUE INDEX instances_by_key ON instances (project, idempotency_key) WHERE idempotency_key IS NOT NULL;
