"""Random schemas, with `jsonschema` as the judge in both directions."""

import json
import os
import random
from fractions import Fraction

import jsonschema
import pytest
from entry_points import ENTRY_POINTS
from support import accepts, sample

import gramask as gm

SEEDS = int(os.environ.get("GRAMASK_SCHEMA_SEEDS", "30"))
SCHEMAS_PER_SEED = 10
DRAFTS = {
    4: "http://json-schema.org/draft-04/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
KEYS = ["a", "b", "ab", "é"]
STRINGS = [*KEYS, "", "ba", "abc", 'a"', "\t"]
NUMBERS = [-2, -1, 0, 1, 2, 3, 6, 10, 1.0, 0.5, -1.5, 2.25, 0.1]
PATTERNS = ["^a", "b", "^[ab]{2}", "a[bc]"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]


def random_value(rng, depth=2):
    kind = rng.randrange(7 if depth else 3)
    if kind < 3:
        return rng.choice([[None, True, False], NUMBERS, STRINGS][kind])
    if kind < 5:
        return [random_value(rng, rng.randrange(depth)) for _ in range(rng.randrange(4))]
    keys = rng.sample([*KEYS, "c"], rng.randrange(4))
    return {key: random_value(rng, rng.randrange(depth)) for key in keys}


def random_schema(rng, draft, depth, may_recur=False):
    def here():
        return random_schema(rng, draft, depth - 1, may_recur)

    def inside():
        return random_schema(rng, draft, depth - 1, True)

    def several(make):
        return [make() for _ in range(rng.randint(1, 3))]

    def by_name(names, make):
        return {name: make() for name in rng.sample(names, rng.randint(1, 2))}

    def names():
        return rng.sample(KEYS, rng.randint(1, 2))

    def count():
        return rng.randrange(4)

    def number():
        return rng.choice(NUMBERS)

    if draft > 4 and rng.random() < 0.06:
        return rng.random() < 0.6
    if may_recur and rng.random() < 0.06:
        return {"$ref": "#"}
    common = {
        "type": lambda: rng.sample(TYPES, rng.randint(1, 3)),
        "enum": lambda: several(lambda: random_value(rng, rng.randrange(2))),
    }
    scalars = {
        "minimum": number,
        "maximum": number,
        "multipleOf": lambda: rng.choice([2, 3, 0.5, 1.5, 10]),
        "minLength": count,
        "maxLength": count,
        "pattern": lambda: rng.choice(PATTERNS),
    }
    arrays = {"minItems": count, "maxItems": count}
    objects = {"required": names, "minProperties": count, "maxProperties": count}
    if draft > 4:
        common["const"] = lambda: random_value(rng, rng.randrange(2))
        scalars |= {"exclusiveMinimum": number, "exclusiveMaximum": number}
    if depth:
        common |= {key: lambda: several(here) for key in ("allOf", "anyOf", "oneOf")}
        common["not"] = here
        arrays |= {"items": inside, "uniqueItems": lambda: True}
        objects["properties"] = lambda: by_name(KEYS, inside)
        objects["patternProperties"] = lambda: by_name(PATTERNS, inside)
        objects["additionalProperties"] = lambda: rng.random() < 0.6 and inside()
        if draft > 4:
            common["if"] = here
            arrays["contains"] = inside
            objects["propertyNames"] = lambda: random_schema(rng, draft, 0)
        if draft == 2020:
            arrays |= {"prefixItems": lambda: several(inside), "unevaluatedItems": inside}
            objects["dependentRequired"] = lambda: by_name(KEYS, names)
            objects["dependentSchemas"] = lambda: by_name(KEYS, here)
            objects["unevaluatedProperties"] = lambda: rng.random() < 0.6 and inside()
        else:
            objects["dependencies"] = lambda: by_name(KEYS, rng.choice([names, here]))
    makers = common | rng.choice([scalars, arrays, objects, objects])
    schema = {key: makers[key]() for key in rng.sample(list(makers), rng.randint(1, 3))}
    if depth and rng.random() < 0.1:
        schema["oneOf"] = [
            {
                "type": "object",
                "properties": {"a": {"enum": several(lambda: random_value(rng, 0))}, "b": inside()},
                "required": rng.choice([["a"], ["a"], ["b"]]),
            }
            for _ in range(3)
        ]
    if "if" in schema:
        schema |= by_name(["then", "else"], here)
    if "contains" in schema and draft == 2020 and rng.random() < 0.6:
        schema |= by_name(["minContains", "maxContains"], count)
    if isinstance(schema.get("items"), dict) and draft < 2020 and rng.random() < 0.4:
        schema |= {"items": several(inside), "additionalItems": inside()}
    return schema


def decimal_multiple_of(validator, step, value, _schema):
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield jsonschema.ValidationError("not a multiple")


def random_cases(rng):
    """Schemas, each with its validator and some values."""
    for _ in range(SCHEMAS_PER_SEED):
        draft = rng.choice([4, 7, 2020, 2020])
        schema = random_schema(rng, draft, rng.randint(1, 3))
        if isinstance(schema, bool):
            continue
        validator = jsonschema.validators.validator_for({"$schema": DRAFTS[draft]})
        judge = jsonschema.validators.extend(validator, {"multipleOf": decimal_multiple_of})(schema)
        yield {"$schema": DRAFTS[draft], **schema}, judge, [random_value(rng) for _ in range(40)]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_grammar_and_validator_agree(seed):
    rng = random.Random(seed)
    for schema, judge, values in random_cases(rng):
        try:
            grammar = gm.json_schema(schema, any_order=True, max_whitespace=1)
        except gm.GrammarError as error:
            if "nothing satisfies" in error.reason:
                assert not any(map(judge.is_valid, values)), schema
            else:
                assert error.reason.startswith("cannot enforce"), schema
            continue
        is_narrowed = any("key" in w and "keyword" not in w for w in grammar.warnings)
        for value in values:
            is_accepted = accepts(grammar, json.dumps(value, ensure_ascii=rng.random() < 0.5))
            if is_accepted or not is_narrowed:
                assert is_accepted == judge.is_valid(value), (schema, value)
        for generator in (grammar, gm.json_schema(schema, separators=(",", ":"))):
            for text in filter(None, (sample(generator, rng) for _ in range(3))):
                assert judge.is_valid(json.loads(text)), (schema, text)


def with_options(**options):
    return lambda schema: (str, gm.json_schema(schema, **options))


NARROWINGS = [
    *ENTRY_POINTS,
    with_options(),
    with_options(any_order=False),
    with_options(for_generation=True, any_order=True),
    with_options(for_generation=True, require_all=True, unique_keys=False),
]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_entry_point_admits_an_invalid_value(seed):
    rng = random.Random(seed)
    for schema, judge, values in random_cases(rng):
        texts = [json.dumps(value) for value in values]
        texts += [json.dumps(json.loads(text, parse_int=float)) for text in texts]
        invalid = [text for text in texts if not judge.is_valid(json.loads(text))]
        for entry_point in NARROWINGS:
            try:
                output, grammar = entry_point(schema)
            except gm.GrammarError as error:
                assert "nothing satisfies" in error.reason or "cannot enforce" in error.reason
                continue
            assert [text for text in invalid if accepts(grammar, output(text))] == [], schema
            if output is str and (text := sample(grammar, rng)):
                assert judge.is_valid(json.loads(text)), (schema, text)
