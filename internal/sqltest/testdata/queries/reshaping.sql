CREATE TABLE sales (shop STRING, quarter STRING, units BIGINT);
INSERT INTO sales VALUES ('n', 'q1', 1), ('n', 'q1', 2), ('n', 'q2', 5), ('s', 'q2', 7);

SELECT a, b FROM (SELECT ARRAY(ARRAY(1, 2), ARRAY(3)) AS rows_) x LATERAL VIEW POSEXPLODE(rows_) p AS a, r LATERAL VIEW EXPLODE(p.r) q AS b;
----
0 | 1
0 | 2
1 | 3

-- @columns
SELECT * FROM (SELECT 1 AS id) x LATERAL VIEW OUTER EXPLODE(ARRAY_REMOVE(ARRAY(1), 1)) e;
----
id INT | col INT
1 | NULL

SELECT n, COUNT(*) FROM (SELECT 'q1,q2' AS list) x LATERAL VIEW EXPLODE(SPLIT(list, ',')) e AS n JOIN sales ON quarter = e.n GROUP BY n;
----
q1 | 2
q2 | 2

SELECT EXPLODE(COLLECT_SET(quarter)) AS q FROM sales GROUP BY shop ORDER BY q DESC;
----
q2
q2
q1

SELECT DISTINCT EXPLODE(ARRAY(shop, quarter)) FROM sales;
----
n
q1
q2
s

SELECT * FROM EXPLODE(ARRAY(1, 2)) e(n);
----
1
2

SELECT shop, EXPLODE(ARRAY(1)) FROM sales;
----
error: ODPS-0130071:[1,14] Semantic analysis exception - the table function EXPLODE must be alone in its select list; use a LATERAL VIEW

SELECT EXPLODE(ARRAY(1)) + 1;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - the table function EXPLODE cannot stand in an expression; put it in a LATERAL VIEW, or alone in a select list

SELECT EXPLODE(MAP(1, 2)) AS k;
----
error: ODPS-0130071:[1,30] Semantic analysis exception - EXPLODE has 2 columns, and is given 1 name

SELECT * FROM sales LATERAL VIEW LENGTH(shop) e AS n;
----
error: ODPS-0130071:[1,34] Semantic analysis exception - LENGTH is a scalar function, and a table function is needed here

-- @columns
SELECT * FROM sales PIVOT (SUM(units) AS total, COUNT(*) AS n FOR quarter IN ('q1', 'q2' AS second));
----
shop STRING | q1_total BIGINT | q1_n BIGINT | second_total BIGINT | second_n BIGINT
n | 3 | 2 | 5 | 1
s | NULL | 0 | 7 | 1

-- @columns
SELECT p.* FROM sales PIVOT (SUM(units) / COUNT(*) FOR (shop, quarter) IN (('n', 'q1'), ('s', 'q1') AS none)) p;
----
n_q1 DOUBLE | none DOUBLE
1.5 | NULL

SELECT * FROM sales PIVOT (units FOR quarter IN ('q1'));
----
error: ODPS-0130071:[1,28] Semantic analysis exception - PIVOT needs an aggregate here

SELECT * FROM sales PIVOT (SUM(units) FOR quater IN ('q1'));
----
error: ODPS-0130071:[1,43] Semantic analysis exception - column quater cannot be resolved; did you mean quarter?

CREATE TABLE wide AS SELECT 'n' AS shop, 1 AS q1, CAST(NULL AS DOUBLE) AS q2, 3 AS r1, 4 AS r2;

-- @columns
SELECT * FROM wide UNPIVOT (units FOR quarter IN (q1, q2));
----
shop STRING | r1 INT | r2 INT | quarter STRING | units DOUBLE
n | 3 | 4 | q1 | 1.0

SELECT quarter, units FROM wide UNPIVOT INCLUDE NULLS (units FOR quarter IN (q1 AS 'first', q2));
----
first | 1.0
q2 | NULL

SELECT * FROM wide UNPIVOT ((q, r) FOR pair IN ((q1, r1), (q2, r2) AS 'two'));
----
n | q1_r1 | 1.0 | 3
n | two | NULL | 4

SELECT * FROM wide UNPIVOT ((q, r) FOR pair IN (q1));
----
error: ODPS-0130071:[1,49] Semantic analysis exception - UNPIVOT needs 2 columns here, not 1
