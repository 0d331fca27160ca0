# A shop, with most of what a dump can hold.
CREATE TABLE `Users` (
  id int(11) unsigned zerofill NOT NULL AUTO_INCREMENT,
  `Full Name` varchar(40) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT 'it\'s' COMMENT "a, b",
  größe double,
  mood enum('glad', 'sad; really'),
  tags set('a', 'b'),
  place point NOT NULL,
  `key` text,
  secret int INVISIBLE,
  joined datetime(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  old int,
  PRIMARY KEY (id) USING BTREE,
  UNIQUE KEY by_name (`Full Name`(10)),
  SPATIAL KEY by_place (place),
  FULLTEXT KEY by_key (`key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COMMENT='who; why';
CREATE TABLE orders (
  id bigint,
  user_id int unsigned,
  total decimal(8, 2) CHECK (total > 0),
  doubled decimal(9, 2) AS (total * 2) VIRTUAL,
  CONSTRAINT PRIMARY KEY (id, user_id)
);
ALTER TABLE orders ADD CONSTRAINT buyer FOREIGN KEY (user_id) REFERENCES Users (ID), ADD INDEX (total);
CREATE TABLE events (day date, note text)
  PARTITION BY RANGE (year(day)) (PARTITION old VALUES LESS THAN (2020));
CREATE TABLE drafts LIKE events;
ALTER TABLE drafts CHANGE note body mediumtext, ADD (author int, pages int), MODIFY day datetime;
ALTER TABLE Users DROP old;
RENAME TABLE Users TO People;
CREATE VIEW spending AS SELECT p.`Full Name`, o.* FROM People p JOIN orders o ON p.id = o.user_id;
CREATE ALGORITHM = TEMPTABLE SQL SECURITY INVOKER VIEW biggest (who, spent) AS
  SELECT `Full Name`, sum(total) FROM spending GROUP BY 1;
CREATE TABLE copied AS SELECT day, note FROM events;
CREATE FUNCTION taxed(amount decimal(8, 2)) RETURNS decimal(8, 2) DETERMINISTIC RETURN amount * 1.2;
DELIMITER $$
CREATE FUNCTION purge_all() RETURNS int MODIFIES SQL DATA BEGIN DELETE FROM events; RETURN 1; END$$
CREATE TRIGGER touched BEFORE UPDATE ON events FOR EACH ROW BEGIN SET NEW.note = 'a'; END$$
DELIMITER ;
INSERT INTO events VALUES ('2019-01-01', 'it\'s; CREATE TABLE ghost (g int);');
