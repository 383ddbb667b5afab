CREATE TABLE t (k STRING NOT NULL, v BIGINT DEFAULT 7) PARTITIONED BY (ds STRING, hh BIGINT);
INSERT INTO t PARTITION (ds = '20250101', hh = 1) VALUES ('a', 1), ('b', 2);
INSERT INTO t PARTITION (ds = 20250101, hh = '01') (k) VALUES ('c');
SELECT * FROM t;
----
a | 1 | 20250101 | 1
b | 2 | 20250101 | 1
c | 7 | 20250101 | 1

-- A dynamic overwrite replaces only the partitions that receive rows.
INSERT INTO t PARTITION (ds = '20250101', hh) VALUES ('d', 4, 2), ('e', 5, 3);
INSERT OVERWRITE TABLE t PARTITION (ds, hh) VALUES ('f', 6, '20250101', 2), ('g', 7, '20250102', 0);
SELECT * FROM t;
----
a | 1 | 20250101 | 1
b | 2 | 20250101 | 1
c | 7 | 20250101 | 1
e | 5 | 20250101 | 3
f | 6 | 20250101 | 2
g | 7 | 20250102 | 0

-- With no rows, a static overwrite empties its partition and a dynamic one does nothing.
INSERT OVERWRITE TABLE t PARTITION (ds = '20250101', hh = 1) SELECT k, v FROM t WHERE FALSE;
INSERT OVERWRITE TABLE t PARTITION (ds, hh) SELECT * FROM t WHERE FALSE;
SHOW PARTITIONS t;
SELECT * FROM t;
----
ds=20250101/hh=1
ds=20250101/hh=2
ds=20250101/hh=3
ds=20250102/hh=0
e | 5 | 20250101 | 3
f | 6 | 20250101 | 2
g | 7 | 20250102 | 0

-- A statement reads the old rows of the table that it overwrites.
INSERT OVERWRITE TABLE t PARTITION (ds, hh) SELECT k, v + (SELECT SUM(v) FROM t), ds, hh FROM t;
SELECT * FROM t;
----
e | 23 | 20250101 | 3
f | 24 | 20250101 | 2
g | 25 | 20250102 | 0

INSERT INTO t PARTITION (ds, hh) VALUES ('x', 1, '20250103', 0), (NULL, 1, '20250103', 0);
----
error: ODPS-0121095:Invalid arguments - column k of table default.t is NOT NULL, but a row has NULL there

INSERT INTO t PARTITION (ds, hh) VALUES ('x', 1, '20250103', 0), ('y', 1, NULL, 0);
----
error: ODPS-0123031:Partition exception - partition column ds of table default.t cannot be NULL

INSERT INTO t PARTITION (ds, hh) VALUES ('x', 1, '20250103', 0), ('y', 1, '', 0);
----
error: ODPS-0123031:Partition exception - partition column ds of table default.t cannot be "": it is empty

-- None of those left anything.
SELECT COUNT(*), PARTITION_EXISTS('t', '20250103'), MAX_PT('t') FROM t;
----
3 | false | 20250102

-- Partition values never become paths.
CREATE TABLE odd (n BIGINT) PARTITIONED BY (p STRING);
INSERT INTO odd PARTITION (p) VALUES (1, '../..'), (2, 'a=b/c'), (3, 'it\'s "北京"'), (4, 'NULL'), (5, '%2F *'), (6, '__HIVE_DEFAULT_PARTITION__'), (7, REPEAT('中', 300));
SELECT n, SUBSTR(p, 1, 30), LENGTH(p) FROM odd;
----
1 | ../.. | 5
2 | a=b/c | 5
3 | it's "北京" | 9
4 | NULL | 4
5 | %2F * | 5
6 | __HIVE_DEFAULT_PARTITION__ | 26
7 | 中中中中中中中中中中中中中中中中中中中中中中中中中中中中中中 | 300

SELECT n FROM odd WHERE p IN ('a=b/c', 'it\'s "北京"', 'NULL');
----
2
3
4

-- A multi-insert commits whole or not at all.
CREATE TABLE small (v BIGINT);
CREATE TABLE large (v BIGINT NOT NULL);
FROM VALUES (1), (20) s(v) INSERT INTO TABLE small SELECT v WHERE v < 10 INSERT INTO TABLE large SELECT v WHERE v >= 10;

FROM VALUES (2), (NULL) s(v) INSERT INTO TABLE small SELECT v INSERT INTO TABLE large SELECT v;
----
error: ODPS-0121095:Invalid arguments - column v of table default.large is NOT NULL, but a row has NULL there

SELECT 'small', v FROM small UNION ALL SELECT 'large', v FROM large;
----
large | 20
small | 1

-- Every type survives storage.
CREATE TABLE kinds AS SELECT 1Y a, 2S b, 3 c, CAST(1.5 AS FLOAT) d, 12.50BD e, CAST('x' AS CHAR(3)) f, UNHEX('00FF') g, DATE '1900-01-01' h,
  DATETIME '2024-03-01 08:00:00' i, TIMESTAMP '2024-03-01 08:00:00.123456789' j, ARRAY(DATETIME '2024-03-01 08:00:00', NULL) k,
  MAP('k', NAMED_STRUCT('x', 1, 'y', 'z')) l, JSON '{"a":1}' m, TRUE n;

-- @columns
SELECT * FROM kinds;
----
a TINYINT | b SMALLINT | c INT | d FLOAT | e DECIMAL(4,2) | f CHAR(3) | g BINARY | h DATE | i DATETIME | j TIMESTAMP | k ARRAY<DATETIME> | l MAP<STRING,STRUCT<x:INT,y:STRING>> | m JSON | n BOOLEAN
1 | 2 | 3 | 1.5 | 12.5 | x   | =00=FF | 1900-01-01 | 2024-03-01 08:00:00 | 2024-03-01 08:00:00.123456789 | ["2024-03-01 08:00:00",null] | {"k":{"x":1,"y":"z"}} | {"a":1} | true

CREATE TABLE strict_kinds (a ARRAY<BIGINT> NOT NULL, s STRUCT<x:BIGINT> NOT NULL, m MAP<STRING,BIGINT> NOT NULL);
INSERT INTO strict_kinds SELECT ARRAY(1L), NAMED_STRUCT('x', CAST(NULL AS BIGINT)), MAP('a', 1L);
SELECT * FROM strict_kinds;
----
[1] | {"x":null} | {"a":1}

SELECT NULL, INTERVAL '-1' DAY, ARRAY(NULL);
----
NULL | -1 00:00:00 | [null]
