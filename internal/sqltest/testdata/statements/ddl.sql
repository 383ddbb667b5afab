CREATE TABLE t (k STRING COMMENT 'the key', s STRUCT<a:BIGINT,b:STRING>, v BIGINT) COMMENT 'sales' PARTITIONED BY (ds STRING) LIFECYCLE 30;
CREATE TABLE IF NOT EXISTS t (other BIGINT);
SHOW CREATE TABLE t;
DESC t;
----
CREATE TABLE `default`.`t` (
  `k` STRING COMMENT 'the key',
  `s` STRUCT<a:BIGINT,b:STRING>,
  `v` BIGINT
)
COMMENT 'sales'
PARTITIONED BY (`ds` STRING)
LIFECYCLE 30;
Table:       default.t
Comment:     sales
Created:     2025-01-08 02:00:00
Lifecycle:   30 days
Rows:        0
Size:        0 bytes
Files:       0
Partitions:  0
''
Columns:
  k  STRING                     the key
  s  STRUCT<a:BIGINT,b:STRING>
  v  BIGINT
''
Partition columns:
  ds  STRING

CREATE TABLE t (other BIGINT);
----
error: ODPS-0130211:[1,14] Table or view already exists - table default.t already exists

-- Columns keep their data by identity, not by name or place.
INSERT INTO t PARTITION (ds = '1') SELECT 'a', NAMED_STRUCT('a', 1L, 'b', 'x'), 10;
ALTER TABLE t CHANGE COLUMN k RENAME TO name;
ALTER TABLE t DROP COLUMNS v;
ALTER TABLE t ADD COLUMNS (v BIGINT, k STRING);
INSERT INTO t PARTITION (ds = '2') SELECT 'b', NAMED_STRUCT('a', 2L, 'b', 'y'), 20, 'new';

-- @columns
SELECT * FROM t;
----
name STRING | s STRUCT<a:BIGINT,b:STRING> | v BIGINT | k STRING | ds STRING
a | {"a":1,"b":"x"} | NULL | NULL | 1
b | {"a":2,"b":"y"} | 20 | new | 2

ALTER TABLE t ADD PARTITION (ds = '3') PARTITION (ds = '4');
ALTER TABLE t ADD IF NOT EXISTS PARTITION (ds = '3');
ALTER TABLE t PARTITION (ds = '1') RENAME TO PARTITION (ds = '5');
ALTER TABLE t DROP PARTITION (ds BETWEEN '3' AND '4'), PARTITION (ds = '4');
TRUNCATE TABLE t PARTITION (ds = '2');
SHOW PARTITIONS t;
SELECT name, ds FROM t;
----
ds=2
ds=5
a | 5

ALTER TABLE t ADD PARTITION (ds = '5');
----
error: ODPS-0110061:[1,1] Failed to run ddltask - partition ds=5 of table default.t already exists

ALTER TABLE t DROP PARTITION (ds = '9');
----
error: ODPS-0110061:[1,1] Failed to run ddltask - table default.t has no such partition

ALTER TABLE t DROP IF EXISTS PARTITION (ds = '9');

DESC t PARTITION (ds = '9');
----
error: ODPS-0110061:[1,1] Failed to run ddltask - partition ds=9 of table default.t does not exist

ALTER TABLE t RENAME TO sales;
CREATE VIEW names AS SELECT name FROM sales;
CREATE OR REPLACE VIEW names AS SELECT name, ds FROM sales;
SHOW TABLES;
SHOW TABLES LIKE 's*';
SHOW VIEWS;
SELECT * FROM names;
----
names
sales
sales
names
a | 5

CREATE OR REPLACE VIEW sales AS SELECT 1 AS n;
----
error: ODPS-0130211:[1,24] Table or view already exists - table default.sales already exists

DROP TABLE sale;
----
error: ODPS-0130131:[1,12] Table not found - table default.sale cannot be resolved; did you mean sales?

-- A table that fails to fill is not created.
SET odps.function.strictmode=true;
CREATE TABLE broken AS SELECT CAST(name AS BIGINT) AS n FROM sales;
----
error: ODPS-0123091:Illegal type cast - 'a' cannot be cast to BIGINT

SELECT TABLE_EXISTS('broken');
----
false

-- A table made again under an old name starts empty.
DROP TABLE sales;
DROP TABLE IF EXISTS sales;
CREATE TABLE sales (name STRING) PARTITIONED BY (ds STRING);
SELECT COUNT(*) FROM names;
----
0

CREATE SQL FUNCTION twice(@n BIGINT) AS @n * 2;
SHOW FUNCTIONS LIKE 'twi*';
DESC FUNCTION twice;
SELECT twice(4);
----
twice
CREATE SQL FUNCTION twice(@n BIGINT) AS @n * 2
8

DROP FUNCTION twice;
DESC FUNCTION twice;
----
error: ODPS-0130071:[2,1] Semantic analysis exception - function twice cannot be resolved; did you mean slice?
