CREATE TABLE l (k BIGINT, x STRING);
CREATE TABLE r (k BIGINT, y STRING);
INSERT INTO l VALUES (1, 'a'), (2, 'b'), (NULL, 'n');
INSERT INTO r VALUES (2, 'p'), (2, 'q'), (3, 'r'), (NULL, 'z');

SELECT x, (SELECT COUNT(*) FROM r WHERE r.k = l.k), EXISTS (SELECT 1 FROM r WHERE r.k > l.k) FROM l;
----
a | 0 | true
b | 2 | true
n | 0 | false

SELECT x, k IN (SELECT k FROM r), k NOT IN (SELECT k FROM r WHERE k IS NOT NULL) FROM l;
----
a | NULL | true
b | true | false
n | NULL | NULL

SELECT x FROM l WHERE (k, 'p') IN (SELECT k, y FROM r);
----
b

SELECT x FROM l WHERE (k, 'p') NOT IN (SELECT k, y FROM r);
----
a

SELECT x FROM l WHERE k IN (SELECT '02');
----
b

-- The nearest table wins, and the search goes outwards through any number of levels.
SELECT x FROM l WHERE EXISTS (SELECT 1 FROM r WHERE k = 3 AND EXISTS (SELECT 1 FROM r r2 WHERE r2.k = l.k));
----
b

SELECT x, (SELECT y FROM r WHERE r.k >= l.k ORDER BY y DESC LIMIT 1) FROM l;
----
a | r
b | r
n | NULL

SELECT x FROM l WHERE EXISTS (WITH m AS (SELECT * FROM r WHERE r.k = l.k) SELECT 1 FROM m a JOIN m b ON a.y < b.y);
----
b

SELECT k, (SELECT MAX(x) FROM l WHERE l.k = r.k) FROM r GROUP BY k HAVING COUNT(*) >= (SELECT COUNT(*) FROM l WHERE l.k = r.k);
----
2 | b
3 | NULL
NULL | NULL

SELECT k, (SELECT MAX(x) FROM l WHERE l.x = r.y) FROM r GROUP BY k;
----
error: ODPS-0130071:[1,11] Semantic analysis exception - column y is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT (SELECT k FROM r WHERE FALSE);
----
NULL

SELECT (SELECT k FROM r);
----
error: ODPS-0121095:Invalid arguments - a scalar subquery returned more than one row

SELECT (SELECT k, y FROM r);
----
error: ODPS-0130071:[1,8] Semantic analysis exception - a subquery used as a value must have one column, not 2

SELECT x FROM l WHERE k IN (SELECT k, y FROM r);
----
error: ODPS-0130071:[1,29] Semantic analysis exception - cannot compare 1 value with 2

SELECT (SELECT MAX(l.k) FROM r) FROM l;
----
error: ODPS-0130071:[1,16] Semantic analysis exception - MAX of an outer query's columns alone is not supported
