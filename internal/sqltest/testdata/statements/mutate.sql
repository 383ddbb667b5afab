CREATE TABLE t (id BIGINT, v BIGINT) PARTITIONED BY (ds STRING) TBLPROPERTIES ('transactional' = 'true');
INSERT INTO t PARTITION (ds) VALUES (1, 10, 'a'), (2, NULL, 'a'), (3, 30, 'b'), (4, 40, 'c');
UPDATE t SET v = v + 1, id = v WHERE v < 20;
SELECT * FROM t;
----
10 | 11 | a
2 | NULL | a
3 | 30 | b
4 | 40 | c

-- A partition that loses all its rows stays, empty.
DELETE FROM t WHERE v > 35;
DELETE FROM t WHERE v > 1000;
SHOW PARTITIONS t;
SELECT * FROM t;
----
ds=a
ds=b
ds=c
10 | 11 | a
2 | NULL | a
3 | 30 | b

MERGE INTO t USING (SELECT * FROM VALUES (3, 33, 'b'), (2, -1, 'a'), (5, 50, 'd') s(id, v, ds)) s ON t.id = s.id
WHEN MATCHED AND s.v < 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET v = s.v
WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v, s.ds);
SELECT * FROM t;
----
10 | 11 | a
3 | 33 | b
5 | 50 | d

MERGE INTO t USING (SELECT * FROM VALUES (3, 1), (3, 2) s(id, v)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.v;
----
error: ODPS-0121095:Invalid arguments - a row of default.t matches more than one row of the source

MERGE INTO t USING (SELECT 9 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0, NULL);
----
error: ODPS-0123031:Partition exception - a partition column of table default.t cannot be NULL

SELECT * FROM t;
----
10 | 11 | a
3 | 33 | b
5 | 50 | d
