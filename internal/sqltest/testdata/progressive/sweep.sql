-- Intermediates by one integer key are merged in one pass, if they are large or told to cluster.
SETPROJECT range.query.force.cluster.table=true;
CREATE TABLE t (k INT, v BIGINT, m DECIMAL(10,2), x DOUBLE) PARTITIONED BY (ds STRING);
INSERT INTO t PARTITION (ds) VALUES (NULL, 1, 1.5BD, 0.5, '20250101'), (-1, NULL, NULL, NULL, '20250101'), (7, 2, -3BD, 1, '20250101'),
  (NULL, 4, NULL, 0.25, '20250102'), (-1, NULL, NULL, NULL, '20250102'), (3, 5, 2.25BD, NULL, '20250102'), (7, NULL, 1BD, 2, '20250103');
ALTER TABLE t ADD PARTITION (ds = '20250104');

-- @columns
-- @progressive computed=4 reused=0
SELECT k, COUNT(*) n, SUM(v) v, AVG(v) mean, SUM(m) m, MIN(m) least, SUM(x) x, MAX(ds) last FROM t GROUP BY k;
----
k INT | n BIGINT | v BIGINT | mean DOUBLE | m DECIMAL(20,2) | least DECIMAL(10,2) | x DOUBLE | last STRING
-1 | 2 | NULL | NULL | NULL | NULL | NULL | 20250102
3 | 1 | 5 | 5.0 | 2.25 | 2.25 | NULL | 20250102
7 | 2 | 2 | 2.0 | -2 | -3 | 3.0 | 20250103
NULL | 2 | 5 | 2.5 | 1.5 | 1.5 | 0.75 | 20250102

-- @progressive computed=4 reused=0
SELECT k, SUM(IF(ds = '20250103', 1, 0)), COUNT(DISTINCT v), MAX(v + 1) FROM t GROUP BY ROLLUP (k);
----
-1 | 0 | 0 | NULL
3 | 0 | 1 | 6
7 | 1 | 1 | 3
NULL | 0 | 2 | 5
NULL | 1 | 4 | 6

-- Totals and keys at the edge of 64 bits.
CREATE TABLE edges (k BIGINT, m DECIMAL(18,0)) PARTITIONED BY (ds STRING);
INSERT INTO edges PARTITION (ds) VALUES (9223372036854775807, 900000000000000000BD, 'd1'), (9223372036854775807, 900000000000000000BD, 'd2'),
  (NULL, 1BD, 'd1'), (-9223372036854775807 - 1, 2BD, 'd3');

SELECT k, SUM(m) FROM edges WHERE ds < 'd3' GROUP BY k;
----
9223372036854775807 | 1800000000000000000
NULL | 1

SELECT k, COUNT(*) FROM edges GROUP BY k;
----
-9223372036854775808 | 1
9223372036854775807 | 2
NULL | 1

-- Enough days to be rolled up, with keys that partly overlap, over many batches.
CREATE TABLE many (k BIGINT, v BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO many PARTITION (ds) SELECT (a * 1000 + b) * (1 + d % 2), d, CAST(20250101 + d AS STRING)
FROM (SELECT EXPLODE(SEQUENCE(0, 131)) AS a) x, (SELECT EXPLODE(SEQUENCE(0, 999)) AS b) y, (SELECT EXPLODE(SEQUENCE(0, 9)) AS d) z;

-- @progressive computed=10 reused=0
SELECT n, total, COUNT(*) FROM (SELECT k, COUNT(*) AS n, SUM(v) AS total FROM many GROUP BY k) totals GROUP BY n, total;
----
10 | 45 | 66000
5 | 20 | 66000
5 | 25 | 66000
