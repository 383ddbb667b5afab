CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (2, 'b'), (3, 'c') v(k, s);
CREATE TABLE u LIKE t;

@n BIGINT;
@most := SELECT MAX(k) FROM t;
IF (@most > 2) BEGIN @n := '2'; END ELSE @n := 0;
@big := SELECT * FROM t WHERE k >= @n;
@pairs := SELECT big.s, other.k FROM @big JOIN @big other ON big.k < other.k;
INSERT INTO u SELECT k + @most, s FROM @pairs;
SELECT * FROM u;
----
6 | b

-- A table variable is computed once in a statement.
@random := SELECT RAND() AS r FROM t;
INSERT OVERWRITE TABLE u SELECT COUNT(*), 'same' FROM @random a JOIN @random b ON a.r = b.r;
SELECT * FROM u;
----
3 | same

@a := 1; @a := 2;
----
error: ODPS-0130071:[1,10] Semantic analysis exception - variable @a can be assigned only once

@count := 1; SELECT @cuont;
----
error: ODPS-0130071:[1,21] Semantic analysis exception - variable @cuont cannot be resolved; did you mean @count?

@a BIGINT; SELECT @a;
----
error: ODPS-0130071:[1,19] Semantic analysis exception - variable @a has not been given a value

@a := RAND();
----
error: ODPS-0130071:[1,7] Semantic analysis exception - a variable cannot hold a value that changes each time it is computed

@a := 1; SELECT * FROM @a;
----
error: ODPS-0130071:[1,24] Semantic analysis exception - @a is not a table

@a := 1; CREATE VIEW v AS SELECT @a AS a;
----
error: ODPS-0130071:[1,34] Semantic analysis exception - variable @a cannot be resolved

@old := SELECT * FROM u; TRUNCATE TABLE u; INSERT INTO t SELECT * FROM @old;
----
error: ODPS-0130071:[1,23] Semantic analysis exception - default.u has changed since the variable that reads it was assigned; set odps.sql.submit.mode=script, and put DDL first, to read everything as it was

-- Script mode reads everything as it was.
SET odps.sql.submit.mode=script;
@old := SELECT * FROM t;
INSERT OVERWRITE TABLE t SELECT * FROM @old WHERE k = 1;
INSERT OVERWRITE TABLE u SELECT * FROM @old WHERE k > 1;

SELECT 't', k FROM t UNION ALL SELECT 'u', k FROM u;
----
t | 1
u | 2
u | 3

SET odps.sql.submit.mode=script;
INSERT INTO t VALUES (8, 'x');
INSERT INTO u SELECT * FROM t;
----
error: ODPS-0130071:[3,29] Semantic analysis exception - in script mode default.t cannot be read after it is written; keep the rows in a variable

SET odps.sql.submit.mode=script;
INSERT INTO t VALUES (8, 'x');
CREATE TABLE late (a BIGINT);
INSERT INTO late VALUES (1);
----
error: ODPS-0130071:[4,13] Semantic analysis exception - in script mode default.late cannot be used here, as its DDL commits only with the script's writes; put DDL first

SELECT k FROM t;
----
1

-- Each statement computes a variable again, so the values of tied rows choose among them.
CREATE TABLE tied AS SELECT * FROM VALUES (1, 'c'), (1, 'a'), (1, 'd'), (1, 'b') v(k, s);
@numbered := SELECT s, ROW_NUMBER() OVER (ORDER BY k) AS n, SUM(k) OVER (ORDER BY k) AS total, RANK() OVER (ORDER BY k) AS r FROM tied;
@first := SELECT * FROM @numbered WHERE n < 3;
@top := SELECT s FROM tied ORDER BY k LIMIT 1;
@any STRING;
@any := (SELECT s FROM tied LIMIT 1);
CREATE TABLE chosen AS SELECT *, @top, @any FROM @first WHERE n = 1;
INSERT INTO chosen SELECT *, @top, @any FROM @first WHERE n = 2;

SELECT * FROM chosen;
----
a | 1 | 1 | 1 | a | a
b | 2 | 2 | 1 | a | a
