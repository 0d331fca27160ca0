--
-- PostgreSQL database dump
--

\restrict zcVeCMf8IShbafcP7P14lGy0G5sxI9Cgw7q6n7TLZMko9gXBcCjftrE072b77fa

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: sales; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA sales;


ALTER SCHEMA sales OWNER TO postgres;

--
-- Name: address; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.address AS (
	street text,
	zip integer
);


ALTER TYPE public.address OWNER TO postgres;

--
-- Name: mood; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.mood AS ENUM (
    'glad',
    'sad; really'
);


ALTER TYPE public.mood OWNER TO postgres;

--
-- Name: price; Type: DOMAIN; Schema: public; Owner: postgres
--

CREATE DOMAIN public.price AS numeric(8,2)
	CONSTRAINT price_check CHECK ((VALUE > (0)::numeric));


ALTER DOMAIN public.price OWNER TO postgres;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: orders; Type: TABLE; Schema: sales; Owner: postgres
--

CREATE UNLOGGED TABLE sales.orders (
    id integer NOT NULL,
    user_id bigint NOT NULL,
    total public.price,
    doubled numeric GENERATED ALWAYS AS (((total)::numeric * (2)::numeric)) STORED
);


ALTER TABLE sales.orders OWNER TO postgres;

--
-- Name: best(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.best(n integer) RETURNS TABLE(who bigint, spent numeric)
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT orders.user_id,
     orders.total
    FROM sales.orders
  LIMIT best.n;
END;


ALTER FUNCTION public.best(n integer) OWNER TO postgres;

--
-- Name: purge(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.purge() RETURNS integer
    LANGUAGE sql
    AS $$DELETE FROM notes; SELECT 1$$;


ALTER FUNCTION public.purge() OWNER TO postgres;

--
-- Name: taxed(numeric, numeric); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.taxed(amount numeric, rate numeric DEFAULT 0.2) RETURNS numeric
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT amount * (1 + rate); $$;


ALTER FUNCTION public.taxed(amount numeric, rate numeric) OWNER TO postgres;

--
-- Name: touch(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.touch() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RETURN NEW; END $$;


ALTER FUNCTION public.touch() OWNER TO postgres;

--
-- Name: copied; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.copied (
    body text,
    written date
);


ALTER TABLE public.copied OWNER TO postgres;

--
-- Name: drafts; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.drafts (
    body text,
    author bigint
);


ALTER TABLE public.drafts OWNER TO postgres;

--
-- Name: events; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.events (
    day date,
    note text
)
PARTITION BY RANGE (day);


ALTER TABLE public.events OWNER TO postgres;

--
-- Name: events_old; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.events_old (
    day date,
    note text
);


ALTER TABLE public.events_old OWNER TO postgres;

--
-- Name: homes; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.homes OF public.address;


ALTER TABLE public.homes OWNER TO postgres;

--
-- Name: notes; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.notes (
    body text,
    written date
);


ALTER TABLE public.notes OWNER TO postgres;

--
-- Name: TABLE notes; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON TABLE public.notes IS 'CREATE TABLE ghost (g int);';


--
-- Name: long_notes; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.long_notes (
    pages smallint
)
INHERITS (public.notes);


ALTER TABLE public.long_notes OWNER TO postgres;

--
-- Name: people; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.people (
    user_id bigint NOT NULL,
    "Full Name" character varying(40) DEFAULT 'it''s'::character varying NOT NULL COLLATE pg_catalog."C",
    "größe" double precision,
    mood public.mood,
    home public.address,
    tags text[] DEFAULT ARRAY['a'::text, 'b'::text],
    flags bit varying(3),
    pause interval day to second(2),
    key integer,
    joined timestamp(3) with time zone DEFAULT now(),
    is_active boolean,
    span int4range,
    CONSTRAINT positive CHECK (("größe" > (0)::double precision)) NO INHERIT
);


ALTER TABLE public.people OWNER TO postgres;

--
-- Name: spending; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.spending WITH (security_barrier='true') AS
 SELECT p."Full Name",
    o.id,
    o.user_id,
    o.total,
    o.doubled,
    count(*) OVER () AS count
   FROM (public.people p
     JOIN sales.orders o USING (user_id));


ALTER TABLE public.spending OWNER TO postgres;

--
-- Name: totals; Type: MATERIALIZED VIEW; Schema: public; Owner: postgres
--

CREATE MATERIALIZED VIEW public.totals AS
 WITH t AS (
         SELECT orders.user_id,
            sum((orders.total)::numeric) AS spent
           FROM sales.orders
          GROUP BY orders.user_id
        )
 SELECT t.user_id AS who,
    t.spent
   FROM t
  WITH NO DATA;


ALTER TABLE public.totals OWNER TO postgres;

--
-- Name: users_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

CREATE SEQUENCE public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER TABLE public.users_id_seq OWNER TO postgres;

--
-- Name: users_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: postgres
--

ALTER SEQUENCE public.users_id_seq OWNED BY public.people.user_id;


--
-- Name: orders_id_seq; Type: SEQUENCE; Schema: sales; Owner: postgres
--

ALTER TABLE sales.orders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME sales.orders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: events_old; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.events ATTACH PARTITION public.events_old FOR VALUES FROM (MINVALUE) TO ('2020-01-01');


--
-- Name: people user_id; Type: DEFAULT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.people ALTER COLUMN user_id SET DEFAULT nextval('public.users_id_seq'::regclass);


--
-- Name: people users_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.people
    ADD CONSTRAINT users_pkey PRIMARY KEY (user_id);


--
-- Name: people users_span_excl; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.people
    ADD CONSTRAINT users_span_excl EXCLUDE USING gist (span WITH &&);


--
-- Name: orders orders_key; Type: CONSTRAINT; Schema: sales; Owner: postgres
--

ALTER TABLE ONLY sales.orders
    ADD CONSTRAINT orders_key PRIMARY KEY (id, user_id);


--
-- Name: notes_lower_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX notes_lower_idx ON public.notes USING btree (lower(body));


--
-- Name: notes touched; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER touched BEFORE UPDATE ON public.notes FOR EACH ROW EXECUTE FUNCTION public.touch();


--
-- Name: drafts drafts_author_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_author_fkey FOREIGN KEY (author) REFERENCES public.people(user_id);


--
-- Name: orders orders_user_id_fkey; Type: FK CONSTRAINT; Schema: sales; Owner: postgres
--

ALTER TABLE ONLY sales.orders
    ADD CONSTRAINT orders_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.people(user_id) ON DELETE CASCADE;


--
-- Name: TABLE notes; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.notes TO PUBLIC;


--
-- PostgreSQL database dump complete
--

\unrestrict zcVeCMf8IShbafcP7P14lGy0G5sxI9Cgw7q6n7TLZMko9gXBcCjftrE072b77fa

