CREATE TABLE t (k STRING NOT NULL, v BIGINT DEFAULT 7) PARTITIONED BY (ds STRING, hh BIGINT);
INSERT INTO t PARTITION (ds = '20250101', hh = 1) VALUES ('a', 1), ('b', 2);
INSERT INTO t PARTITION (ds = 20250101, hh = '01') (k) VALUES ('c');
SELECT * FROM t;

-- A dynamic overwrite replaces only the partitions that receive rows.
INSERT INTO t PARTITION (ds = '20250101', hh) VALUES ('d', 4, 2), ('e', 5, 3);
INSERT OVERWRITE TABLE t PARTITION (ds, hh) VALUES ('f', 6, '20250101', 2), ('g', 7, '20250102', 0);
SELECT * FROM t;

-- With no rows, a static overwrite empties its partition and a dynamic one does nothing.
INSERT OVERWRITE TABLE t PARTITION (ds = '20250101', hh = 1) SELECT k, v FROM t WHERE FALSE;
INSERT OVERWRITE TABLE t PARTITION (ds, hh) SELECT * FROM t WHERE FALSE;
SHOW PARTITIONS t;
SELECT * FROM t;

-- A statement reads the old rows of the table that it overwrites.
INSERT OVERWRITE TABLE t PARTITION (ds, hh) SELECT k, v + (SELECT SUM(v) FROM t), ds, hh FROM t;
SELECT * FROM t;

INSERT INTO t PARTITION (ds, hh) VALUES ('x', 1, '20250103', 0), (NULL, 1, '20250103', 0);

INSERT INTO t PARTITION (ds, hh) VALUES ('x', 1, '20250103', 0), ('y', 1, NULL, 0);

INSERT INTO t PARTITION (ds, hh) VALUES ('x', 1, '20250103', 0), ('y', 1, '', 0);

-- None of those left anything.
SELECT COUNT(*), PARTITION_EXISTS('t', '20250103'), MAX_PT('t') FROM t;

-- Partition values never become paths.
CREATE TABLE odd (n BIGINT) PARTITIONED BY (p STRING);
INSERT INTO odd PARTITION (p) VALUES (1, '../..'), (2, 'a=b/c'), (3, 'it\'s "北京"'), (4, 'NULL'), (5, '%2F *'), (6, '__HIVE_DEFAULT_PARTITION__'), (7, REPEAT('中', 300));
SELECT n, SUBSTR(p, 1, 30), LENGTH(p) FROM odd;

SELECT n FROM odd WHERE p IN ('a=b/c', 'it\'s "北京"', 'NULL');

-- A multi-insert commits whole or not at all.
CREATE TABLE small (v BIGINT);
CREATE TABLE large (v BIGINT NOT NULL);
FROM VALUES (1), (20) s(v) INSERT INTO TABLE small SELECT v WHERE v < 10 INSERT INTO TABLE large SELECT v WHERE v >= 10;

FROM VALUES (2), (NULL) s(v) INSERT INTO TABLE small SELECT v INSERT INTO TABLE large SELECT v;

SELECT 'small', v FROM small UNION ALL SELECT 'large', v FROM large;

-- Every type survives storage.
CREATE TABLE kinds AS SELECT 1Y a, 2S b, 3 c, CAST(1.5 AS FLOAT) d, 12.50BD e, CAST('x' AS CHAR(3)) f, UNHEX('00FF') g, DATE '1900-01-01' h,
  DATETIME '2024-03-01 08:00:00' i, TIMESTAMP '2024-03-01 08:00:00.123456789' j, ARRAY(DATETIME '2024-03-01 08:00:00', NULL) k,
  MAP('k', NAMED_STRUCT('x', 1, 'y', 'z')) l, JSON '{"a":1}' m, TRUE n;

-- @columns
SELECT * FROM kinds;

CREATE TABLE strict_kinds (a ARRAY<BIGINT> NOT NULL, s STRUCT<x:BIGINT> NOT NULL, m MAP<STRING,BIGINT> NOT NULL);
INSERT INTO strict_kinds SELECT ARRAY(1L), NAMED_STRUCT('x', CAST(NULL AS BIGINT)), MAP('a', 1L);
SELECT * FROM strict_kinds;

SELECT NULL, INTERVAL '-1' DAY, ARRAY(NULL);
