-- @param days=7
SELECT '${bizdate}', ${days}, GETDATE();

SELECT ${day};

-- A syntax error anywhere runs nothing.
CREATE TABLE early (n BIGINT);
SELEC 1;

-- Any other error keeps what was done before it.
CREATE TABLE a (n BIGINT NOT NULL);
CREATE TABLE b (n BIGINT NOT NULL);
INSERT INTO a VALUES (1);
INSERT INTO b VALUES (NULL);
CREATE TABLE late (n BIGINT);

SHOW TABLES;
SELECT * FROM a;

-- In script mode the writes commit together, and no rows are shown until they have.
SET odps.sql.submit.mode=script;
INSERT INTO a VALUES (2);
SELECT 'too soon';
INSERT INTO b VALUES (NULL);

SET odps.sql.submit.mode=script;
@old := SELECT * FROM a;
IF ((SELECT COUNT(*) FROM @old) = 1) BEGIN
  INSERT INTO a SELECT n + 10 FROM @old;
  INSERT INTO b SELECT n + 20 FROM @old;
END ELSE INSERT INTO b VALUES (0);

SELECT * FROM a UNION ALL SELECT * FROM b;

-- @notes
SET odps.progressive.enabled=true;
SET odps.stage.mapper.split.size=64;
SET;

SET odps.sql.hive.compatible=maybe;

SETPROJECT odps.sql.timezone=Mars/Olympus;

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

SELECT n, GETDATE() FROM west.a;

USE west;
SELECT * FROM a;

USE west;
SELECT * FROM a WHERE ds > '0';

USE wset;

EXPLAIN INSERT OVERWRITE TABLE a SELECT n FROM west.a WHERE ds = '1' AND n > 0;
