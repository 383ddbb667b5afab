CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

SELECT id, v BETWEEN 10 AND 15, v NOT BETWEEN 10 AND 15, v IN (10, NULL), v NOT IN (10, 30) FROM t;
----
1 | true | false | true | false
2 | false | true | NULL | true
3 | false | true | NULL | true
4 | NULL | NULL | NULL | NULL

SELECT id, (v > 10) IS TRUE, (v > 10) IS NOT FALSE, v IS DISTINCT FROM 10 FROM t;
----
1 | false | false | false
2 | true | true | true
3 | true | true | true
4 | false | true | true

SELECT id, CASE g WHEN 'a' THEN 1 WHEN NULL THEN 2 ELSE 3 END FROM t;
----
1 | 1
2 | 1
3 | 3
4 | 3

-- A random operand is drawn once, so that some branch always matches.
SELECT COUNT(*), COUNT(CASE FLOOR(RAND() * 2) WHEN 0 THEN 'heads' WHEN 1 THEN 'tails' END), COUNT_IF(RAND() BETWEEN 0.6 AND 0.4)
FROM (SELECT EXPLODE(SEQUENCE(1, 500)) AS n) x;
----
500 | 500 | 0

SELECT id, (g, v) = ('a', 20), (g, v) <> ('a', 20), (g, v) <=> (NULL, NULL), (g, v) IN (('a', 10), ('b', '20')) FROM t;
----
1 | false | true | false | true
2 | true | false | false | false
3 | false | true | false | true
4 | NULL | NULL | true | NULL

SELECT (1, 2) < (1, 3);
----
error: ODPS-0130071:[1,8] Semantic analysis exception - < between lists of values is not supported

SELECT (1, 2) IN ((1, 2), (1, 2, 3));
----
error: ODPS-0130071:[1,27] Semantic analysis exception - cannot compare 2 values with 3

SELECT (1, 2);
----
error: ODPS-0130071:[1,8] Semantic analysis exception - a list of values in parentheses can only be compared with another

SELECT s, s LIKE ANY ('a%', '%c'), s LIKE ALL ('a%', '%c'), s NOT LIKE ALL ('a%', '%c') FROM VALUES ('abc'), ('ab'), ('x') x(s);
----
ab | true | false | false
abc | true | true | false
x | false | false | true

SELECT 'a%' LIKE 'a!%' ESCAPE '!', 'ab' LIKE 'a!%' ESCAPE '!', 'ab' NOT RLIKE '^b';
----
true | false | true

SELECT ts + INTERVAL '1' DAY, ts - INTERVAL 2 HOUR, ts + INTERVAL '1-2' YEAR TO MONTH, ts + INTERVAL '-1 02:03:04.5' DAY TO SECOND, ts + INTERVAL '1.25' SECOND
FROM (SELECT TIMESTAMP '2024-01-31 12:00:00' AS ts) x;
----
2024-02-01 12:00:00 | 2024-01-31 10:00:00 | 2025-03-31 12:00:00 | 2024-01-30 09:56:55.5 | 2024-01-31 12:00:01.25

SELECT GETDATE() + INTERVAL '1-12' YEAR TO MONTH;
----
error: ODPS-0130071:[1,29] Semantic analysis exception - this is not a valid INTERVAL YEAR TO MONTH

SELECT GETDATE() + INTERVAL '1.5' DAY;
----
error: ODPS-0130071:[1,29] Semantic analysis exception - this is not a valid INTERVAL DAY

SELECT GETDATE() + INTERVAL 1.5 DAY;
----
error: ODPS-0130071:[1,29] Semantic analysis exception - an INTERVAL counts whole units, so it cannot take a DOUBLE

-- A parameter hides a column of its name, and an inner lambda sees the outer one's.
SELECT TRANSFORM(ARRAY(1, 2), v -> TRANSFORM(ARRAY(100), w -> v + w + id)) FROM t WHERE id = 3;
----
[[104],[105]]

SELECT TRANSFORM(ARRAY(1), (a, b) -> a);
----
error: ODPS-0130071:[1,28] Semantic analysis exception - this lambda must take 1 parameter, not 2

SELECT TRANSFORM(ARRAY(1), a -> (SELECT MAX(v) FROM t));
----
error: ODPS-0130071:[1,34] Semantic analysis exception - a subquery is not supported in a lambda

SELECT TRANSFORM(ARRAY(1), a -> SUM(a));
----
error: ODPS-0130071:[1,33] Semantic analysis exception - the aggregate SUM is not allowed in a lambda

SELECT ABS(a -> a);
----
error: ODPS-0130121:[1,12] Invalid argument type - function ABS cannot take (a lambda); it is ABS(x N) -> N

CREATE TABLE p (v BIGINT) PARTITIONED BY (ds STRING, hh STRING);

SELECT MAX_PT('p');
----
error: ODPS-0130071:[1,8] Semantic analysis exception - MAX_PT found no partition of default.p that holds data

INSERT INTO p PARTITION (ds='20250101', hh='01') VALUES (1);

ALTER TABLE p ADD PARTITION (ds='20250102', hh='01');

SELECT MAX_PT('Default.P'), TABLE_EXISTS('p'), TABLE_EXISTS('q'), PARTITION_EXISTS('p', 20250102), PARTITION_EXISTS('p', '20250102', '02');
----
20250101 | true | false | true | false

SELECT MAX_PT('t');
----
error: ODPS-0130071:[1,8] Semantic analysis exception - MAX_PT needs a partitioned table, and default.t is not one

SELECT MAX_PT(g) FROM t;
----
error: ODPS-0130071:[1,15] Semantic analysis exception - MAX_PT needs a table's name in quotes

SELECT MAX_PT();
----
error: ODPS-0130121:[1,8] Invalid argument type - function MAX_PT cannot take 0 arguments; it is MAX_PT(table STRING) -> STRING
