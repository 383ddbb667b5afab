CREATE EXTERNAL TABLE logs (k STRING, v BIGINT) PARTITIONED BY (ds STRING) STORED AS TEXTFILE LOCATION '${dir}/logs';
SHOW PARTITIONS logs;
SELECT * FROM logs WHERE ds < '20250103';

-- A partition that is pruned is not read; one that is read must be sound.
SELECT * FROM logs;

INSERT INTO logs PARTITION (ds = '20250104') VALUES ('a', 1);

TRUNCATE TABLE logs PARTITION (ds = '20250101');

DROP TABLE logs;
CREATE EXTERNAL TABLE one_day (k STRING, v BIGINT) STORED AS TEXTFILE LOCATION '${dir}/logs/ds=20250101';
SELECT * FROM one_day;
-- logs/ds=20250101/part-0 --
a,1
-- logs/ds=20250102/part-[0] --
b,2
-- logs/ds=20250103/part-0 --
c,three
