CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

SELECT SPLIT_PART(CONCAT(t.g, '-x'), '-', 1), LENGTH(SPLIT_PART(CONCAT(g, '-x'), '-', 1)), COUNT(*) FROM t GROUP BY SPLIT_PART(CONCAT(g, '-x'), '-', 1);
----
NULL | NULL | 1
a | 1 | 2
b | 1 | 1

SELECT TRANSFORM(ARRAY(v), a -> a + 1), COUNT(*) FROM t GROUP BY TRANSFORM(ARRAY(v), b -> b + 1);
----
[11] | 1
[21] | 2
[null] | 1

SELECT id % 2 AS odd, SUM(v) FROM t GROUP BY odd;
----
0 | 20
1 | 30

-- In GROUP BY an input column wins over an alias.
SELECT id % 2 AS id, COUNT(*) FROM t GROUP BY id;
----
0 | 1
0 | 1
1 | 1
1 | 1

SELECT 'all', COUNT(*) FROM t WHERE id > 9 GROUP BY 'all';

SELECT COUNT(*), SUM(v) FROM t WHERE id > 9;
----
0 | NULL

SELECT 'yes' FROM t HAVING MAX(v) = 20;
----
yes

-- In HAVING such a name means the column if that makes sense, and otherwise the alias.
SELECT g, SUM(v) AS v FROM t GROUP BY g HAVING v > 25;
----
a | 30

SELECT g, SUM(v) AS v FROM t GROUP BY g HAVING MAX(v) = 20 AND v < 25;
----
b | 20

SELECT v + 1 AS v FROM t GROUP BY v + 1 HAVING v + 1 = 11;
----
11

SELECT v + 1 AS v FROM t GROUP BY v + 1 HAVING v = 11;
----
11

SELECT COUNT_IF(r >= 0.5) FROM (SELECT n, RAND() AS r FROM (SELECT EXPLODE(SEQUENCE(1, 500)) AS n) x GROUP BY n HAVING r < 0.5) y;
----
0

SELECT COUNT(DISTINCT g, v), COUNT(DISTINCT *), SUM(v) FILTER (WHERE g = 'a'), WM_CONCAT(',', id) WITHIN GROUP (ORDER BY id DESC) FROM t;
----
3 | 3 | 30 | 4,3,2,1

SELECT g, v, GROUPING__ID, GROUPING(v), COUNT(*) FROM t WHERE id < 3 GROUP BY g, ROLLUP (v);
----
a | 10 | 0 | 0 | 1
a | 20 | 0 | 0 | 1
a | NULL | 1 | 1 | 2

SELECT g, v, GROUPING_ID(v, g), COUNT(*) FROM t WHERE id = 1 GROUP BY g, v WITH CUBE;
----
NULL | 10 | 1 | 1
NULL | NULL | 3 | 1
a | 10 | 0 | 1
a | NULL | 2 | 1

SELECT g, v, id, COUNT(*) FROM t WHERE id = 1 GROUP BY ROLLUP ((g, v), id);
----
NULL | NULL | NULL | 1
a | 10 | 1 | 1
a | 10 | NULL | 1

SELECT g, v, GROUPING__ID FROM t WHERE id = 1 GROUP BY g, v GROUPING SETS ((g), (g));
----
a | NULL | 1
a | NULL | 1

-- An aggregate reads the rows, not the key that is rolled up.
SELECT v, SUM(v) FROM t WHERE id < 4 GROUP BY ROLLUP (v);
----
10 | 10
20 | 40
NULL | 50

SELECT 'k' AS label, COUNT(*) FROM t GROUP BY ROLLUP (label);
----
NULL | 4
k | 4

SELECT g, COUNT(*) FROM t WHERE id > 9 GROUP BY ROLLUP (g);
----
NULL | 0

SELECT g, COUNT(*) FROM t GROUP BY ROLLUP (g) HAVING g IS NULL;
----
NULL | 1
NULL | 4

SELECT g, GROUPING(g) FROM t GROUP BY g;
----
NULL | 0
a | 0
b | 0

SELECT g, id + v FROM t GROUP BY g, id;
----
error: ODPS-0130071:[1,16] Semantic analysis exception - column v is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT * FROM t GROUP BY id;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column g is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT g FROM t GROUP BY g ORDER BY v;
----
error: ODPS-0130071:[1,37] Semantic analysis exception - column v is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT g FROM t GROUP BY g HAVING v > 1;
----
error: ODPS-0130071:[1,35] Semantic analysis exception - column v is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT id FROM t WHERE SUM(v) > 1;
----
error: ODPS-0130071:[1,24] Semantic analysis exception - the aggregate SUM is not allowed in WHERE; filter groups with HAVING, and window results with QUALIFY

SELECT SUM(MAX(v)) FROM t;
----
error: ODPS-0130071:[1,12] Semantic analysis exception - the aggregate MAX is not allowed in another aggregate

SELECT SUM(v) AS total FROM t HAVING MAX(total) > 1;
----
error: ODPS-0130071:[1,38] Semantic analysis exception - MAX reads the alias of an aggregate or a window function, which is not allowed in another aggregate

SELECT SUM(v) FROM t GROUP BY 1;
----
error: ODPS-0130071:[1,31] Semantic analysis exception - cannot group by an aggregate or a window function

SELECT g FROM t GROUP BY 2;
----
error: ODPS-0130071:[1,26] Semantic analysis exception - position 2 is not in the select list, which has 1 column

SET odps.sql.groupby.position.alias=false;
SELECT g FROM t GROUP BY 1;
----
error: ODPS-0130071:[2,8] Semantic analysis exception - column g is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT GROUPING(v) FROM t GROUP BY ROLLUP (g);
----
error: ODPS-0130071:[1,8] Semantic analysis exception - the arguments of GROUPING must be keys of the GROUP BY

SELECT GROUPING__ID FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - GROUPING needs a GROUP BY

SELECT 1 FROM t GROUP BY CUBE (v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7, v + 8, v + 9, v + 10, v + 11, v + 12, v + 13);
----
error: ODPS-0130071:[1,26] Semantic analysis exception - GROUP BY may have at most 4096 grouping sets
