/* A shop; /* with a nested comment */ and most of what a dump can hold. */
CREATE SCHEMA sales;
CREATE TYPE mood AS ENUM ('glad', 'sad; really');
CREATE TYPE address AS (street text, zip int);
CREATE DOMAIN price AS numeric(8, 2) CHECK (VALUE > 0);
CREATE TABLE Users (
    id bigserial PRIMARY KEY,
    "Full Name" character varying(40) COLLATE "C" NOT NULL DEFAULT E'it\'s',
    größe double precision,
    mood mood,
    home address,
    tags text[] DEFAULT ARRAY['a', 'b']::text[],
    flags bit varying(3),
    pause interval day to second(2),
    key text,
    joined timestamp(3) with time zone DEFAULT now(),
    is_active boolean,
    old int,
    span int4range,
    CONSTRAINT positive CHECK (größe > 0) NO INHERIT,
    EXCLUDE USING gist (span WITH &&)
);
CREATE UNLOGGED TABLE sales.orders (
    id int GENERATED ALWAYS AS IDENTITY,
    user_id bigint REFERENCES users ON DELETE CASCADE,
    total price,
    doubled numeric GENERATED ALWAYS AS (total * 2) STORED
);
ALTER TABLE ONLY sales.orders ADD CONSTRAINT orders_key PRIMARY KEY (id, user_id);
CREATE TABLE events (day date, note text) PARTITION BY RANGE (day);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE notes (body text);
CREATE TABLE long_notes (pages smallint) INHERITS (notes);
CREATE TABLE homes OF address;
CREATE TABLE drafts (LIKE notes INCLUDING ALL, author bigint);
CREATE TABLE gone (a int);
CREATE VIEW gone_too AS SELECT a FROM gone;
DROP TABLE gone CASCADE;
ALTER TABLE drafts ADD FOREIGN KEY (author) REFERENCES users (id), ADD COLUMN IF NOT EXISTS body int;
ALTER TABLE notes ADD COLUMN written date;
ALTER TABLE users DROP COLUMN old, ALTER COLUMN key TYPE int USING length(key);
ALTER TABLE users RENAME id TO user_id;
ALTER TABLE users RENAME TO people;
CREATE VIEW spending WITH (security_barrier) AS
    SELECT p."Full Name", o.*, count(*) OVER () FROM people p JOIN sales.orders o USING (user_id);
CREATE MATERIALIZED VIEW totals (who) AS
    WITH t AS (SELECT user_id, sum(total) AS spent FROM sales.orders GROUP BY 1) SELECT * FROM t
    WITH NO DATA;
CREATE TABLE copied AS SELECT body, written FROM notes;
CREATE FUNCTION taxed(amount numeric, rate numeric DEFAULT 0.2) RETURNS numeric
    LANGUAGE sql IMMUTABLE AS $body$ SELECT amount * (1 + rate); $body$;
CREATE FUNCTION best(n int) RETURNS TABLE (who bigint, spent numeric) STABLE
    BEGIN ATOMIC SELECT user_id, total FROM sales.orders LIMIT n; END;
CREATE FUNCTION purge() RETURNS int LANGUAGE sql AS 'DELETE FROM notes; SELECT 1';
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER touched BEFORE UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION touch();
CREATE INDEX ON notes (lower(body));
COMMENT ON TABLE notes IS 'CREATE TABLE ghost (g int);';
GRANT SELECT ON notes TO PUBLIC;
INSERT INTO notes VALUES ('it''s; CREATE TABLE ghost (g int); \');
