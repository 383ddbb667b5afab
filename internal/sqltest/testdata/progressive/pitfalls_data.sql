-- Ways in which incremental systems have served old data. The days here are not dates, which must not matter.
CREATE TABLE sales (k STRING, v BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO sales PARTITION (ds) VALUES ('a', 1, 'd1'), ('a', 10, 'd2'), ('a', 100, 'd3'), ('a', 1000, 'd4');

-- @progressive computed=3 reused=0
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
111

-- Kept and fresh parts are merged into one row.
-- @progressive computed=1 reused=2
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd2' AND 'd4';
----
1110

-- A partition that two earlier windows hold counts once.
-- @progressive computed=0 reused=4
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd4';
----
1111

-- A change is noticed though the clock has gone back and the size is the same.
-- @clock 2020-01-01 00:00:00
INSERT OVERWRITE TABLE sales PARTITION (ds = 'd2') VALUES ('a', 20);

-- @progressive computed=1 reused=2
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
121

-- Late rows for the oldest day.
INSERT INTO sales PARTITION (ds = 'd1') VALUES ('a', 5);

-- @progressive computed=1 reused=2
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
126

-- A dropped partition no longer counts.
ALTER TABLE sales DROP PARTITION (ds = 'd2');

-- @progressive computed=0 reused=2
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
106

-- One that comes back under the same name is new.
INSERT INTO sales PARTITION (ds = 'd2') VALUES ('a', 30);

-- @progressive computed=1 reused=2
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
136

-- A NULL partition value is refused.
INSERT INTO sales PARTITION (ds) VALUES ('a', 5, NULL);
----
error: ODPS-0123031:Partition exception - partition column ds of table default.sales cannot be NULL

-- A column that is dropped and added again has lost its values.
ALTER TABLE sales ADD COLUMNS (spare BIGINT);
ALTER TABLE sales DROP COLUMNS v;
ALTER TABLE sales ADD COLUMNS (v BIGINT);

-- @progressive computed=3 reused=0
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
NULL

-- So has a table.
DROP TABLE sales;
CREATE TABLE sales (k STRING, v BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO sales PARTITION (ds) VALUES ('a', 1, 'd1'), ('a', 10, 'd2'), ('a', 100, 'd3'), ('a', 1000, 'd4');

-- @progressive computed=3 reused=0
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
111

-- Deleting every intermediate changes nothing but the cost.
-- @remove intermediates/*/*
-- @progressive computed=3 reused=0
SELECT SUM(v) FROM sales WHERE ds BETWEEN 'd1' AND 'd3';
----
111

-- A changed dimension.
CREATE TABLE regions AS SELECT 'a' AS k, 'north' AS region;

-- @progressive computed=3 reused=0
SELECT region, SUM(v) FROM sales s JOIN regions r ON s.k = r.k WHERE ds <= 'd3' GROUP BY region;
----
north | 111

INSERT OVERWRITE TABLE regions VALUES ('a', 'south');

-- @progressive computed=3 reused=0
SELECT region, SUM(v) FROM sales s JOIN regions r ON s.k = r.k WHERE ds <= 'd3' GROUP BY region;
----
south | 111

-- Having changed once, it is joined in the merge, where a further change costs nothing.
INSERT OVERWRITE TABLE regions VALUES ('a', 'west');

-- @progressive computed=0 reused=3
SELECT region, SUM(v) FROM sales s JOIN regions r ON s.k = r.k WHERE ds <= 'd3' GROUP BY region;
----
west | 111

-- A partition that outlives its lifecycle no longer counts.
-- @clock 2025-01-08 02:00:00
CREATE TABLE brief (v BIGINT) PARTITIONED BY (ds STRING) LIFECYCLE 3;
INSERT INTO brief PARTITION (ds = 'd2') VALUES (10);

-- @clock 2025-01-10 02:00:00
INSERT INTO brief PARTITION (ds) VALUES (1, 'd1'), (100, 'd3');

-- @progressive computed=3 reused=0
SELECT SUM(v) FROM brief;
----
111

-- @clock 2025-01-12 02:00:00
-- @progressive computed=0 reused=2
SELECT SUM(v) FROM brief;
----
101
