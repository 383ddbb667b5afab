CREATE EXTERNAL TABLE logs (k STRING, v BIGINT) PARTITIONED BY (ds STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${dir}/logs';
SHOW PARTITIONS logs;
SELECT * FROM logs WHERE ds < '20250103';
----
ds=20250101
ds=20250102
ds=20250103
a | 1 | 20250101
b | 2 | 20250102

-- A partition that is pruned is not read; one that is read must be sound.
SELECT * FROM logs;
----
error: ODPS-0123091:Illegal type cast - Could not convert string 'three' to BIGINT

INSERT INTO logs PARTITION (ds = '20250104') VALUES ('a', 1);
----
error: ODPS-0130071:[1,13] Semantic analysis exception - default.logs is an external table, which is read-only

TRUNCATE TABLE logs PARTITION (ds = '20250101');
----
error: ODPS-0130071:[1,16] Semantic analysis exception - default.logs is an external table, which is read-only

CREATE EXTERNAL TABLE narrow (k STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${dir}/logs/ds=20250101';
SELECT * FROM narrow;
----
error: ODPS-0121095:Invalid arguments - line 1 of ${dir}/logs/ds=20250101/part-0 cannot be read: Expected Number of Columns: 1 Found: 2

CREATE EXTERNAL TABLE mislabelled (k STRING) STORED AS PARQUET LOCATION '${dir}/logs/ds=20250101';
SELECT * FROM mislabelled;
----
error: ODPS-0010000:System internal error - File '${dir}/logs/ds=20250101/part-0' too small to be a Parquet file

CREATE EXTERNAL TABLE remote (k STRING) STORED AS PARQUET LOCATION 'oss://bucket/logs';
----
error: ODPS-0130071:[1,1] Semantic analysis exception - a LOCATION on oss:// is not supported: give a folder on this machine

DROP TABLE logs;
CREATE EXTERNAL TABLE one_day (k STRING, v BIGINT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${dir}/logs/ds=20250101';
SELECT * FROM one_day;
----
a | 1
-- logs/ds=20250101/part-0 --
a,1
-- logs/ds=20250102/part-[0] --
b,2
-- logs/ds=20250103/part-0 --
c,three
