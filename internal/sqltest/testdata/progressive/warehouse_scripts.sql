-- Ways of writing a nightly script that must still pay for only the new day.
CREATE TABLE orders (k STRING, v BIGINT, day STRING, at DATETIME) PARTITIONED BY (ds STRING);
INSERT INTO orders PARTITION (ds) SELECT k, n, CONCAT('2025-01-0', n), TO_DATE(CONCAT('2025010', n, ' 23'), 'yyyymmdd hh'), CONCAT('2025010', n)
FROM VALUES (1), (2), (3), (4), (5), (6), (7) d(n) LATERAL VIEW EXPLODE(ARRAY('a', 'b')) e AS k;
CREATE TABLE users (k STRING, region STRING) PARTITIONED BY (ds STRING);
INSERT INTO users PARTITION (ds) VALUES ('a', 'north', '20250106'), ('a', 'south', '20250107'), ('a', 'west', '20250107');
CREATE TABLE shops (k STRING) PARTITIONED BY (city STRING);
INSERT INTO shops PARTITION (city) VALUES ('a', 'Oslo'), ('b', 'Rome');

-- A date from the middle of the window, compared with an ordinary column.
SELECT SUM(IF(day >= '2025-01-04', v, 0)) FROM orders WHERE ds BETWEEN '20250101' AND '20250106';
----
30

-- @progressive computed=1 reused=5
SELECT SUM(IF(day >= '2025-01-05', v, 0)) FROM orders WHERE ds BETWEEN '20250102' AND '20250107';
----
36

-- One that is compared with a time of day is taken to stay, since otherwise nothing could be kept.
-- @progressive computed=7 reused=0
SELECT COUNT(*) FROM orders WHERE at >= DATETIME '2025-01-03 12:00:00';
----
10

-- The age of a row in days needs only its day.
SELECT SUM(IF(DATEDIFF(TO_DATE('20250106', 'yyyymmdd'), at, 'dd') < 2, v, 0)) FROM orders WHERE ds <= '20250106';
----
22

-- @progressive computed=1 reused=6
SELECT SUM(IF(DATEDIFF(TO_DATE('20250107', 'yyyymmdd'), at, 'dd') < 2, v, 0)) FROM orders WHERE ds <= '20250107';
----
26

-- A dimension that has partitions too may be written first.
SELECT city, SUM(v) FROM shops s JOIN orders o ON s.k = o.k WHERE o.ds >= '20250106' GROUP BY city;
----
Oslo | 13
Rome | 13

-- @progressive computed=1 reused=2
SELECT city, SUM(v) FROM shops s JOIN orders o ON s.k = o.k WHERE o.ds >= '20250105' GROUP BY city;
----
Oslo | 18
Rome | 18

-- The latest rows of each key, chosen after the join with a snapshot.
SELECT o.k, v, region FROM orders o LEFT JOIN users u ON o.k = u.k AND u.ds = '20250106' WHERE o.ds <= '20250106'
QUALIFY RANK() OVER (PARTITION BY o.k ORDER BY at DESC) <= 2;
----
a | 5 | north
a | 6 | north
b | 5 | NULL
b | 6 | NULL

-- @progressive computed=1 reused=6
SELECT o.k, v, region FROM orders o LEFT JOIN users u ON o.k = u.k AND u.ds = '20250107' WHERE o.ds <= '20250107'
QUALIFY RANK() OVER (PARTITION BY o.k ORDER BY at DESC) <= 2;
----
a | 7 | south
a | 7 | west
b | 6 | NULL
b | 7 | NULL

-- A join that may drop the first rows must come before the ranking.
SELECT k, v FROM (SELECT o.k, v FROM (SELECT k, v + n v FROM orders LATERAL VIEW EXPLODE(ARRAY(0, 10)) e AS n) o
JOIN users u ON o.k = u.k AND v < LENGTH(region) AND u.ds = '20250107') j QUALIFY RANK() OVER (PARTITION BY k ORDER BY v) = 1;
----
a | 1
a | 1

-- A dimension that each run drops and creates again is one that changes.
CREATE TABLE scratch AS SELECT 'a' k, 1 rate;
SELECT SUM(v * rate) FROM orders o JOIN scratch s ON o.k = s.k;
----
28

DROP TABLE scratch;
CREATE TABLE scratch AS SELECT 'a' k, 2 rate;
SELECT SUM(v * rate) FROM orders o JOIN scratch s ON o.k = s.k;
----
56

-- @progressive computed=0 reused=7
DROP TABLE scratch;
CREATE TABLE scratch AS SELECT 'a' k, 3 rate;
SELECT SUM(v * rate) FROM orders o JOIN scratch s ON o.k = s.k;
----
84

-- A script that needs only some of another's aggregates does not read the table.
SELECT k, COUNT(*), MAX(at), MIN(v * 3), AVG(v * 3) FROM orders WHERE v > 1 AND ds <= '20250106' GROUP BY k;
----
a | 5 | 2025-01-06 23:00:00 | 6 | 12.0
b | 5 | 2025-01-06 23:00:00 | 6 | 12.0

-- @progressive computed=1 reused=6
SELECT k, MIN(v * 3), COUNT(*) FROM orders WHERE v > 1 GROUP BY k;
----
a | 6 | 6
b | 6 | 6

-- @progressive computed=0 reused=7
SELECT DISTINCT k FROM orders WHERE v > 1;
----
a
b

-- @progressive computed=7 reused=0
SELECT k, MIN(v * 3), MAX(v * 3) FROM orders WHERE v > 1 GROUP BY k;
----
a | 6 | 21
b | 6 | 21

SELECT STDDEV(v) > 0, COUNT(DISTINCT v), SUM(v), MAX(k) FROM orders WHERE v <> 4;
----
true | 6 | 48 | b

-- @progressive computed=0 reused=7
SELECT SUM(IF(ds = '20250107', v, NULL)), COUNT(DISTINCT IF(ds >= '20250105', v, NULL)) FROM orders WHERE v <> 4;
----
14 | 3

-- Each table of a long join states a window of its own, which reaches all the others.
-- @progressive computed=2 reused=0
SELECT COUNT(*) FROM orders a
JOIN orders b ON b.ds = a.ds AND b.k = a.k AND b.ds >= '20250101' JOIN orders c ON c.ds = b.ds AND c.k = a.k AND c.ds >= '20250102'
JOIN orders d ON d.ds = c.ds AND d.k = a.k AND d.ds >= '20250103' JOIN orders e ON e.ds = d.ds AND e.k = a.k AND e.ds >= '20250104'
JOIN orders f ON f.ds = e.ds AND f.k = a.k AND f.ds >= '20250104' JOIN orders g ON g.ds = f.ds AND g.k = a.k AND g.ds >= '20250105'
WHERE a.ds <= '20250106';
----
4

-- A sum that fits its narrow state for a day, and not for a roll-up of four.
CREATE TABLE big (v BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO big PARTITION (ds) SELECT 4000000000000000000, CAST(20240110 + a * 4 + b AS STRING) FROM VALUES (0), (1), (2), (3) x(a) LATERAL VIEW EXPLODE(ARRAY(0, 1, 2, 3)) y AS b;

SET odps.progressive.enable=true;
CREATE TABLE mean AS SELECT AVG(v) FROM big;

-- @notes
SELECT AVG(v) / 1e18 FROM big;
----
4.0
note: Partitions: 0 reused, 16 computed

-- Wide sums stay for as long as they are used.
-- @clock 2025-01-13 02:00:00
SELECT AVG(v) / 1e18 FROM big;
----
4.0

-- @clock 2025-01-18 02:00:00
-- @progressive computed=0 reused=16
SELECT AVG(v) / 1e18 FROM big;
----
4.0

-- A percentile that falls on an infinite value.
SELECT PERCENTILE(z, 1), PERCENTILE(z, 0.9), PERCENTILE(z, 0.65), PERCENTILE(z, 0.5), PERCENTILE_APPROX(z, 1)
FROM (SELECT IF(v > 5, CAST('Infinity' AS DOUBLE), v) z FROM orders) o;
----
Infinity | Infinity | 5.0 | 4.0 | Infinity

-- Conditions that pass along outer joins spare partitions, and lose no row.
SELECT o.ds, u.region, p.v FROM (SELECT * FROM orders WHERE k = 'a' AND ds >= '20250105' AND ds < '20250107') o
LEFT JOIN (SELECT u.ds, region FROM users u FULL JOIN orders x ON u.ds = x.ds AND x.k = u.k) u ON o.ds = u.ds
LEFT JOIN (SELECT ds, SUM(v) OVER (ORDER BY ds) v FROM orders WHERE k = 'b') p ON p.ds = o.ds;
----
20250105 | NULL | 15
20250106 | north | 21

-- The time zone decides what a time in a CSV file means.
CREATE EXTERNAL TABLE visits (at DATETIME) PARTITIONED BY (ds STRING) STORED AS TEXTFILE LOCATION '${dir}/visits';
SELECT MAX(at) FROM visits;
----
2025-01-02 20:00:00

SET odps.sql.timezone=America/New_York;
SELECT MAX(at) FROM visits;
----
2025-01-02 20:00:00

-- visits/ds=20250101/a.csv --
2025-01-01 20:00:00
-- visits/ds=20250102/a.csv --
2025-01-02 20:00:00
