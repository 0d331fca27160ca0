CREATE SCHEMA sales;
CREATE TYPE mood AS ENUM ('glad', 'sad; really');
CREATE SEQUENCE ids;
CREATE OR REPLACE TABLE Users (
    id UBIGINT PRIMARY KEY DEFAULT nextval('ids'),
    "Full Name" VARCHAR COLLATE nocase,
    größe DOUBLE,
    mood mood,
    home STRUCT(street TEXT, zip INT),
    scores MAP(TEXT, INT),
    tags TEXT[] DEFAULT ['a', 'b'],
    joined TIMESTAMPTZ DEFAULT now(),
    is_active BOOLEAN,
);
CREATE TABLE orders (id INT, user_id UBIGINT REFERENCES users (ID), total DECIMAL(8, 2));
CREATE TABLE sales.notes (body TEXT, old INT);
ALTER TABLE sales.notes RENAME old TO pages;
ALTER TABLE sales.notes ADD COLUMN written DATE;
CREATE VIEW spending AS SELECT * EXCLUDE (home) FROM users JOIN orders USING (id);
CREATE TABLE copied AS FROM sales.notes;
CREATE MACRO taxed(amount, rate := 0.2) AS amount * (1 + rate);
CREATE MACRO spread(x) AS max(x) - min(x);
