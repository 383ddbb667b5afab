CREATE TABLE l (k BIGINT, x STRING);
CREATE TABLE r (k BIGINT, y STRING);
INSERT INTO l VALUES (1, 'a'), (2, 'b'), (NULL, 'n');
INSERT INTO r VALUES (2, 'p'), (2, 'q'), (3, 'r'), (NULL, 'z');

SELECT x, y FROM l RIGHT JOIN r ON l.k = r.k;
----
NULL | r
NULL | z
b | p
b | q

SELECT x, y FROM l, r WHERE l.k = r.k;
----
b | p
b | q

SELECT x, y FROM l LEFT JOIN r ON l.k < r.k AND y <> 'q';
----
a | p
a | r
b | r
n | NULL

SELECT x, y FROM l FULL JOIN r ON l.k = r.k AND x <> 'b' WHERE x IS NULL OR x = 'b';
----
NULL | p
NULL | q
NULL | r
NULL | z
b | NULL

-- A constant on the left narrows the right, and loses no unmatched row.
SELECT x, y FROM l LEFT JOIN r ON l.k = r.k WHERE l.k = 1;
----
a | NULL

SELECT x, y FROM l LEFT JOIN r ON l.k = r.k WHERE l.k = 2 AND y NOT IN (SELECT MIN(y) FROM r);
----
b | q

-- The shared column comes first, and holds whichever side has it.
-- @columns
SELECT * FROM l FULL JOIN r USING (k);
----
k BIGINT | x STRING | y STRING
1 | a | NULL
2 | b | p
2 | b | q
3 | NULL | r
NULL | NULL | z
NULL | n | NULL

SELECT k, l.k, r.* FROM l RIGHT JOIN r USING (k) WHERE y = 'r';
----
3 | NULL | 3 | r

SELECT k, COUNT(*) FROM l FULL JOIN r USING (k) FULL JOIN (SELECT 3 AS k, 'w' AS w) m USING (k) GROUP BY k;
----
1 | 1
2 | 2
3 | 1
NULL | 2

SELECT * FROM l NATURAL JOIN r;
----
2 | b | p
2 | b | q

SELECT COUNT(*) FROM l NATURAL JOIN (SELECT y FROM r) u;
----
12

SELECT * FROM l LEFT ANTI JOIN r USING (k);
----
1 | a
NULL | n

SELECT a.x, r.y FROM l a LEFT JOIN (l b JOIN r ON b.k = r.k AND y = 'p') ON a.k = b.k;
----
a | NULL
b | p
n | NULL

-- Text and numbers join as numbers.
SELECT x, s FROM l JOIN VALUES ('02'), ('2.0'), ('two') u(s) ON k = s;
----
b | 02
b | 2.0

SELECT x, y FROM l JOIN r ON l.k = r.k AND y IN (SELECT MIN(y) FROM r);
----
b | p

SELECT x, y FROM l LEFT JOIN r ON l.k = r.k AND y = (SELECT MIN(y) FROM r);
----
a | NULL
b | p
n | NULL

SELECT y FROM l LEFT SEMI JOIN r ON l.k = r.k;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column y cannot be resolved

SELECT k FROM l JOIN r ON l.k = r.k;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - column k is ambiguous; write l.k or r.k

SELECT * FROM l JOIN r USING (x);
----
error: ODPS-0130071:[1,31] Semantic analysis exception - column x cannot be resolved

SELECT * FROM l JOIN r ON COUNT(*) > 1;
----
error: ODPS-0130071:[1,27] Semantic analysis exception - the aggregate COUNT is not allowed in a join's condition

SELECT * FROM l JOIN (SELECT * FROM r WHERE r.k = l.k) u ON TRUE;
----
error: ODPS-0130071:[1,51] Semantic analysis exception - column l.k cannot be resolved; no table here is called l

SET odps.sql.allow.cartesian=false;
SELECT COUNT(*) FROM l JOIN r ON l.k < r.k;
----
error: ODPS-0130071:[2,29] Semantic analysis exception - cartesian product is not allowed without mapjoin; add an equality or a MAPJOIN hint, or set odps.sql.allow.cartesian=true

SET odps.sql.allow.cartesian=false;
SELECT COUNT(*) FROM l, r WHERE l.k + 1 = r.k;
----
3

SET odps.sql.allow.cartesian=false;
SELECT /*+ MAPJOIN(r) */ COUNT(*) FROM l CROSS JOIN r;
----
12
