-- Functions over stored columns. Single expressions are tested beside the function table.
CREATE TABLE orders (id BIGINT, code CHAR(4), price DECIMAL(15,2), placed DATETIME, due DATE, tags STRING, detail STRING) PARTITIONED BY (ds STRING);
INSERT INTO orders PARTITION (ds) VALUES
  (1, 'ab', 10.05, '2024-12-31 23:30:00', '2025-01-02', 'x,y', '{"n": 2}', '20250101'),
  (2, 'abcd', 0, '2025-01-01 00:30:00', '2025-01-03', 'y', 'broken', '20250101'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, '20250102'),
  (4, 'ab', 9999999999999.99, '2025-01-02 12:00:00', '2025-01-02', '', '{"n": "7"}', '20250102');

SELECT id FROM orders WHERE code = 'ab' AND due = '2025-01-02' AND price >= 10.05 AND placed < '2025-01-01';
----
1

-- A number in place of a partition value, as an unquoted parameter gives.
SELECT id FROM orders WHERE ds = 20250102;
----
3
4

SELECT TO_CHAR(placed, 'yyyy'), SUM(price * price), AVG(price), SUM(GET_JSON_OBJECT(detail, '$.n')) FROM orders GROUP BY TO_CHAR(placed, 'yyyy');
----
2024 | 101.0025 | 10.05 | 2.0
2025 | 99999999999999800000000000.0001 | 4999999999999.995 | 7.0
NULL | NULL | NULL | NULL

-- Spellings that bind their arguments work in joins, subqueries, windows and groups.
SELECT a.id, b.id FROM orders a JOIN orders b ON LEAST(a.id + 1, b.id * 2) = NULLIF(b.id + 0, a.id + 2);
----
1 | 2
2 | 3
3 | 4

SELECT id, (SELECT MAX(DECODE(o.id % 2, 1, p.id / (o.id - 1), -1)) FROM orders p WHERE p.id >= o.id) FROM orders o;
----
1 | NULL
2 | -1.0
3 | 2.0
4 | -1.0

SELECT id, DECODE(id + 0, 1, (SELECT MAX(id) FROM orders), 0), 1 / (SELECT MIN(id) - 1 FROM orders), LEAST(id, (SELECT 2)) FROM orders;
----
1 | 4 | NULL | 1
2 | 0 | NULL | 2
3 | 0 | NULL | 2
4 | 0 | NULL | 2

SELECT id, id / SUM(price) OVER (PARTITION BY id), CONCAT_WS('-', LAG(tags) OVER (ORDER BY id), tags) FROM orders;
----
1 | 0.09950248756218905 | NULL
2 | NULL | x,y-y
3 | NULL | NULL
4 | 0.0000000000004 | NULL

SELECT ARRAY_DISTINCT(SPLIT(CONCAT(tags, ',y'), ',')), WM_CONCAT(DISTINCT '+', id % 3) WITHIN GROUP (ORDER BY id DESC)
FROM orders GROUP BY ARRAY_DISTINCT(SPLIT(CONCAT(tags, ',y'), ','));
----
NULL | 0
["","y"] | 1
["x","y"] | 1
["y"] | 2

-- In strict mode only the rows that reach an expression can fail it.
SET odps.sql.udf.strict.mode=true;
SELECT id, IF(price = 0, NULL, id / price), CASE WHEN tags RLIKE '^\\d+$' THEN CAST(tags AS INT) END FROM orders;
----
1 | 0.0995024875621891 | NULL
2 | NULL | NULL
3 | NULL | NULL
4 | 0.0000000000004 | NULL

SET odps.sql.udf.strict.mode=true;
SELECT 1 / price FROM orders WHERE price <> 0 AND id = 1;
----
0.0995024875621891

SET odps.sql.udf.strict.mode=true;
SELECT 1 / price FROM orders;
----
error: ODPS-0121145:Data overflow - division by zero

SET odps.sql.udf.strict.mode=true;
SELECT CAST(tags AS INT) FROM orders WHERE id = 1;
----
error: ODPS-0123091:Illegal type cast - 'x,y' cannot be cast to INT

CREATE TABLE readings AS SELECT n % 3 AS divisor, IF(n % 5 = 0, 'n/a', n % 7) AS reading FROM (SELECT EXPLODE(SEQUENCE(1, 105000)) AS n) t;
SET odps.sql.udf.strict.mode=true;
SELECT SUM(CAST(reading AS INT)) FROM readings WHERE reading RLIKE '^\\d' AND CAST(reading AS INT) = 1 AND divisor + 0 <> 0 AND 2 / divisor = 1;
----
4000

-- A DATETIME is an instant, so another zone shows another clock. A DATE stays as it is.
SET odps.sql.timezone=America/New_York;
SELECT placed, HOUR(placed), CAST(placed AS DATE), due FROM orders WHERE id = 2;
----
2024-12-31 11:30:00 | 11 | 2024-12-31 | 2025-01-03

SELECT SUBSTR(id) FROM orders;
----
error: ODPS-0130121:[1,8] Invalid argument type - function SUBSTR cannot take (BIGINT); it is SUBSTR(s STRING, start BIGINT) -> STRING or SUBSTR(s STRING, start BIGINT, length BIGINT) -> STRING

SELECT DATEADD(placed, 1, tags) FROM orders;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - argument 3 of DATEADD must be a constant, and not NULL
