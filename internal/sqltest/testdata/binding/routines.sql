CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (2, 'b'), (3, 'b') v(k, s);
CREATE SQL FUNCTION twice(@x BIGINT) AS @x + @x;
CREATE SQL FUNCTION gap(@x DOUBLE) AS BEGIN @y := @x; @r := @y - @x; END;
CREATE SQL FUNCTION shifted(@d DATETIME, @unit STRING) AS DATEADD(@d, 1, @unit);
CREATE SQL FUNCTION applied(@x BIGINT, @g FUNCTION (BIGINT) RETURNS BIGINT) AS @g(@g(@x));

SELECT twice(k), twice(SUM(k)), default:twice('4') FROM t GROUP BY twice(k);
----
2 | 2 | 8
4 | 4 | 8
6 | 6 | 8

-- An argument is computed once, and a constant stays one.
SELECT DISTINCT gap(RAND()), shifted(DATETIME '2024-01-31 00:00:00', 'mm') FROM t;
----
0.0 | 2024-02-29 00:00:00

SELECT applied(k, twice), applied(-k, abs), applied(0, FUNCTION (@v) AS applied(@v + k, twice)) FROM t;
----
12 | 3 | 60
4 | 1 | 20
8 | 2 | 40

SELECT twice(1, 2);
----
error: ODPS-0130071:[1,8] Semantic analysis exception - function default.twice takes 1 argument, not 2

SELECT twice(DISTINCT k) FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - TWICE is not an aggregate, so it takes no DISTINCT, IGNORE NULLS, WITHIN GROUP, FILTER or OVER

SELECT shifted(GETDATE(), 'fortnight');
----
error: ODPS-0130071:[1,8] Semantic analysis exception - in function default.shifted: DATEADD has no unit 'fortnight'; the units are yyyy, q, mm, week, dd, hh, mi, ss, ff3 and ff6

CREATE SQL FUNCTION twice(@x BIGINT) AS 0;
----
error: ODPS-0130071:[1,21] Semantic analysis exception - function default.twice already exists; use CREATE OR REPLACE

CREATE SQL FUNCTION abs(@x BIGINT) AS 0;
----
error: ODPS-0130071:[1,21] Semantic analysis exception - abs is the name of a built-in function

CREATE SQL FUNCTION bad(@value BIGINT) AS @valeu;
----
error: ODPS-0130071:[1,43] Semantic analysis exception - variable @valeu cannot be resolved; did you mean @value?

FUNCTION brief(@x BIGINT) AS 1; CREATE SQL FUNCTION bad(@x BIGINT) AS brief(@x);
----
error: ODPS-0130071:[1,71] Semantic analysis exception - function brief cannot be resolved

CREATE OR REPLACE SQL FUNCTION gap(@x BIGINT) AS gap(@x); SELECT gap(1);
----
error: ODPS-0130071:[1,66] Semantic analysis exception - in function default.gap: it refers to itself: function default.gap -> function default.gap

SELECT twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(twice(k)))))))))))))))))))))) FROM t;
----
error: ODPS-0130071:[1,32] Semantic analysis exception - in function default.twice: the statement is too large once its views and repeated expressions are written out; store a step in a table, or read it through a CTE

-- A temporary function hides a stored one from the script, but not from a view.
CREATE VIEW doubled AS SELECT twice(k) AS k FROM t;
FUNCTION twice(@x BIGINT) AS -@x;
INSERT INTO t SELECT twice(MAX(k)), 'c' FROM doubled;
SELECT k FROM t WHERE s = 'c';
----
-6

CREATE VIEW above(@rows TABLE (n BIGINT), @least BIGINT) AS BEGIN
  @kept := SELECT n FROM @rows WHERE n >= @least;
  @above := SELECT COUNT(*) AS c, SUM(n) AS total FROM @kept;
END;
WITH c AS (SELECT 10 UNION ALL SELECT 20)
SELECT * FROM above(t, 2) UNION ALL SELECT * FROM above(c, 0) UNION ALL SELECT above.* FROM above((SELECT 5), 9);
----
0 | NULL
2 | 30
2 | 5

SHOW CREATE TABLE above;
----
CREATE VIEW `default`.`above` (@rows TABLE (n BIGINT), @least BIGINT) AS
BEGIN
  @kept := SELECT n FROM @rows WHERE n >= @least;
  @above := SELECT COUNT(*) AS c, SUM(n) AS total FROM @kept;
END;

SELECT * FROM above;
----
error: ODPS-0130071:[1,15] Semantic analysis exception - view default.above takes arguments: (@rows TABLE (n BIGINT), @least BIGINT)

SELECT * FROM above(1, 2);
----
error: ODPS-0130071:[1,21] Semantic analysis exception - @rows needs a table or a query

SELECT * FROM t(1);
----
error: ODPS-0130071:[1,15] Semantic analysis exception - table default.t takes no arguments

CREATE OR REPLACE VIEW doubled AS SELECT * FROM doubled;
----
error: ODPS-0130071:[1,49] Semantic analysis exception - it refers to itself: view default.doubled -> view default.doubled

DROP FUNCTION twice; SELECT * FROM doubled;
----
error: ODPS-0130071:[1,36] Semantic analysis exception - in view default.doubled: function twice cannot be resolved; did you mean slice?
