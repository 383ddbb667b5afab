CREATE TABLE t (k BIGINT NOT NULL, a STRING, b STRING DEFAULT 'new') PARTITIONED BY (ds STRING, hh INT) TBLPROPERTIES ('transactional'='true');
INSERT INTO t PARTITION (ds, hh) VALUES (1, 'a1', 'b1', 'd1', 0), (2, 'a2', 'b2', 'd1', 1), (3, NULL, 'b3', 'd2', 0), (3, NULL, 'b3', 'd2', 0);
CREATE TABLE s AS SELECT * FROM VALUES (1, 'x'), (2, 'drop'), (9, 'y'), (9, 'skip') v(k, a);

-- SET sees the old row, and a NULL condition leaves a row alone.
UPDATE t SET a = b, b = a WHERE a <> 'a2';
SELECT * FROM t;
----
1 | b1 | a1 | d1 | 0
2 | a2 | b2 | d1 | 1
3 | NULL | b3 | d2 | 0
3 | NULL | b3 | d2 | 0

UPDATE t x SET (a, b) = ((SELECT MAX(a) FROM s WHERE s.k = x.k), 'u') WHERE k IN (SELECT k FROM s) AND hh = 1;
SELECT * FROM t WHERE ds = 'd1';
----
1 | b1 | a1 | d1 | 0
2 | drop | u | d1 | 1

UPDATE t SET b = s.a FROM s WHERE t.k = s.k AND s.a = 'x';
SELECT * FROM t WHERE ds = 'd1';
----
1 | b1 | x | d1 | 0
2 | drop | u | d1 | 1

WITH src AS (SELECT * FROM s)
MERGE INTO t USING src ON t.k = src.k
WHEN MATCHED AND src.a = 'drop' THEN DELETE
WHEN MATCHED THEN UPDATE SET t.a = CONCAT(t.a, src.a)
WHEN NOT MATCHED AND a <> 'skip' THEN INSERT (k, a, ds, hh) VALUES (k, a, 'd3', 7);
SELECT * FROM t;
----
1 | b1x | x | d1 | 0
3 | NULL | b3 | d2 | 0
3 | NULL | b3 | d2 | 0
9 | y | new | d3 | 7

-- A partition that loses all its rows stays.
SHOW PARTITIONS t;
----
ds=d1/hh=0
ds=d1/hh=1
ds=d2/hh=0
ds=d3/hh=7

-- Two equal rows of the target are not one row matched twice.
MERGE INTO t USING (SELECT 3 AS k) s ON t.k = s.k WHEN MATCHED THEN UPDATE SET a = 'both';
SELECT * FROM t WHERE k = 3;
----
3 | both | b3 | d2 | 0
3 | both | b3 | d2 | 0

MERGE INTO t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET a = s.a;
----
error: ODPS-0121095:Invalid arguments - a row of default.t matches more than one row of the source

-- Only a source row that would change the row counts.
MERGE INTO t USING s ON t.k = s.k WHEN MATCHED AND s.a = 'skip' THEN UPDATE SET a = s.a;
SELECT a FROM t WHERE k = 9;
----
skip

MERGE INTO t USING (SELECT 5, 'a', 'b', 'd1', 0) s ON FALSE WHEN NOT MATCHED THEN INSERT *;
DELETE FROM t WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.k = t.k) AND ds > 'd1';
DELETE FROM t WHERE FALSE;
SELECT k, ds FROM t;
----
1 | d1
5 | d1
9 | d3

UPDATE t SET k = NULL;
----
error: ODPS-0121095:Invalid arguments - column k of table default.t is NOT NULL, but a row has NULL there

UPDATE t SET ds = 'd9';
----
error: ODPS-0130071:[1,14] Semantic analysis exception - column ds cannot be updated, as it is a partition column or part of the primary key

UPDATE t SET a = 1, a = 2;
----
error: ODPS-0130071:[1,21] Semantic analysis exception - column a is set twice

UPDATE t SET k = TRUE;
----
error: ODPS-0130141:[1,18] Illegal implicit type cast - column k is BIGINT, to which BOOLEAN does not convert implicitly

MERGE INTO t USING s ON t.k = s.k WHEN NOT MATCHED THEN INSERT VALUES (t.k, 'a', 'b', 'd', 0);
----
error: ODPS-0130071:[1,72] Semantic analysis exception - column t.k cannot be resolved; no table here is called t

DELETE FROM s;
----
error: ODPS-0130071:[1,13] Semantic analysis exception - UPDATE, DELETE and MERGE need a transactional table, and default.s is not one; create it with TBLPROPERTIES ('transactional'='true'), or use INSERT OVERWRITE

DELETE FROM t;
SELECT COUNT(*) FROM t;
----
0

-- With a primary key the newest row of a key wins, within its partition.
CREATE TABLE keyed (k BIGINT PRIMARY KEY, v STRING) PARTITIONED BY (ds STRING) TBLPROPERTIES ('transactional'='true');
INSERT INTO keyed PARTITION (ds) VALUES (1, 'first', 'd1'), (1, 'second', 'd1'), (2, 'old', 'd1'), (1, 'other', 'd2');
INSERT INTO keyed PARTITION (ds='d1') VALUES (2, 'new'), (3, 'new');
INSERT INTO keyed PARTITION (ds) VALUES (4, 'new', 'd2');
MERGE INTO keyed USING s ON FALSE WHEN NOT MATCHED AND k = 2 THEN INSERT VALUES (4, a, 'd2');
SELECT * FROM keyed;
----
1 | other | d2
1 | second | d1
2 | new | d1
3 | new | d1
4 | drop | d2

INSERT OVERWRITE TABLE keyed PARTITION (ds='d1') VALUES (7, 'a'), (7, 'b');
SELECT * FROM keyed WHERE ds = 'd1';
----
7 | b | d1

INSERT INTO keyed PARTITION (ds='d1') VALUES (NULL, 'a');
----
error: ODPS-0121095:Invalid arguments - column k of table default.keyed is NOT NULL, but a row has NULL there

CREATE TABLE loose (k BIGINT, PRIMARY KEY (k));
----
error: ODPS-0130071:[1,44] Semantic analysis exception - only a transactional table can have a primary key; add TBLPROPERTIES ('transactional'='true')
