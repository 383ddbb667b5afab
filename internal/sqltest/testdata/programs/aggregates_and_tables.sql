ADD PY ${dir}/kinds.py;
CREATE FUNCTION mean AS 'kinds.Mean' USING 'kinds.py';
CREATE FUNCTION latest AS 'kinds.Latest' USING 'kinds.py';
CREATE FUNCTION words AS 'kinds.Words' USING 'kinds.py';
CREATE FUNCTION pair AS 'kinds.Pair' USING 'kinds.py';
CREATE FUNCTION running AS 'kinds.Running' USING 'kinds.py';
CREATE TABLE t AS SELECT * FROM VALUES ('a', 1, DATE '2024-01-01', 'x y'), ('a', 3, DATE '2024-01-03', ''), ('a', 3, DATE '2024-01-02', 'z'), ('b', NULL, NULL, NULL) t(k, v, day, text);
SELECT k, mean(v), mean(DISTINCT v), mean(v) FILTER (WHERE v > 1), latest(day, text) FROM t GROUP BY k;
----
a | 2.33333333333 | 2.0 | 3.0 | ["2024-01-03",""]
b | -1.0 | -1.0 | -1.0 | NULL

SELECT mean(v), latest(day, text) FROM t WHERE k = 'none';
----
-1.0 | NULL

SELECT v, mean(v) OVER (PARTITION BY k ORDER BY day) FROM t;
----
1 | 1.0
3 | 2.0
3 | 2.33333333333
NULL | -1.0

SELECT k, mean(v) FROM t GROUP BY ROLLUP(k);
----
NULL | 2.33333333333
a | 2.33333333333
b | -1.0

SELECT k FROM t WHERE mean(v) > 1;
----
error: ODPS-0130071:[1,23] Semantic analysis exception - the aggregate MEAN is not allowed in WHERE; filter groups with HAVING, and window results with QUALIFY

SELECT k, place, word FROM t LATERAL VIEW words(text) w AS place, word;
----
a | 0 | x
a | 0 | z
a | 1 | y

SELECT k, word FROM t LATERAL VIEW OUTER words(text) w AS place, word;
----
a | NULL
a | x
a | y
a | z
b | NULL

-- @columns
SELECT words(text) FROM t;
----
col0 BIGINT | col1 STRING
0 | x
0 | z
1 | y

SELECT * FROM words('p q');
----
0 | p
1 | q

SELECT words(text) AS (only_one) FROM t;
----
error: ODPS-0130071:[1,24] Semantic analysis exception - WORDS has 2 columns, and is given 1 name

-- With no annotation, the columns are as many as are named.
SELECT pair(k, v) AS (a, b) FROM t WHERE v = 1;
----
a | 1

SELECT pair(k, v) FROM t;
----
error: ODPS-0130071:[1,8] Semantic analysis exception - the columns of function PAIR are unknown; name them with AS, or give its class an @annotate

SELECT pair(k, v) AS (a, b, c) FROM t;
----
error: ODPS-0123131:User defined function exception - function pair failed: Traceback (most recent call last):\n  File "kinds.py", line 46, in process\n    self.forward(a, str(b))\nValueError: forward() needs 3 values, not 2

-- One that keeps state sees all the rows, in order, and is closed once.
SELECT running(n) AS (what, total) FROM (SELECT n FROM (SELECT EXPLODE(SEQUENCE(1, 300000)) AS n) s DISTRIBUTE BY 1 SORT BY n DESC) t;
----
in all | 45000150000
so far | 25000250000
so far | 300000
so far | 40000200000

SELECT running(v) AS (what, total) FROM t WHERE k = 'none';
----
in all | 0

SELECT n, what, total FROM (SELECT * FROM VALUES (100000), (7), (200000), (5) s(n) SORT BY n) t LATERAL VIEW OUTER running(n) r AS what, total;
----
100000 | so far | 100012
200000 | in all | 300012
200000 | so far | 300012
5 | NULL | NULL
7 | NULL | NULL

SELECT a.total, b.total FROM (SELECT running(v) AS (what, total) FROM t WHERE v = 1) a, (SELECT running(v) AS (what, total) FROM t WHERE v = 3) b;
----
1 | 6

-- A condition on the view's input chooses what it is fed.
SELECT n, total FROM (SELECT * FROM VALUES (1), (2), (3) s(n) SORT BY n) t LATERAL VIEW running(n) r AS what, total WHERE n > 1;
----
3 | 5

SELECT (SELECT MAX(total) FROM (SELECT running(t.v) AS (what, total)) r) FROM t;
----
error: ODPS-0130071:[1,40] Semantic analysis exception - a command or a function that keeps state takes all its rows at once, so it cannot read the columns of an outer query

DESC FUNCTION running;
----
CREATE FUNCTION running AS 'kinds.Running' USING 'kinds.py'
RUNNING(BIGINT) -> STRING, BIGINT
A Python table function. It is volatile, and never reused, as it has a close().

DESC FUNCTION words;
----
CREATE FUNCTION words AS 'kinds.Words' USING 'kinds.py'
WORDS(STRING) -> BIGINT, STRING
A Python table function. Its results may be reused.

-- kinds.py --
from odps.udf import BaseUDAF, BaseUDTF, annotate

@annotate("double->double")
class Mean(BaseUDAF):
    def new_buffer(self):
        return [0, 0]

    def iterate(self, buffer, x):
        if x is not None:
            buffer[0] += x
            buffer[1] += 1

    def merge(self, buffer, other):
        buffer[0] += other[0]
        buffer[1] += other[1]

    def terminate(self, buffer):
        return buffer[0] / buffer[1] if buffer[1] else -1

@annotate("date,string->array<string>")
class Latest(BaseUDAF):
    def new_buffer(self):
        return {}

    def iterate(self, buffer, day, text):
        if day:
            buffer[day.isoformat()] = text

    def merge(self, buffer, other):
        buffer.update(other)

    def terminate(self, buffer):
        return max(buffer.items(), default=None)

@annotate("string->bigint,string")
class Words(BaseUDTF):
    def process(self, text):
        for place, word in enumerate((text or "").split()):
            self.forward(place, word)

    def close(self):
        pass

class Pair(BaseUDTF):
    def process(self, a, b):
        self.forward(a, str(b))

@annotate("bigint->string,bigint")
class Running(BaseUDTF):
    def __init__(self):
        self.total = 0

    def process(self, n):
        self.total += n
        if n % 100000 == 0:
            self.forward("so far", self.total)

    def close(self):
        self.forward("in all", self.total)
