CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

-- An unnamed expression is named by its position, after any * is written out.
-- @columns
SELECT t.id, v + 1, g AS Label, *, NAMED_STRUCT('f', 1).f, 7 FROM t WHERE id = 1;
----
id BIGINT | _c1 BIGINT | label STRING | id BIGINT | g STRING | v BIGINT | f INT | _c7 INT
1 | 11 | a | 1 | a | 10 | 1 | 7

-- @columns
SELECT 1, 2147483648, 9223372036854775808, 1Y, 1S, 1.5, 1.50BD, -0.05BD, 15e-1BD, 1e2BD;
----
_c0 INT | _c1 BIGINT | _c2 DOUBLE | _c3 TINYINT | _c4 SMALLINT | _c5 DOUBLE | _c6 DECIMAL(3,2) | _c7 DECIMAL(2,2) | _c8 DECIMAL(2,1) | _c9 DECIMAL(3,0)
1 | 2147483648 | 9223372036850000000.0 | 1 | 1 | 1.5 | 1.5 | -0.05 | 1.5 | 100

-- @columns
SET odps.sql.type.system.odps2=false;
SELECT 1, CAST('2' AS INT);
----
_c0 BIGINT | _c1 BIGINT
1 | 2

SELECT 300Y;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - 300 is not a valid TINYINT

SELECT default.t.id FROM default.t WHERE t.v = 10;
----
1

-- @columns
SELECT * EXCEPT (g) REPLACE (v * 2 AS v) FROM t WHERE id = 1;
----
id BIGINT | v BIGINT
1 | 20

SELECT * EXCEPT (vv) FROM t;
----
error: ODPS-0130071:[1,18] Semantic analysis exception - column vv cannot be resolved; did you mean v?

SELECT * EXCEPT (id, g, v) FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - EXCEPT leaves no columns

-- @columns
SELECT `(g|v)?+.+`, t.`[gv]` FROM t WHERE id = 1;
----
id BIGINT | g STRING | v BIGINT
1 | a | 10

-- The possessive group leaves out only whole names.
-- @columns
SELECT `(ds)?+.+` FROM (SELECT 1 AS ds, 2 AS ds2, 3 AS d) x;
----
ds2 INT | d INT
2 | 3

SELECT `z.*` FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - no column matches `z.*`

-- @columns
SELECT s.*, x.s.b.c FROM (SELECT NAMED_STRUCT('a', 1, 'b', NAMED_STRUCT('c', 'deep')) AS s) x;
----
a INT | b STRUCT<c:STRING> | c STRING
1 | {"c":"deep"} | deep

SELECT STRUCT(*) FROM t WHERE id = 1;
----
{"col1":1,"col2":"a","col3":10}

SELECT *;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - * needs a FROM clause

SELECT idd FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column idd cannot be resolved; did you mean id?

SELECT t.idd FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column t.idd cannot be resolved; did you mean id?

SELECT orders.id FROM t AS order_;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column orders.id cannot be resolved; did you mean order_?

SELECT t.id FROM t AS u;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column t.id cannot be resolved; no table here is called t

SELECT u.* FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - u.* cannot be resolved; no table here is called u

SELECT g.x FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column g.x cannot be resolved; g is neither a table nor a STRUCT

SELECT v + 1 AS w FROM t WHERE w > 1;
----
error: ODPS-0130071:[1,32] Semantic analysis exception - column w cannot be resolved; WHERE cannot see the aliases of its own SELECT: repeat the expression, or use a subquery

SELECT a FROM (SELECT 1 AS a, 2 AS a) x;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column a is ambiguous; give the columns different names

SELECT * FROM (SELECT 1 AS a, 2 AS a) x;
----
1 | 2

SELECT * FROM tt;
----
error: ODPS-0130131:[1,15] Table not found - table default.tt cannot be resolved; did you mean t?

WITH totals AS (SELECT 1) SELECT * FROM total;
----
error: ODPS-0130131:[1,41] Table not found - table default.total cannot be resolved; did you mean totals?

SELECT * FROM default.sales.t;
----
error: ODPS-0130071:[1,15] Semantic analysis exception - schemas are not supported, so default.sales.t cannot be resolved

SELECT LENGHT(g) FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - function lenght cannot be resolved; did you mean length?

SELECT LENGTH(DISTINCT g) FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - LENGTH is not an aggregate, so it takes no DISTINCT, IGNORE NULLS, WITHIN GROUP, FILTER or OVER

SELECT id FROM t WHERE v;
----
error: ODPS-0130121:[1,24] Invalid argument type - a condition must be BOOLEAN, not BIGINT

SELECT id FROM t WHERE id = 1 AND g;
----
error: ODPS-0130121:[1,35] Invalid argument type - a condition must be BOOLEAN, not STRING

SELECT * FROM VALUES (1, NULL), (2.5, 'x') x(a, b);
----
1.0 | NULL
2.5 | x

SELECT * FROM VALUES (1, 2), (3) x(a, b);
----
error: ODPS-0130071:[1,31] Semantic analysis exception - this row has 1 value, and the first has 2

SELECT * FROM VALUES (1, 2) x(a);
----
error: ODPS-0130071:[1,31] Semantic analysis exception - x has 2 columns, and is given 1 name

SELECT * FROM VALUES (1, 2) x(a, a);
----
error: ODPS-0130071:[1,34] Semantic analysis exception - column a is named twice

SELECT CURRENT_DATE, GETDATE();
----
2025-01-08 | 2025-01-08 02:00:00
