ADD PY ${dir}/basics.py;
CREATE FUNCTION plus AS 'basics.Plus' USING 'basics.py';
CREATE FUNCTION show_args AS 'basics.Show' USING 'basics.py';
CREATE FUNCTION answer AS 'basics.Answer' USING 'basics.py';
SELECT plus(a, b), answer() FROM VALUES (1, 2), (NULL, 2), (3000000000L, -9000000000000000000L) t(a, b);
----
-1 | 42.0
-8999999997000000000 | 42.0
3 | 42.0

-- Arguments are converted as those of a built-in function are.
SELECT plus('4', 5), plus(plus(1, 2), 3), TRANSFORM(ARRAY(1, 2), x -> plus(x, 1));
----
9 | 6 | [2,3]

SELECT plus(a, 1) AS k, COUNT(*) FROM VALUES (1), (1), (2) t(a) WHERE plus(a, a) < 100 GROUP BY plus(a, 1);
----
2 | 2
3 | 1

SELECT plus(1);
----
error: ODPS-0130121:[1,8] Invalid argument type - function PLUS cannot take (INT); it is PLUS(BIGINT, BIGINT) -> BIGINT

SELECT plus(1, ARRAY(2));
----
error: ODPS-0130121:[1,8] Invalid argument type - function PLUS cannot take (INT, ARRAY<INT>); it is PLUS(BIGINT, BIGINT) -> BIGINT

SELECT plus(1, 2) OVER ();
----
error: ODPS-0130071:[1,8] Semantic analysis exception - PLUS is not an aggregate, so it takes no DISTINCT, IGNORE NULLS, WITHIN GROUP, FILTER or OVER

SELECT * FROM VALUES (1) t(a) LATERAL VIEW plus(a, a) v AS x;
----
error: ODPS-0130071:[1,44] Semantic analysis exception - PLUS is not a table function

SELECT show_args(1Y, 2S, 3, 4L, CAST(0.5 AS FLOAT), 1.5, TRUE, '中文', CAST('ab' AS BINARY), NULL, 1.250BD);
----
(1, 2, 3, 4, 0.5, 1.5, True, '中文', b'ab', None, Decimal('1.25'))

SELECT show_args(DATE '1969-12-31', DATETIME '2024-03-01 08:00:00', TIMESTAMP '2024-03-01 08:00:00.123456', TIMESTAMP_NTZ '2024-03-01 08:00:00');
----
(datetime.date(1969, 12, 31), datetime.datetime(2024, 3, 1, 8, 0), datetime.datetime(2024, 3, 1, 8, 0, 0, 123456), datetime.datetime(2024, 3, 1, 8, 0))

SELECT show_args(ARRAY(DATE '2024-01-01', NULL), MAP('k', ARRAY(1.5BD)), NAMED_STRUCT('a', 1, 'b', NAMED_STRUCT('c', 'x')), ARRAY());
----
([datetime.date(2024, 1, 1), None], {'k': [Decimal('1.5')]}, Struct(a=1, b=Struct(c='x')), [])

SELECT show_args(INTERVAL 1 DAY);
----
error: ODPS-0130121:[1,8] Invalid argument type - function SHOW_ARGS cannot take (INTERVAL); it is SHOW_ARGS(...) -> STRING

-- Every type comes back as it went.
CREATE FUNCTION same AS 'basics.Same' USING 'basics.py';
CREATE TABLE every AS SELECT NAMED_STRUCT('a', -128Y, 'b', 2S, 'c', -2147483647, 'd', -9223372036854775807L - 1, 'e', CAST(0.5 AS FLOAT), 'f', 1e300,
  'g', FALSE, 'h', 'a text that is longer than twelve bytes', 'i', UNHEX('00ff'), 'j', CAST(-1.5 AS DECIMAL(4,1)), 'k', CAST(1234567.89 AS DECIMAL(9,2)),
  'l', CAST(5 AS DECIMAL(18,3)), 'm', CAST('-12345678901234567890.123456789012345678' AS DECIMAL(38,18)), 'n', DATE '0001-01-01',
  'o', DATETIME '1988-07-01 12:00:00', 'p', TIMESTAMP '1969-12-31 23:59:59.5', 'q', TIMESTAMP_NTZ '2024-03-01 08:00:00',
  'r', ARRAY(ARRAY('x', NULL), NULL), 's', MAP('k', NAMED_STRUCT('z', 1L), 'none', NULL)) AS v;
SELECT same(v), TO_JSON(same(v)) = TO_JSON(v), same(NULL) FROM every;
----
{"a":-128,"b":2,"c":-2147483647,"d":-9223372036854775808,"e":0.5,"f":1.0E300,"g":false,"h":"a text that is longer than twelve bytes","i":"=00=FF","j":-1.5,"k":1234567.89,"l":5,"m":-12345678901234567890.123456789012345678,"n":"0001-01-01","o":"1988-07-01 12:00:00","p":"1969-12-31 23:59:59.5","q":"2024-03-01 08:00:00","r":[["x",null],null],"s":{"k":{"z":1},"none":null}} | true | NULL

-- Values of like types are taken, and a list that is used again is copied.
CREATE FUNCTION loose AS 'basics.Loose' USING 'basics.py';
CREATE FUNCTION tag AS 'basics.Tag' USING 'basics.py';
SELECT loose(), tag();
----
{"a":{"a":2,"b":1},"b":[1.0,0.5],"c":1.01,"d":"2024-01-01 20:00:00","e":"é"} | red

CREATE FUNCTION fails AS 'basics.Fails' USING 'basics.py';
SELECT fails(a) FROM VALUES ('divide') t(a);
----
error: ODPS-0123131:User defined function exception - function fails failed: Traceback (most recent call last):\n  File "basics.py", line 54, in evaluate\n    return divide(1)\n           ^^^^^^^^^\n  File "basics.py", line 48, in divide\n    return n // 0\n           ~~^^~~\nZeroDivisionError: integer division or modulo by zero

SELECT fails('text');
----
error: ODPS-0123131:User defined function exception - function fails failed: the result is a str, where its signature has INT

SELECT fails('large');
----
error: ODPS-0123131:User defined function exception - function fails failed: the result 2147483648 does not fit INT

SELECT fails('object');
----
error: ODPS-0123131:User defined function exception - function fails failed: ValueError: the result <class 'ellipsis'> is no INT

SELECT fails('stop');
----
error: ODPS-0123131:User defined function exception - function fails failed: RuntimeError: the function raised StopIteration

SELECT fails('exit');
----
error: ODPS-0123131:User defined function exception - function fails failed: Traceback (most recent call last):\n  File "basics.py", line 58, in evaluate\n    sys.exit(3)\nSystemExit: 3

-- A branch that is not taken calls nothing.
SELECT IF(a = 'fine', fails(a), -1) FROM VALUES ('fine'), ('divide') t(a);
----
-1
0

CREATE FUNCTION bare AS 'basics.Bare' USING 'basics.py';
SELECT bare(1);
----
error: ODPS-0130071:[2,8] Semantic analysis exception - function bare cannot be called: its class needs a signature, such as @annotate('bigint,string->double')

CREATE FUNCTION absent AS 'basics.Absent' USING 'basics.py';
SELECT absent(1);
----
error: ODPS-0123131:[2,8] User defined function exception - function absent failed: AttributeError: module 'basics' has no attribute 'Absent'

CREATE TEMPORARY FUNCTION broken AS 'inline.F' USING
#CODE ('lang'='PYTHON', 'filename'='inline')
print "python 2"
#END CODE;
SELECT broken(1);
----
error: ODPS-0123131:[5,8] User defined function exception - function broken failed: File "inline.py", line 1\n    print "python 2"\n    ^^^^^^^^^^^^^^^^\nSyntaxError: Missing parentheses in call to 'print'. Did you mean print(...)?

-- SQL functions, views and other projects can call one.
CREATE SQL FUNCTION twice(@a BIGINT) AS plus(@a, @a);
CREATE VIEW doubled AS SELECT twice(21) AS n;
CREATE PROJECT other;
USE other;
SELECT default:plus(n, 1) FROM default.doubled;
----
43

-- A function that keeps state has one instance for each call, which sees every row.
CREATE FUNCTION counter AS 'basics.Counter' USING 'basics.py';
SELECT COUNT(DISTINCT a), MAX(a), MAX(b) FROM (SELECT counter(n) AS a, counter(-n) AS b FROM (SELECT EXPLODE(SEQUENCE(1, 5000)) AS n) s) t;
----
5000 | 5000 | 5000

-- It sees them in the order of a sort below, even where the engine would use several threads.
SELECT COUNT(*) FROM (SELECT n, counter(n) AS place FROM (SELECT n FROM (SELECT EXPLODE(SEQUENCE(1, 400000)) AS n) s SORT BY n DESC) sorted) t WHERE n + place <> 400001;
----
0

DESC FUNCTION plus;
----
CREATE FUNCTION plus AS 'basics.Plus' USING 'basics.py'
PLUS(BIGINT, BIGINT) -> BIGINT
A Python scalar function. Its results may be reused.

DESC FUNCTION counter;
----
CREATE FUNCTION counter AS 'basics.Counter' USING 'basics.py'
COUNTER(BIGINT) -> BIGINT
A Python scalar function. It is volatile, and never reused, as evaluate() changes self.rows.

SHOW FUNCTIONS LIKE 'plu*';
----
plus

CREATE FUNCTION plus AS 'basics.Plus' USING 'basics.py';
----
error: ODPS-0130071:[1,17] Semantic analysis exception - function default.plus already exists; use CREATE OR REPLACE

CREATE FUNCTION IF NOT EXISTS plus AS 'basics.Show' USING 'basics.py';
SELECT plus(1, 1);
----
2

CREATE FUNCTION upper AS 'basics.Plus' USING 'basics.py';
----
error: ODPS-0130071:[1,17] Semantic analysis exception - upper is the name of a built-in function

CREATE FUNCTION f AS 'com.example.F' USING 'f.jar';
----
error: ODPS-0130071:[1,1] Semantic analysis exception - a function written in Java is not supported

DROP FUNCTION plus;
SELECT plus(1, 1);
----
error: ODPS-0130071:[2,8] Semantic analysis exception - function plus cannot be resolved

-- basics.py --
import collections
import datetime
import decimal
import enum
import sys

from odps.udf import annotate

EVERY = """struct<a:tinyint,b:smallint,c:int,d:bigint,e:float,f:double,g:boolean,h:string,i:binary,j:decimal(4,1),k:decimal(9,2),
l:decimal(18,3),m:decimal,n:date,o:datetime,p:timestamp,q:timestamp_ntz,r:array<array<string>>,s:map<string,struct<z:bigint>>>"""

@annotate("bigint, bigint -> bigint")
class Plus(object):
    def evaluate(self, a, b):
        print("printed", a)
        return -1 if a is None else a + b

@annotate("*->string")
class Show:
    def evaluate(self, *args):
        return repr(args)

@annotate("->double")
class Answer:
    def evaluate(self):
        return 42

@annotate(EVERY + "->" + EVERY)
class Same:
    def evaluate(self, v):
        return v

@annotate("->struct<a:map<string,bigint>,b:array<double>,c:decimal(5,2),d:datetime,e:string>")
class Loose:
    def evaluate(self):
        noon = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.timezone.utc)
        return dict(a=collections.Counter("aab"), b=(1, decimal.Decimal("0.5")), c=1.005, d=noon, e="é".encode())

class Colour(str, enum.Enum):
    RED = "red"

@annotate("->varchar(10)")
class Tag:
    def evaluate(self):
        return Colour.RED

def divide(n):
    return n // 0

@annotate("string->int")
class Fails:
    def evaluate(self, how):
        if how == "divide":
            return divide(1)
        if how == "stop":
            next(iter([]))
        if how == "exit":
            sys.exit(3)
        return {"text": "1", "large": 1 << 31, "object": Ellipsis.__class__, "fine": 0}[how]

class Bare:
    def evaluate(self, a):
        return a

@annotate("bigint->bigint")
class Counter:
    def __init__(self):
        self.rows = 0

    def evaluate(self, _):
        self.rows += 1
        return self.rows
