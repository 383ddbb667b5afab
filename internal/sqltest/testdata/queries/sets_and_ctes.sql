CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

-- @columns
SELECT 1 AS a, 1.5BD AS b, NULL AS c UNION ALL SELECT 2.5, 100, 'x';
----
a DOUBLE | b DECIMAL(11,1) | c STRING
1.0 | 1.5 | NULL
2.5 | 100 | x

SELECT v FROM t EXCEPT ALL SELECT 20;
----
10
20
NULL

SELECT v FROM t INTERSECT ALL SELECT v FROM t WHERE id > 1;
----
20
20
NULL

SELECT 1 UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2;
----
1
2
2

(SELECT id FROM t ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM t ORDER BY id DESC LIMIT 1) ORDER BY -id;
----
4
1

-- In the 1.0 edition a trailing LIMIT belongs to the last branch.
SET odps.sql.type.system.odps2=false;
SELECT 0 AS id UNION ALL SELECT id FROM t ORDER BY id LIMIT 1;
----
0
1

SELECT 1, 2 UNION ALL SELECT 3;
----
error: ODPS-0130071:[1,23] Semantic analysis exception - this branch of the UNION has 1 column, and the first has 2

SELECT 1 AS flag UNION ALL SELECT TRUE;
----
error: ODPS-0130141:[1,28] Illegal implicit type cast - column 1 (flag) of the UNION is BOOLEAN here, and INT before

SELECT id FROM t UNION SELECT v FROM t ORDER BY MAX(id);
----
error: ODPS-0130071:[1,49] Semantic analysis exception - the aggregate MAX is not allowed in the ORDER BY of a set operation

-- A CTE hides a table from the queries after it, and not from itself.
WITH t AS (SELECT id + 100 AS id FROM t WHERE id = 1) SELECT t.id, u.id FROM t JOIN default.t u ON u.id = 1;
----
101 | 1

WITH c(n) AS (SELECT 1) SELECT * FROM (WITH c AS (SELECT n + 1 AS n FROM c) SELECT n FROM c) x, c;
----
2 | 1

WITH c AS (SELECT RAND() AS r) SELECT a.r = b.r FROM c a, c b;
----
true

WITH c AS (SELECT 1), c AS (SELECT 2) SELECT * FROM c;
----
error: ODPS-0130071:[1,23] Semantic analysis exception - CTE c is named twice

WITH c(a, b) AS (SELECT 1) SELECT * FROM c;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - c has 1 column, and is given 2 names

-- @columns
WITH RECURSIVE r(n, path, parent) AS (SELECT 1, 'x', NULL UNION ALL SELECT n + 1, CONCAT(path, n), n FROM r WHERE n < 3) SELECT * FROM r;
----
n BIGINT | path STRING | parent BIGINT
1 | x | NULL
2 | x1 | 1
3 | x12 | 2

WITH RECURSIVE r(n) AS (SELECT 0 UNION SELECT (n + 1) % 3 FROM r) SELECT * FROM r;
----
0
1
2

WITH RECURSIVE a AS (SELECT 1 AS n UNION ALL SELECT 2.5), b AS (SELECT SUM(n) FROM a) SELECT * FROM b;
----
3.5

WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 20) SELECT MAX(n) FROM r;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - the recursive CTE did not end within 10 rounds; raise odps.sql.rcte.max.iterate.num

SET odps.sql.rcte.max.iterate.num=20;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 20) SELECT MAX(n) FROM r;
----
20

WITH RECURSIVE r(n) AS (SELECT n FROM r UNION ALL SELECT 1) SELECT * FROM r;
----
error: ODPS-0130071:[1,39] Semantic analysis exception - r can read itself only in the last branch of a UNION that has no WITH, ORDER BY or LIMIT of its own
