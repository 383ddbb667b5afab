CREATE TABLE events (k STRING, v BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO events PARTITION (ds) VALUES ('a b', 1, '20250101'), ('a', 10, '20250102'), ('b', 100, '20250103');
CREATE TABLE factor AS SELECT 1L AS n;
ADD TABLE factor;
ADD FILE ${dir}/zero.txt AS offset.txt;
ADD PY ${dir}/double.py AS scale.py;
ADD PY ${dir}/more.py;
CREATE FUNCTION f AS 'scale.F' USING 'scale.py,offset.txt,factor';
-- @progressive computed=3 reused=0
SELECT SUM(f(v)) FROM events WHERE ds BETWEEN '20250101' AND '20250103';
----
222

-- The function changes, and keeps its name and its file's.
ADD PY ${dir}/triple.py AS scale.py -f;
-- @progressive computed=3 reused=0
SELECT SUM(f(v)) FROM events WHERE ds BETWEEN '20250101' AND '20250103';
----
333

INSERT INTO events PARTITION (ds='20250104') VALUES ('c', 1000);
-- @progressive computed=1 reused=2
SELECT SUM(f(v)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
3330

-- To add the same contents again, or to call the code by another name, changes nothing.
-- @restart
ADD PY ${dir}/triple.py AS scale.py -f;
CREATE FUNCTION g AS 'scale.F' USING 'factor,scale.py,offset.txt';
-- @progressive computed=0 reused=3
SELECT SUM(g(v)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
3330

ADD FILE ${dir}/one.txt AS offset.txt -f;
-- @progressive computed=3 reused=0
SELECT SUM(f(v)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
3333

INSERT OVERWRITE TABLE factor VALUES (2);
-- @progressive computed=3 reused=0
SELECT SUM(f(v)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
6663

SET odps.sql.timezone=UTC;
-- @progressive computed=3 reused=0
SELECT SUM(f(v)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
6663

CREATE VOLATILE FUNCTION h AS 'scale.F' USING 'scale.py,offset.txt,factor';
-- @notes
SELECT SUM(h(v)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
6663
note: Partitions: 0 reused, 3 computed. Plain plan: it calls a function whose value differs from run to run

-- An aggregate splits at its buffer.
CREATE FUNCTION spread AS 'more.Spread' USING 'more.py';
-- @progressive computed=3 reused=0
SELECT spread(v), spread(v) FILTER (WHERE v > 1), COUNT(DISTINCT k) FROM events WHERE ds BETWEEN '20250101' AND '20250103';
----
99 | 90 | 3

-- @progressive computed=3 reused=0
SELECT SUBSTR(k, 1, 1), spread(v) FROM events WHERE ds BETWEEN '20250101' AND '20250103' GROUP BY SUBSTR(k, 1, 1);
----
a | 9
b | 0

-- @progressive computed=1 reused=2
SELECT SUBSTR(k, 1, 1), spread(v) FROM events WHERE ds BETWEEN '20250102' AND '20250104' GROUP BY SUBSTR(k, 1, 1);
----
a | 0
b | 0
c | 0

SELECT spread(v) FROM events WHERE ds BETWEEN '20250102' AND '20250104' AND v < 0;
----
-1

SELECT spread(DISTINCT v), spread(IF(ds = '20250104', v, NULL)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
990 | 0

-- Unlike a built-in one, it is shown the NULLs that a condition on the day or an outer join gives it.
CREATE FUNCTION nulls AS 'more.Nulls' USING 'more.py';
SELECT nulls(IF(ds = '20250104', v, NULL)) FROM events WHERE ds BETWEEN '20250102' AND '20250104';
----
2

SELECT nulls(v) FROM factor LEFT JOIN events ON n = v AND ds >= '20250101';
----
1

CREATE VOLATILE FUNCTION unsteady AS 'more.Spread' USING 'more.py';
-- @notes
SELECT ds, unsteady(v) FROM events WHERE ds BETWEEN '20250102' AND '20250104' GROUP BY ds;
----
20250102 | 0
20250103 | 0
20250104 | 0
note: Partitions: 0 reused, 3 computed. Plain plan: it calls a function whose value differs from run to run

CREATE FUNCTION words AS 'more.Words' USING 'more.py';
-- @progressive computed=3 reused=0
SELECT word, SUM(v) FROM events LATERAL VIEW words(k) w AS word WHERE ds BETWEEN '20250101' AND '20250103' GROUP BY word;
----
a | 11
b | 101

-- @progressive computed=1 reused=2
SELECT word, SUM(v) FROM events LATERAL VIEW words(k) w AS word WHERE ds BETWEEN '20250102' AND '20250104' GROUP BY word;
----
a | 10
b | 100
c | 1000

-- One that remembers rows would give another result for each day alone.
CREATE FUNCTION new_words AS 'more.NewWords' USING 'more.py';
-- @notes
SELECT word, COUNT(*) FROM (SELECT * FROM events WHERE ds BETWEEN '20250101' AND '20250103') e LATERAL VIEW new_words(k) w AS word GROUP BY word;
----
a | 1
b | 1
note: Partitions: 0 reused, 3 computed. Plain plan: it calls a function whose value differs from run to run

SELECT word, COUNT(*) FROM events LATERAL VIEW new_words(k) w AS word WHERE ds BETWEEN '20250102' AND '20250103' GROUP BY word;
----
a | 1
b | 1

-- A function may choose the partitions.
CREATE FUNCTION day_before AS 'more.DayBefore' USING 'more.py';
-- @progressive computed=2 reused=0
SELECT SUM(v) FROM events WHERE ds BETWEEN day_before('20250104') AND '20250104';
----
1100

-- A table made each night from a week of another project's.
CREATE PROJECT source;
CREATE TABLE source.visits (v BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO source.visits PARTITION (ds) SELECT n, CONCAT('2025010', n) FROM (SELECT EXPLODE(SEQUENCE(1, 7)) AS n) days;

-- @progressive computed=7 reused=0
CREATE TABLE week_${bizdate} AS SELECT ds, f(v) AS scaled FROM source.visits
WHERE ds > TO_CHAR(DATEADD(TO_DATE('${bizdate}', 'yyyymmdd'), -7, 'dd'), 'yyyymmdd') AND ds <= '${bizdate}';

-- @clock 2025-01-09 02:00:00
INSERT INTO source.visits PARTITION (ds='20250108') VALUES (8);

-- @progressive computed=1 reused=6
CREATE TABLE week_${bizdate} AS SELECT ds, f(v) AS scaled FROM source.visits
WHERE ds > TO_CHAR(DATEADD(TO_DATE('${bizdate}', 'yyyymmdd'), -7, 'dd'), 'yyyymmdd') AND ds <= '${bizdate}';

SELECT MIN(ds), COUNT(*), SUM(scaled) FROM week_20250107 UNION ALL SELECT MIN(ds), COUNT(*), SUM(scaled) FROM week_20250108;
----
20250101 | 7 | 175
20250102 | 7 | 217

-- zero.txt --
0
-- one.txt --
1
-- double.py --
from odps.udf import annotate

@annotate("bigint->bigint")
class F:
    def evaluate(self, v):
        return 2 * v
-- triple.py --
from odps.distcache import get_cache_file, get_cache_table
from odps.udf import annotate

@annotate("bigint->bigint")
class F:
    def __init__(self):
        self.offset = int(get_cache_file("offset.txt").read())
        self.factor = None

    def evaluate(self, v):
        if self.factor is None:
            [[self.factor]] = get_cache_table("factor")
        return 3 * v * self.factor + self.offset
-- more.py --
from odps.udf import BaseUDAF, BaseUDTF, annotate

@annotate("bigint->bigint")
class Spread(BaseUDAF):
    def new_buffer(self):
        return []

    def iterate(self, buffer, v):
        if v is not None:
            self.merge(buffer, [v])

    def merge(self, buffer, other):
        buffer[:] = sorted(buffer + other)

    def terminate(self, buffer):
        return buffer[-1] - buffer[0] if buffer else -1

@annotate("bigint->bigint")
class Nulls(Spread):
    def iterate(self, buffer, v):
        if v is None:
            buffer.append(0)

    def terminate(self, buffer):
        return len(buffer)

@annotate("string->string")
class Words(BaseUDTF):
    def process(self, text):
        for word in text.split():
            self.forward(word)

@annotate("string->string")
class NewWords(BaseUDTF):
    def __init__(self):
        self.seen = set()

    def process(self, text):
        for word in set(text.split()) - self.seen:
            self.seen.add(word)
            self.forward(word)

@annotate("string->string")
class DayBefore:
    def evaluate(self, day):
        return str(int(day) - 1)
