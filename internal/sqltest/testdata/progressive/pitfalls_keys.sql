-- Ways in which two different questions have been given one answer.
CREATE TABLE t (k STRING, at DATETIME, m DECIMAL(10,2), a ARRAY<STRING>) PARTITIONED BY (ds STRING);
SET odps.sql.timezone=UTC;
INSERT INTO t PARTITION (ds = '20240101') VALUES ('a', DATETIME '2024-03-01 20:00:00', 1.50BD, ARRAY('x', 'x'));
INSERT INTO t PARTITION (ds = '20240102') VALUES ('A', DATETIME '2024-03-01 20:00:00', 1.50BD, ARRAY('x', 'y'));

-- The time zone.
-- @progressive computed=2 reused=0
SET odps.sql.timezone=UTC;
SELECT TO_CHAR(at, 'yyyy-mm-dd'), COUNT(*) FROM t GROUP BY 1;
----
2024-03-01 | 2

-- @progressive computed=2 reused=0
SELECT TO_CHAR(at, 'yyyy-mm-dd'), COUNT(*) FROM t GROUP BY 1;
----
2024-03-02 | 2

-- Each other setting that can change a value.
SELECT MAX(CAST(m AS STRING)) FROM t;
----
1.5

SET odps.sql.decimal.tostring.trimzero=false;
SELECT MAX(CAST(m AS STRING)) FROM t;
----
1.50

SELECT MAX(SUBSTR(k, 0)) FROM t;
----
''

SET odps.sql.hive.compatible=true;
SELECT MAX(SUBSTR(k, 0)) FROM t;
----
a

SELECT SUM(CAST(k AS BIGINT)) FROM t;
----
NULL

SET odps.function.strictmode=true;
SELECT SUM(CAST(k AS BIGINT)) FROM t WHERE k = 'a';
----
error: ODPS-0123091:Illegal type cast - 'a' cannot be cast to BIGINT

SELECT SUM(SIZE(MAP_FROM_ARRAYS(a, a))) FROM t;
----
3

SET odps.sql.map.key.dedup.policy=exception;
SELECT SUM(SIZE(MAP_FROM_ARRAYS(a, a))) FROM t;
----
error: ODPS-0121095:Invalid arguments - a map's key is repeated, and odps.sql.map.key.dedup.policy is exception

SELECT MAX(GET_JSON_OBJECT(CONCAT('{"k": "', k, '"}'), '$[\'k\']')) FROM t;
----
a

SET odps.sql.udf.getjsonobj.new=false;
SELECT MAX(GET_JSON_OBJECT(CONCAT('{"k": "', k, '"}'), '$[\'k\']')) FROM t;
----
NULL

-- A constant deep inside the query.
WITH w AS (SELECT ds FROM t WHERE k = 'a') SELECT MAX(ds) FROM (SELECT * FROM w UNION ALL SELECT * FROM w) u;
----
20240101

WITH w AS (SELECT ds FROM t WHERE k = 'A') SELECT MAX(ds) FROM (SELECT * FROM w UNION ALL SELECT * FROM w) u;
----
20240102

-- The clock is not frozen into what is kept.
-- @clock 2024-03-05 12:00:00
-- @progressive computed=2 reused=0
SELECT UPPER(k), DATEDIFF(GETDATE(), at, 'dd') FROM t;
----
A | 3
A | 3

-- @clock 2024-03-06 12:00:00
-- @progressive computed=0 reused=2
SELECT UPPER(k), DATEDIFF(GETDATE(), at, 'dd') FROM t;
----
A | 4
A | 4

-- Names, nesting and the order of columns are not in the key, so different scripts share.
-- @progressive computed=2 reused=0
SELECT k, COUNT(*), SUM(m) FROM t WHERE m > 1 GROUP BY k;
----
A | 1 | 1.5
a | 1 | 1.5

-- @progressive computed=0 reused=1
WITH recent AS (SELECT m AS money, k AS name FROM t WHERE ds >= '20240102')
SELECT SUM(money) / COUNT(1), name FROM recent WHERE money > 1 GROUP BY name;
----
1.5 | A
