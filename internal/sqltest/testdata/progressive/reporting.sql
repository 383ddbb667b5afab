-- What a run says about itself, and the settings that turn that into an error.
CREATE TABLE t (k STRING, v BIGINT, at DATETIME) PARTITIONED BY (ds STRING);
INSERT INTO t PARTITION (ds) SELECT 'a', n, DATETIME '2025-01-01 00:00:00', CAST(20250100 + n AS STRING) FROM VALUES (2), (3), (5), (6) d(n);

-- @notes
SELECT SUM(v) FROM t WHERE ds BETWEEN '20241231' AND '20250107';
----
16
note: Partitions: 0 reused, 4 computed. Missing from the window: default.t/ds=20241231, default.t/ds=20250101, default.t/ds=20250104, default.t/ds=20250107

-- A window with no upper bound misses nothing after its last day.
-- @notes
SELECT SUM(v) FROM t WHERE ds >= '20250105';
----
11
note: Partitions: 2 reused, 0 computed

SET odps.progressive.enable=true;
SET windrow.progressive.require.window=true;
INSERT INTO t PARTITION (ds = '20250101') SELECT 'z', SUM(v), NULL FROM t WHERE ds BETWEEN '20250102' AND '20250106';
----
error: ODPS-0123031:Partition exception - windrow.progressive.require.window is set, but the window lacks default.t/ds=20250104

INSERT INTO t PARTITION (ds) VALUES ('b', 1, NULL, '20250103'), ('b', 1, NULL, '20250107');

SET odps.progressive.enable=true;
EXPLAIN SELECT SUM(v) FROM t WHERE ds BETWEEN '20250102' AND '20250107';
----
Kept for each partition of default.t:
  Filter (count(*) > 0)
    Aggregate count(*), sum(v)
      Scan default.t (v)
Partitions:
  reused   ds=20250102: unchanged
  computed ds=20250103: changed since it was kept
  reused   ds=20250105: unchanged
  reused   ds=20250106: unchanged
  computed ds=20250107: not kept yet
Merge:
  Project sum(v) as _c0
    Aggregate sum(sum(v))
      Intermediates: 5
Missing from the window: default.t/ds=20250104

-- Why a query takes the plain plan.
-- @notes
SELECT k, v FROM t WHERE ds >= '20250106';
----
a | 6
b | 1
note: Partitions: 0 reused, 2 computed. Plain plan: it uses the window's rows as they are, so there is no work to save

-- @notes
SELECT COUNT(*) FROM t WHERE ds >= '20250106' AND RAND() < 2;
----
2
note: Partitions: 0 reused, 2 computed. Plain plan: it calls a function whose value differs from run to run

-- @notes
SELECT WM_CONCAT(',', k) WITHIN GROUP (ORDER BY ds) FROM t WHERE ds >= '20250106';
----
a,b
note: Partitions: 0 reused, 2 computed. Plain plan: WM_CONCAT, as it is used here, cannot be merged from parts

-- @notes
SELECT COUNT(*) FROM t WHERE ds >= '20250106' AND at < GETDATE();
----
1
note: Partitions: 0 reused, 2 computed. Plain plan: each row's at is used with something that changes every night

-- @notes
SELECT SUM(v) OVER (ORDER BY ds) FROM t WHERE ds >= '20250106';
----
6
7
note: Partitions: 0 reused, 2 computed. Plain plan: a window function needs the rows of several partitions at once

-- @notes
SELECT UPPER(k) FROM t WHERE ds >= '20250107' LIMIT 1;
----
B
note: Partitions: 0 reused, 1 computed. Plain plan: its LIMIT lets it stop after the first few rows

SET odps.progressive.enable=true;
SET windrow.progressive.require.reuse=true;
CREATE TABLE copy AS SELECT * FROM t WHERE ds >= '20250106';
----
error: ODPS-0130071:[3,1] Semantic analysis exception - windrow.progressive.require.reuse is set, but the query needs the plain plan: it uses the window's rows as they are, so there is no work to save

-- One day of a table is not a window.
-- @notes
SELECT SUM(v) FROM t WHERE ds = '20250106';
----
6

SET windrow.progressive.verify=true;
SELECT k, AVG(v), SIZE(COLLECT_SET(v)), HISTOGRAM(v) FROM t GROUP BY k;
----
a | 4.0 | 4 | {"2":1,"3":1,"5":1,"6":1}
b | 1.0 | 1 | {"1":2}

-- Intermediates that do not fit are not made again night after night.
SET windrow.progressive.cache.size=10B;
SELECT MIN(v) FROM t;
----
1

-- @notes
SELECT MIN(v) FROM t;
----
1
note: Partitions: 0 reused, 5 computed. Missing from the window: default.t/ds=20250104. Plain plan: its intermediates did not fit in windrow.progressive.cache.size (after raising it, run: windrow cache drop --all)

-- Settings.
SET odps.progressive.range.query.input.partition.pattern=PASS_BY_WEEK;
----
error: ODPS-0130071:[2,1] Semantic analysis exception - setting odps.progressive.range.query.input.partition.pattern cannot be "PASS_BY_WEEK": it accepts PASS_BY_HOUR, PASS_BY_HOUR:n, PASS_BY_HOUR_AND_DAY, PASS_BY_DAY, INCREASING, INCREASING_IN_A_MONTH or INCREASING_IN_A_YEAR

SET odps.progressive.combine.exec.time.limit.num=0;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - setting odps.progressive.combine.exec.time.limit.num cannot be "0": it accepts a whole number from 1 to 2147483647

SET odps.progressive.range.query.time.partition.col.names=default:ds::mi;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - setting odps.progressive.range.query.time.partition.col.names cannot be "default:ds::mi": it accepts entries such as default:ds:hh|dt:hour or t1:day:hour,t2:hour:minute

-- @notes
SET odps.progressive.enabled=true;
SET odps.progressive.range.query.input.partition.pattern=PASS_BY_HOUR:1;
SET odps.progressive.range.query.time.partition.col.names=default:dt:hour｜ds:hh,t2:hour:minute;
----
note: ignored the unknown setting odps.progressive.enabled; did you mean odps.progressive.enable?

-- @progressive computed=5 reused=0
SET range.query.force.cluster.table=true;
SET odps.progressive.combine.exec.time.limit.num=1;
SELECT k, MAX(v) FROM t GROUP BY k;
----
a | 6
b | 1

SETPROJECT odps.progressive.enable=true;

-- @notes
CREATE TABLE tops AS SELECT k, MAX(v) FROM t GROUP BY k;
----
note: Partitions: 5 reused, 0 computed. Missing from the window: default.t/ds=20250104
