CREATE TABLE t AS SELECT EXPLODE(SEQUENCE(1, 1000)) AS k;
CREATE TABLE a (k BIGINT) PARTITIONED BY (ds STRING) TBLPROPERTIES ('transactional'='true');
CREATE TABLE b (k BIGINT);

-- Each row goes to exactly one side of a random split.
FROM (SELECT k, RAND() AS r, DATETIME '2024-01-01 00:00:00' AS d FROM t) s JOIN t USING (k)
INSERT OVERWRITE TABLE a PARTITION (ds) SELECT k, TO_CHAR(d, 'yyyymmddhh') WHERE s.r < 0.5
INSERT OVERWRITE TABLE b SELECT e LATERAL VIEW EXPLODE(ARRAY(k)) v AS e WHERE r >= 0.5;
SELECT COUNT(*), COUNT(DISTINCT k), MAX(ds) FROM (SELECT k, ds FROM a UNION ALL SELECT k, '' FROM b) u;
----
1000 | 1000 | 2024010100

-- No row is lost, though the source picks its partitions at random.
MERGE INTO a USING (SELECT -k AS k, UUID() AS ds FROM t WHERE k <= 3) s ON a.k = s.k
WHEN NOT MATCHED THEN INSERT *;
SELECT k FROM a WHERE k < 0;
----
-1
-2
-3

MERGE INTO a USING (SELECT k FROM t LIMIT 0) s ON a.k = s.k WHEN MATCHED THEN DELETE;
UPDATE a SET k = s.n FROM (SELECT k, -10 * ROW_NUMBER() OVER (ORDER BY k) AS n FROM t) s WHERE a.k = -s.k;
DELETE FROM a WHERE k > 0 AND RAND() < 2;
SELECT k FROM a;
----
-10
-20
-30

MERGE INTO a USING t ON a.k = t.k WHEN NOT MATCHED THEN INSERT VALUES (k, UUID());
----
error: ODPS-0130071:[1,35] Semantic analysis exception - inserting rows that are chosen or placed at random is not supported; compute the random value in the source

@s := SELECT k, RAND() AS r FROM t;
@low := SELECT k FROM @s WHERE r < 0.5;
INSERT INTO b SELECT * FROM @low;
INSERT INTO b SELECT k FROM @s WHERE r >= 0.5;
----
error: ODPS-0130071:[4,29] Semantic analysis exception - @s has random rows, which a second statement would draw again; store them in a table, or use one FROM … INSERT … INSERT …

-- A variable may read the table that the statement writes.
@top := SELECT k FROM a ORDER BY k LIMIT 1;
MERGE INTO a USING @top ON a.k = top.k WHEN MATCHED THEN DELETE;
SELECT k FROM a;
----
-10
-20
