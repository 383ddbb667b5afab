CREATE TABLE t (id BIGINT, g STRING, v BIGINT);
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 20), (4, NULL, NULL);

CREATE VIEW totals (name, total) AS SELECT g, SUM(v) FROM t GROUP BY g;

CREATE VIEW whole AS SELECT * FROM t;

SELECT a.name, b.name FROM totals a JOIN totals b ON a.total < b.total;
----
b | a

-- A view sees none of its reader's CTEs.
WITH t AS (SELECT 0 AS id) SELECT COUNT(*) FROM whole;
----
4

ALTER TABLE t ADD COLUMNS (extra STRING);

-- @columns
SELECT * FROM whole WHERE id = 1;
----
id BIGINT | g STRING | v BIGINT
1 | a | 10

-- Another column does not take the place of one that is gone.
CREATE VIEW renamed (a, b, c, d) AS SELECT * FROM t;
ALTER TABLE t DROP COLUMNS extra;
ALTER TABLE t ADD COLUMNS (other STRING);

SELECT d FROM renamed;
----
error: ODPS-0130071:[1,15] Semantic analysis exception - in view default.renamed: column extra cannot be resolved

CREATE VIEW above AS SELECT id FROM whole;

DROP TABLE t;

SELECT 1 FROM above;
----
error: ODPS-0130131:[1,15] Table not found - in view default.whole: table default.t cannot be resolved

CREATE VIEW a AS SELECT 1 AS n;

CREATE VIEW b AS SELECT n FROM a;

CREATE VIEW c AS SELECT n FROM b;

DROP VIEW a;

ALTER VIEW c RENAME TO a;

SELECT * FROM a;
----
error: ODPS-0130071:[1,15] Semantic analysis exception - in view default.b: it refers to itself: view default.a -> view default.b -> view default.a
