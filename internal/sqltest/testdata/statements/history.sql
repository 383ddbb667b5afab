CREATE TABLE t (v BIGINT) PARTITIONED BY (ds STRING) LIFECYCLE 10;
INSERT INTO t PARTITION (ds) VALUES (1, 'a'), (2, 'b'), (3, 'c');
INSERT OVERWRITE TABLE t PARTITION (ds = 'a') VALUES (100);
RESTORE TABLE t;
SELECT * FROM t;
----
1 | a
2 | b
3 | c

DROP TABLE t;
RESTORE TABLE t;
SELECT * FROM t;
----
1 | a
2 | b
3 | c

-- A partition expires unless it was touched or is exempt.
-- @clock 2025-01-15 02:00:00
ALTER TABLE t TOUCH PARTITION (ds = 'a');
ALTER TABLE t PARTITION (ds = 'b') DISABLE LIFECYCLE;

-- @clock 2025-01-20 02:00:00
SELECT * FROM t;
----
1 | a
2 | b

-- Replacing a table is a change that can be undone, and so is the undoing.
CREATE TABLE r AS SELECT 1 AS old;
CREATE OR REPLACE TABLE r AS SELECT 'two' AS new;
RESTORE TABLE r;
SELECT old FROM r;
----
1

RESTORE TABLE r;
SELECT new FROM r;
----
two

DROP TABLE r;
CREATE TABLE r AS SELECT 3 AS third;
RESTORE TABLE r;
----
error: ODPS-0110061:[3,1] Failed to run ddltask - no earlier version of table default.r is kept; SHOW HISTORY FOR TABLE r lists those that are
