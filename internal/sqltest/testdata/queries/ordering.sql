CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

SELECT g, v FROM t ORDER BY g DESC, 2 DESC;
----
b | 20
a | 20
a | 10
NULL | NULL

SELECT id FROM t ORDER BY v DESC NULLS FIRST, id;
----
4
2
3
1

-- An alias wins over an input column, which its table's name still reaches.
SELECT -id AS id FROM t ORDER BY id;
----
-4
-3
-2
-1

SELECT -id AS id FROM t ORDER BY t.id;
----
-1
-2
-3
-4

SELECT id AS n FROM t ORDER BY n % 2, v DESC LIMIT 1, 2;
----
4
3

SELECT g, MIN(v) AS v FROM t GROUP BY g ORDER BY SUM(v) DESC;
----
a | 10
b | 20
NULL | NULL

SELECT id FROM t ORDER BY ROW_NUMBER() OVER (ORDER BY id DESC);
----
4
3
2
1

SELECT DISTINCT v + 1 FROM t ORDER BY v + 1 DESC;
----
21
11
NULL

SELECT DISTINCT t.v AS w FROM t ORDER BY -v;
----
NULL
20
10

SELECT DISTINCT COUNT(*) FROM t GROUP BY g ORDER BY COUNT(*);
----
1
2

SELECT DISTINCT v FROM t ORDER BY id;
----
error: ODPS-0130071:[1,35] Semantic analysis exception - with SELECT DISTINCT, ORDER BY can only use what is selected, and id is not

SELECT id AS a, v AS a FROM t ORDER BY a;
----
error: ODPS-0130071:[1,40] Semantic analysis exception - column a is ambiguous; give the columns different names

SELECT id FROM t ORDER BY 0;
----
error: ODPS-0130071:[1,27] Semantic analysis exception - position 0 is not in the select list, which has 1 column

SELECT id FROM t DISTRIBUTE BY RAND() SORT BY id DESC LIMIT 1;
----
4

SELECT id FROM t DISTRIBUTE BY gg;
----
error: ODPS-0130071:[1,32] Semantic analysis exception - column gg cannot be resolved; did you mean g?

SELECT COUNT(*) FROM (SELECT * FROM t LIMIT 0) x;
----
0

SELECT * FROM (SELECT id FROM t ORDER BY id DESC LIMIT 2) x WHERE id < 4;
----
3

SELECT COUNT(*) FROM t TABLESAMPLE (3 ROWS);
----
3

SELECT (SELECT COUNT(*) FROM t TABLESAMPLE (100 PERCENT)), (SELECT COUNT(*) FROM t TABLESAMPLE (0 PERCENT));
----
4 | 0

SELECT id FROM t TABLESAMPLE (BUCKET 1 OUT OF 2 ON id);
----
2
4

SELECT id FROM t TABLESAMPLE (BUCKET 3 OUT OF 2 ON id);
----
error: ODPS-0130071:[1,16] Semantic analysis exception - the bucket must be from 1 to 2, not 3

SET odps.sql.validate.orderby.limit=true;
SELECT id FROM t ORDER BY id;
----
error: ODPS-0130071:[2,27] Semantic analysis exception - ORDER BY must be used with a LIMIT clause; add one, or set odps.sql.validate.orderby.limit=false
