-- @param days=7
SELECT '${bizdate}', ${days}, GETDATE();
----
20250107 | 7 | 2025-01-08 02:00:00

SELECT ${day};
----
error: ODPS-0130161:[1,8] Parse exception - parameter ${day} has no value; did you mean days?

-- A syntax error anywhere runs nothing.
CREATE TABLE early (n BIGINT);
SELEC 1;
----
error: ODPS-0130161:[3,1] Parse exception - invalid token 'SELEC'; did you mean SELECT?

-- Any other error keeps what was done before it.
CREATE TABLE a (n BIGINT NOT NULL);
CREATE TABLE b (n BIGINT NOT NULL);
INSERT INTO a VALUES (1);
INSERT INTO b VALUES (NULL);
CREATE TABLE late (n BIGINT);
----
error: ODPS-0121095:Invalid arguments - column n of table default.b is NOT NULL, but a row has NULL there

SHOW TABLES;
SELECT * FROM a;
----
a
b
1

-- In script mode the writes commit together, and no rows are shown until they have.
SET odps.sql.submit.mode=script;
INSERT INTO a VALUES (2);
SELECT 'too soon';
INSERT INTO b VALUES (NULL);
----
error: ODPS-0121095:Invalid arguments - column n of table default.b is NOT NULL, but a row has NULL there

SET odps.sql.submit.mode=script;
@old := SELECT * FROM a;
IF ((SELECT COUNT(*) FROM @old) = 1) BEGIN
  INSERT INTO b SELECT n + 20 FROM @old;
  INSERT INTO a SELECT n + 10 FROM @old;
END ELSE INSERT INTO b VALUES (0);

SELECT * FROM a UNION ALL SELECT * FROM b;
----
1
11
21

-- @notes
SET odps.progressive.enabled=true;
SET odps.stage.mapper.split.size=64;
SET;
----
odps.progressive.enabled=true
odps.stage.mapper.split.size=64
note: ignored the unknown setting odps.progressive.enabled; did you mean odps.progressive.enable?

SET odps.sql.hive.compatible=maybe;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - setting odps.sql.hive.compatible cannot be "maybe": it accepts true or false

SETPROJECT odps.sql.timezone=Mars/Olympus;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - setting odps.sql.timezone cannot be "Mars/Olympus": it accepts an IANA time zone, such as Asia/Shanghai

-- A SET outranks the project, and each project has its own settings and tables.
CREATE PROJECT west;
USE west;
SETPROJECT odps.sql.timezone=America/New_York;
SETPROJECT odps.sql.allow.fullscan=false;
CREATE TABLE a (n BIGINT) PARTITIONED BY (ds STRING);
INSERT INTO a PARTITION (ds = '1') SELECT * FROM default.b;
SELECT GETDATE();
SET odps.sql.timezone=UTC;
SELECT GETDATE();
DESC PROJECT west;
SHOW PROJECTS;
----
2025-01-07 13:00:00
2025-01-07 18:00:00
Project:    west
Created:    2025-01-07 13:00:00
Time zone:  America/New_York
''
Properties:
  odps.sql.allow.fullscan=false
  odps.sql.timezone=America/New_York
default
west

SELECT n, GETDATE() FROM west.a;
----
21 | 2025-01-08 02:00:00

USE west;
SELECT * FROM a;
----
error: ODPS-0130071:[2,1] Semantic analysis exception - table west.a would be scanned in full; add a condition on its partitions, or set odps.sql.allow.fullscan=true

USE west;
SELECT * FROM a WHERE ds > '0';
----
21 | 1

USE wset;
----
error: ODPS-0130071:[1,1] Semantic analysis exception - project wset does not exist; did you mean west?

EXPLAIN INSERT OVERWRITE TABLE a SELECT n FROM west.a WHERE ds = '1' AND n > 0;
----
Overwrite default.a:
Project n
  Filter (n > 0)
    Scan west.a (n, ds) partitions where (ds = '1')
