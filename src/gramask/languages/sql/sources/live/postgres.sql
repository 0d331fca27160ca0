-- All that a grammar needs, as one JSON text, which no driver's conversions can change.
-- Objects with an oid below 16384 are built in. JSON would write an oid as a string.
WITH RECURSIVE
built_in_family (type, family) AS (
  SELECT unnest(types::regtype[])::oid, family FROM (VALUES
    ('{text, varchar, bpchar, name}', 'text'),
    ('{int2, int4, int8, numeric, float4, float8}', 'number'),
    ('{date, timestamp, timestamptz}', 'time'),
    ('{bool}', 'boolean')
  ) AS listed (types, family)
),
base (type, base) AS (
  SELECT oid, oid FROM pg_type WHERE typtype <> 'd'
  UNION ALL
  SELECT t.oid, b.base FROM pg_type t JOIN base b ON t.typbasetype = b.type
),
family AS (SELECT b.type, b.base, f.family FROM base b JOIN built_in_family f ON f.type = b.base),
-- A type leaves its family if users gave it an operator or an implicit cast that the others lack.
altered (type) AS (
  SELECT castsource FROM pg_cast
  WHERE oid >= 16384 AND castcontext = 'i' AND casttarget < 16384
  UNION
  SELECT unnest(ARRAY[oprleft, oprright]) FROM pg_operator
  WHERE oid >= 16384
    AND oprname ~ '^([-+*/\x25^<=>]|<[=>]|>=|\|\||!?~~?\*?)$'
    AND oprright IN (SELECT type FROM family)
    AND (oprleft = 0 OR oprleft IN (SELECT type FROM family))
),
taken (type, family) AS (
  SELECT type, family FROM family
  UNION
  SELECT b.type, f.family
  FROM pg_cast c JOIN family f ON f.type = c.castsource JOIN base b ON b.base = c.casttarget
  WHERE c.castcontext = 'i'
  UNION
  SELECT t.oid, f.family FROM pg_type t, built_in_family f
  WHERE t.typtype = 'p' AND t.typname ~ '^any(element|nonarray|compatible(nonarray)?)?$'
),
extension_member AS (SELECT classid, objid FROM pg_depend WHERE deptype = 'e'),
namespace AS (
  SELECT oid, nspname, CASE WHEN oid = pg_my_temp_schema() THEN 'pg_temp' ELSE nspname END AS name
  FROM pg_namespace
  WHERE NOT pg_is_other_temp_schema(oid)
    AND (oid = pg_my_temp_schema() OR has_schema_privilege(oid, 'USAGE'))
),
key AS (
  SELECT k.conrelid, k.contype, k.conname, n.name AS schema, target.relname,
    ARRAY(
      SELECT attname FROM unnest(k.conkey) WITH ORDINALITY AS c (number, place)
      JOIN pg_attribute ON attrelid = k.conrelid AND attnum = number ORDER BY place
    ) AS columns,
    ARRAY(
      SELECT attname FROM unnest(k.confkey) WITH ORDINALITY AS c (number, place)
      JOIN pg_attribute ON attrelid = k.confrelid AND attnum = number ORDER BY place
    ) AS referenced
  FROM pg_constraint k
  LEFT JOIN pg_class target ON target.oid = k.confrelid
  LEFT JOIN namespace n ON n.oid = target.relnamespace
  WHERE k.conrelid >= 16384
    AND (k.contype = 'p' OR k.contype = 'f' AND k.conparentid = 0 AND n.oid IS NOT NULL)
),
keys AS (
  SELECT conrelid,
    json_agg(columns) FILTER (WHERE contype = 'p') -> 0 AS primary_key,
    json_agg(json_build_array(columns, schema, relname, referenced) ORDER BY conname)
      FILTER (WHERE contype = 'f') AS foreign_keys
  FROM key GROUP BY conrelid
),
relation AS (
  SELECT c.relname AS name, n.name AS schema,
    c.oid < 16384 OR c.relispartition
      OR ('pg_class'::regclass::oid, c.oid) IN (SELECT * FROM extension_member) AS is_system,
    ARRAY(
      SELECT json_build_array(attname, format_type(atttypid, atttypmod), atttypid::int8)
      FROM pg_attribute
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(c.oid, attnum, 'SELECT')
      ORDER BY attnum
    ) AS columns,
    coalesce(k.primary_key, '[]') AS primary_key,
    coalesce(k.foreign_keys, '[]') AS foreign_keys
  FROM pg_class c JOIN namespace n ON n.oid = c.relnamespace LEFT JOIN keys k ON k.conrelid = c.oid
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
    AND has_any_column_privilege(c.oid, 'SELECT')
    -- Options, settings and the text of queries may hold credentials.
    AND CASE n.name
      WHEN 'information_schema' THEN c.relname !~ '^_|_options$|^user_mappings$'
      WHEN 'pg_catalog' THEN c.relname ~ '(?x) ^pg_(
        attrdef | attribute | class | constraint | database | description | enum | extension
        | index | indexes | inherits | matviews | namespace | proc | sequences | stat_user_indexes
        | stat_user_tables | tables | timezone_names | trigger | type | views
      )$'
      ELSE c.relname <> 'pg_stat_statements'
    END
  ORDER BY is_system, n.name, c.relname
),
-- The functions that exist to serve an aggregate, an index, a type or an operator.
support (oid) AS (
  SELECT unnest(ARRAY[aggtransfn, aggcombinefn, aggmtransfn, aggminvtransfn])::oid FROM pg_aggregate
  UNION SELECT aggfinalfn FROM pg_aggregate
  UNION SELECT amproc FROM pg_amproc
  UNION SELECT unnest(ARRAY[typsend, typmodout])::oid FROM pg_type
  UNION SELECT unnest(ARRAY[rngcanonical, rngsubdiff])::oid FROM pg_range
  UNION SELECT objoid FROM pg_description
  WHERE classoid = 'pg_proc'::regclass AND description ~ '^(implementation of|deprecated|I/O|hash$)'
),
routine AS (
  SELECT p.proname AS name, p.prokind AS kind, o.origin,
    p.proargtypes::oid[]::int8[] AS parameters,
    p.pronargdefaults AS defaults,
    p.provariadic::int8 AS variadic,
    (SELECT aggnumdirectargs FROM pg_aggregate WHERE aggfnoid = p.oid AND aggkind <> 'n') AS direct,
    p.provolatile = 'v' AS is_volatile,
    p.proretset AS is_set,
    p.prorettype = 'record'::regtype AS gives_record,
    EXISTS (SELECT FROM pg_type WHERE typname = p.proname) AS names_a_type,
    CASE WHEN p.proretset AND r.typrelid <> 0 THEN ARRAY(
      SELECT json_build_array(attname, format_type(atttypid, atttypmod), atttypid::int8)
      FROM pg_attribute WHERE attrelid = r.typrelid AND attnum > 0 AND NOT attisdropped
      ORDER BY attnum
    ) ELSE ARRAY(
      SELECT json_build_array(a.name, format_type(a.type, NULL), a.type::int8)
      FROM unnest(p.proargnames, p.proallargtypes, p.proargmodes) AS a (name, type, mode)
      WHERE a.mode IN ('o', 'b', 't') AND a.name <> ''
    ) END AS results
  FROM pg_proc p JOIN pg_type r ON r.oid = p.prorettype,
    LATERAL (SELECT CASE
      WHEN p.oid < 16384 THEN 'built in'
      WHEN ('pg_proc'::regclass::oid, p.oid) IN (SELECT * FROM extension_member) THEN 'extension'
      ELSE 'user'
    END AS origin) o
  WHERE p.prokind <> 'p'
    AND p.pronamespace IN (
      SELECT oid FROM namespace WHERE nspname = ANY (current_schemas(true)) AND name <> 'pg_temp'
    )
    AND has_function_privilege(p.oid, 'EXECUTE')
    AND NOT p.proargtypes::oid[] || p.prorettype
      && '{internal, cstring, trigger, event_trigger, void}'::regtype[]::oid[]
    AND (
      o.origin = 'user' OR p.oid NOT IN (SELECT oid FROM support)
      OR p.proname IN ('isempty', 'range_merge', 'starts_with', 'jsonb_exists')
    )
)
SELECT json_build_object(
  'version', current_setting('server_version_num')::int / 10000,
  'search_path', ARRAY(
    SELECT n.name FROM unnest(current_schemas(true)) WITH ORDINALITY AS s (nspname, place)
    JOIN namespace n USING (nspname) ORDER BY place
  ),
  'tables', ARRAY(SELECT to_json(relation) FROM relation),
  'routines', ARRAY(SELECT to_json(routine) FROM routine),
  'families', ARRAY(
    SELECT json_build_array(type::int8, family) FROM family
    WHERE type NOT IN (SELECT type FROM altered)
      AND family NOT IN (SELECT family FROM built_in_family JOIN altered USING (type))
  ),
  'takes', ARRAY(SELECT json_build_array(type::int8, array_agg(family)) FROM taken GROUP BY type),
  'collations', ARRAY(
    SELECT collname FROM pg_collation WHERE pg_collation_is_visible(oid)
  ),
  'types', ARRAY(
    SELECT t.typname FROM pg_type t LEFT JOIN pg_class c ON c.oid = t.typrelid
    WHERE t.oid >= 16384 AND t.typcategory <> 'A' AND t.typisdefined
      AND coalesce(c.relkind, 'c') = 'c' AND pg_type_is_visible(t.oid)
  )
)::text
