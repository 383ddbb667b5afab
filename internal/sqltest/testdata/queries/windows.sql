CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

SELECT g, SUM(v), SUM(SUM(v)) OVER (), RANK() OVER (ORDER BY SUM(v) DESC) FROM t GROUP BY g;
----
NULL | NULL | 50 | 3
a | 30 | 50 | 1
b | 20 | 50 | 2

SELECT id, SUM(id) OVER (ORDER BY v RANGE BETWEEN 10 PRECEDING AND CURRENT ROW), SUM(id) OVER (ORDER BY v RANGE 9.5 PRECEDING) FROM t;
----
1 | 1 | 1
2 | 6 | 5
3 | 6 | 5
4 | 4 | 4

SELECT id, SUM(id) OVER (ORDER BY v GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING EXCLUDE CURRENT ROW) FROM t;
----
1 | 5
2 | 3
3 | 2
4 | 1

SELECT d, COUNT(*) OVER (ORDER BY d RANGE INTERVAL '1' DAY PRECEDING) FROM VALUES (DATE '2024-01-01'), (DATE '2024-01-02'), (DATE '2024-01-04') x(d);
----
2024-01-01 | 1
2024-01-02 | 2
2024-01-04 | 1

SELECT id, LAST_VALUE(v, TRUE) OVER w, LAST_VALUE(v) IGNORE NULLS OVER w, LAST_VALUE(v) OVER w FROM t WINDOW w AS (ORDER BY id);
----
1 | 10 | 10 | 10
2 | 20 | 20 | 20
3 | 20 | 20 | 20
4 | 20 | 20 | NULL

SELECT id, SUM(v) OVER sorted, SUM(v) OVER byg FROM t WINDOW byg AS (PARTITION BY g), sorted AS (byg ORDER BY id);
----
1 | 10 | 30
2 | 30 | 30
3 | 20 | 20
4 | NULL | NULL

SELECT id, ROW_NUMBER() OVER (PARTITION BY g ORDER BY id DESC) AS rn FROM t QUALIFY rn = 1;
----
2 | 1
3 | 1
4 | 1

SELECT g, SUM(v) AS v FROM t GROUP BY g QUALIFY RANK() OVER (ORDER BY v DESC) = 1;
----
a | 30

SELECT id % 2 AS odd, id FROM t QUALIFY id = MAX(id) OVER (PARTITION BY odd);
----
0 | 4
1 | 3

SELECT DISTINCT g, COUNT(*) OVER (PARTITION BY g) FROM t;
----
NULL | 1
a | 2
b | 1

-- A key may be random, able to fail, or a subquery.
SELECT COUNT(*) FROM (SELECT id FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY FLOOR(RAND()) ORDER BY RAND()) <= 2) x;
----
2

SET odps.function.strictmode=true;
SELECT id, COUNT(*) OVER (PARTITION BY v / id) FROM t;
----
1 | 2
2 | 2
3 | 1
4 | 1

SELECT id, COUNT(*) OVER (ORDER BY (SELECT MAX(u.id) FROM t u WHERE u.g = t.g) RANGE 1 PRECEDING) FROM t;
----
1 | 2
2 | 2
3 | 3
4 | 1

SELECT RANK() FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - the window function RANK needs an OVER clause

SELECT RANK() OVER byq FROM t WINDOW byg AS (PARTITION BY g);
----
error: ODPS-0130071:[1,20] Semantic analysis exception - window byq cannot be resolved; did you mean byg?

SELECT id FROM t WHERE RANK() OVER (ORDER BY id) = 1;
----
error: ODPS-0130071:[1,24] Semantic analysis exception - the window function RANK is not allowed in WHERE; filter groups with HAVING, and window results with QUALIFY

SELECT SUM(RANK() OVER (ORDER BY id)) FROM t;
----
error: ODPS-0130071:[1,12] Semantic analysis exception - the window function RANK is not allowed in another aggregate

SELECT SUM(RANK() OVER (ORDER BY id)) OVER () FROM t;
----
error: ODPS-0130071:[1,12] Semantic analysis exception - the window function RANK is not allowed in another window function

SELECT RANK() OVER (ORDER BY id) AS r FROM t QUALIFY MAX(r) OVER () = 1;
----
error: ODPS-0130071:[1,54] Semantic analysis exception - MAX reads the alias of a window function, which is not allowed in another

SELECT g, RANK() OVER (ORDER BY g) AS r FROM t GROUP BY g HAVING r = 1;
----
error: ODPS-0130071:[1,66] Semantic analysis exception - HAVING cannot read the result of a window function; use QUALIFY

SELECT g, RANK() OVER (ORDER BY v) FROM t GROUP BY g;
----
error: ODPS-0130071:[1,33] Semantic analysis exception - column v is neither grouped nor aggregated; add it to GROUP BY, or take ANY_VALUE of it

SELECT LAG(v) IGNORE NULLS OVER (ORDER BY id) FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - IGNORE NULLS is not supported in this call of LAG

SELECT SUM(v) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM t;
----
error: ODPS-0130071:[1,33] Semantic analysis exception - a frame cannot start after it ends

SELECT SUM(v) OVER (ORDER BY id ROWS 1.5 PRECEDING) FROM t;
----
error: ODPS-0130071:[1,38] Semantic analysis exception - a ROWS offset must be an integer, not DOUBLE

SELECT SUM(v) OVER (ORDER BY id ROWS -1 PRECEDING) FROM t;
----
error: ODPS-0130071:[1,38] Semantic analysis exception - a frame's offset cannot be negative or NULL

SELECT SUM(v) OVER (ORDER BY g RANGE 1 PRECEDING) FROM t;
----
error: ODPS-0130071:[1,38] Semantic analysis exception - a RANGE over STRING cannot have an offset of type INT; a number takes a number, and a date an INTERVAL

SELECT SUM(v) OVER (ORDER BY id, v RANGE 1 PRECEDING) FROM t;
----
error: ODPS-0130071:[1,42] Semantic analysis exception - a RANGE offset needs an ORDER BY of exactly one key

SELECT id FROM t QUALIFY id = 1;
----
error: ODPS-0130071:[1,26] Semantic analysis exception - QUALIFY needs a window function in its query; use WHERE or HAVING
