CREATE TABLE t (k INT, `a b` VARCHAR(3) DEFAULT 'it\'s' COMMENT 'line\none') PARTITIONED BY (ds STRING, hh STRING) TBLPROPERTIES ('comment'='sales', 'owner'='me') LIFECYCLE 3;
SHOW CREATE TABLE t;
----
CREATE TABLE `default`.`t` (
  `k` INT,
  `a b` VARCHAR(3) DEFAULT 'it\'s' COMMENT 'line\012one'
)
COMMENT 'sales'
PARTITIONED BY (`ds` STRING, `hh` STRING)
TBLPROPERTIES ('owner'='me')
LIFECYCLE 3;

-- Each of VALUES goes straight to its column's type, and a bare number is a partition as written.
INSERT INTO t PARTITION (hh=01, ds=20250101) (k) VALUES (1), ('2'), (3.9);
INSERT INTO t PARTITION (ds=20250101, hh) (`a b`, k) SELECT 'x', 4, '1';
SELECT * FROM t;
----
1 | it' | 20250101 | 01
2 | it' | 20250101 | 01
3 | it' | 20250101 | 01
4 | x | 20250101 | 1

ALTER TABLE t DROP PARTITION (hh=1);
SHOW PARTITIONS t PARTITION (ds='20250101');
----
ds=20250101/hh=01

ALTER TABLE t DROP PARTITION (k > 0);
----
error: ODPS-0130071:[1,31] Semantic analysis exception - a condition here must test partition columns and nothing else: ds, hh

ALTER TABLE t DROP PARTITION (TRUE);
----
error: ODPS-0130071:[1,31] Semantic analysis exception - a condition here must test partition columns and nothing else: ds, hh

ALTER TABLE t CHANGE COLUMN k id BIGINT;
INSERT INTO t PARTITION (ds='d', hh='h') (id) VALUES (5000000000);
ALTER TABLE t CHANGE COLUMN id id DECIMAL(22,2);
SELECT SUM(id) FROM t;
----
5000000006

ALTER TABLE t CHANGE COLUMN id id INT;
----
error: ODPS-0130071:[1,35] Semantic analysis exception - column id cannot be changed from DECIMAL(22,2) to INT; copy the rows to a new table with CAST

ALTER TABLE t ADD COLUMNS (ds STRING);
----
error: ODPS-0130071:[1,28] Semantic analysis exception - default.t would have two columns named ds

ALTER TABLE t DROP COLUMNS ds;
----
error: ODPS-0130071:[1,28] Semantic analysis exception - column ds cannot be dropped, as it is a partition column or part of the primary key

TRUNCATE TABLE t PARTITION (ds LIKE '2025%'), PARTITION (ds='none');
SELECT id FROM t;
----
5000000000

INSERT INTO t SELECT 1, 'a';
----
error: ODPS-0130071:[1,13] Semantic analysis exception - default.t is partitioned; add PARTITION (ds, hh), with values unless the query's last columns give them

INSERT INTO t PARTITION (ds='d') SELECT 1, 'a';
----
error: ODPS-0130071:[1,15] Semantic analysis exception - PARTITION must name every level of default.t: ds, hh

INSERT INTO t PARTITION (ds='d', hr='h') SELECT 1, 'a';
----
error: ODPS-0130071:[1,34] Semantic analysis exception - partition column hr cannot be resolved; did you mean hh?

INSERT INTO t PARTITION (ds=CONCAT('a', 'b'), hh='h') SELECT 1, 'a';
----
error: ODPS-0130071:[1,29] Semantic analysis exception - the value of partition column ds must be a string or an integer, written out; to compute it, write PARTITION (ds) and select it last

INSERT INTO t PARTITION (ds='d', hh='h') SELECT * FROM t;
----
error: ODPS-0130071:[1,13] Semantic analysis exception - wrong columns count 4 in data source, default.t requires 2 columns; leave out the partition columns, whose values are in the PARTITION clause

INSERT INTO t PARTITION (ds='d', hh) SELECT 1, 'a';
----
error: ODPS-0130071:[1,13] Semantic analysis exception - wrong columns count 2 in data source, default.t requires 3 columns; the last must be hh

INSERT INTO t PARTITION (ds='d', hh='h') SELECT TRUE, 'a';
----
error: ODPS-0130141:[1,49] Illegal implicit type cast - column id is DECIMAL(22,2), to which BOOLEAN does not convert implicitly

FROM t INSERT INTO t PARTITION (ds='d', hh) SELECT 1, 'a', hh INSERT INTO t PARTITION (ds='d', hh='h') SELECT 1, 'a';
----
error: ODPS-0130071:[1,75] Semantic analysis exception - one statement cannot write default.t/ds=d twice

FROM t INSERT INTO t PARTITION (ds='a', hh='h') SELECT 1, 'a' INSERT OVERWRITE TABLE t PARTITION (ds='b', hh='h') SELECT 1, 'a';
----
error: ODPS-0130071:[1,86] Semantic analysis exception - one statement cannot both add to and overwrite default.t

-- @columns
CREATE TABLE nulls AS SELECT NULL AS a, ARRAY(NULL) AS b, 1 + 1;
SELECT * FROM nulls;
----
a STRING | b ARRAY<STRING> | _c2 BIGINT
NULL | [null] | 2

CREATE TABLE twins AS SELECT 1 AS a, 2 AS a;
----
error: ODPS-0130071:[1,38] Semantic analysis exception - the query has two columns named a; rename one with AS

CREATE TABLE `a/b` (a INT);
----
error: ODPS-0130071:[1,14] Semantic analysis exception - the name of a table can hold only letters, digits and _, and at most 128 bytes

CREATE TABLE dated (a INT) PARTITIONED BY (d DATE);
----
error: ODPS-0130071:[1,44] Semantic analysis exception - partition column d must be a STRING, VARCHAR, CHAR or an integer, with no DEFAULT

CREATE TABLE bad (a INT DEFAULT (SELECT 1));
----
error: ODPS-0130071:[1,34] Semantic analysis exception - a DEFAULT cannot use a query or a variable

CREATE EXTERNAL TABLE bad (a INT) STORED AS ORC LOCATION '/x';
----
error: ODPS-0130071:[1,1] Semantic analysis exception - an external table stored as orc is not supported

CREATE EXTERNAL TABLE bad (a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' LOCATION '/x';
----
error: ODPS-0130071:[1,81] Semantic analysis exception - the option escape.delim="\\" of an external table is not supported

DROP VIEW t;
----
error: ODPS-0130071:[1,11] Semantic analysis exception - default.t is a table; use DROP TABLE

GRANT SELECT ON TABLE t TO USER someone;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - GRANT other than SELECT ON TABLE or EXECUTE ON FUNCTION … TO PROJECT is not supported

SHOW TABLES LIKE 'N*|x%';
----
nulls
