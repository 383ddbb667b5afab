-- A date that stands for "never" compares with a TIMESTAMP, whose years it lies beyond.
CREATE TABLE spans AS SELECT TIMESTAMP '2024-01-01 00:00:00.5' AS t, DATETIME '9999-12-31 00:00:00' AS never, DATE '0001-01-01' AS ever;
SELECT t < never, t BETWEEN ever AND never, t = never, t < '9999-12-31 23:59:59', t > DATETIME '2024-01-01 00:00:00', t < CAST(NULL AS DATE) FROM spans;
----
true | true | false | true | true | NULL

SELECT CAST(never AS TIMESTAMP) FROM spans;
----
error: ODPS-0121145:Data overflow - the year is out of range: a TIMESTAMP lies between 1678 and 2261

SELECT 9223372036854775807 + 1;
----
error: ODPS-0121145:Data overflow - 9223372036854775807 + 1 does not fit BIGINT

SELECT 9999999999999999999999999999999999999.9BD + 9999999999999999999999999999999999999.9BD;
----
error: ODPS-0121145:Data overflow - the result does not fit its DECIMAL type

SELECT CAST(300 AS TINYINT);
----
error: ODPS-0121145:Data overflow - 300 does not fit TINYINT

SELECT CAST(1000 AS DECIMAL(5,2));
----
error: ODPS-0121145:Data overflow - 1000 does not fit DECIMAL(5,2)

SELECT CAST(1000.5BD AS DECIMAL(5,2));
----
error: ODPS-0121145:Data overflow - 1000.5 does not fit DECIMAL(5,2)

SELECT ABS(-9223372036854775807 - 1);
----
error: ODPS-0121145:Data overflow - abs(-9223372036854775808) does not fit its type

-- A double is shown as it is cast.
SELECT ARRAY(1e21, 1.5e-8), CAST(1e21 AS STRING);
----
[1.0E21,1.5E-8] | 1.0E21

-- An escape that is not known is not taken for its letter.
SELECT 'ahb' RLIKE 'a\\hb';
----
error: ODPS-0121011:Invalid regular expression pattern - \h is not supported, in 'a\hb'

SELECT 'a\\hb' RLIKE 'a\\\\h(?=b)';
----
true

SELECT IFNULL(1, 2);
----
error: ODPS-0130071:[1,8] Semantic analysis exception - function ifnull cannot be resolved; did you mean nvl?
