"""GraphQL, with graphql-core as the judge in both directions."""

import json

import graphql as gql
import pytest
from scope_checks import check

import gramask as gm
from benchmarks.scoped.graphql_queries import valid_documents

SDL = """
directive @tag(name: String!) repeatable on FIELD | QUERY
scalar JSON
enum Order { NEW OLD }
input Filter { text: String, after: Int!, any: [Filter!], order: Order = NEW }
input Key @oneOf { id: ID, name: String }
input Where @oneOf { not: Where, all: [Where!] }
extend type Query { count(where: Where): Int }
interface Node { id: ID! }
union Hit = User | Post
type User implements Node { id: ID!, name: String, posts(filter: Filter, first: Int! = 9): [Post!] }
type Post implements Node { id: ID!, title: String, likes: Int, author: User }
type Orphan { id: ID }
type Query { me: User, node(id: ID!): Node, user(key: Key!): User, search(in: [Order!]): [Hit] }
type Mutation { rate(stars: Float!, extra: JSON): Post }
type Subscription { posted(by: ID): Post }
"""
SCHEMA = gql.build_schema(SDL)
GRAMMAR = gm.languages.graphql.grammar(SDL)


@pytest.mark.parametrize(
    "text",
    [
        "{me{posts{author{name}title}}}",
        "{me{posts(filter:{after:1 any:[{after:2}{after:3}]}first:1){id@skip(if:true)title}}}",
        "query($a:Order!$b:Order!){search(in:[NEW$a$b]){__typename}}",
        "{count(where:{all:[]})a:count(where:{not:{all:[]}})count(where:{all:[]})me{id}}",
        "{ me { posts(filter: {after: 1¦text: null}) { id } } }",
        "{ me { email ¦} }",
        "{ me ¦} ",
        "{ me { name ¦{",
        "{ node ¦{ id } }",
        '{ node(id: "1", ¦id: 2) { id } }',
        "{ node(id: 1¦.5) { id } }",
        "{ node(id: ¦null) { id } }",
        "{ me { posts(first: 214748364¦8) { id } } }",
        "{ me { posts(filter: {after: 1, any: {after: 2, order: OLD}}) { id } } }",
        '{ me { posts(filter: {text: """a \\""" "b" """ ¦}) { id } } }',
        "{ search(in: [NEW ¦BEST]) { __typename } }",
        "{ search { ... on Node { id } ... on Post { x: title } ... on User { x: name } } }",
        "{ search { ... on Post { x: likes } ... on User { x¦: name } } }",
        "{ me { ... on ¦Post { id } } }",
        '{ user(key: {id: 1, ¦name: "a"}) { id } }',
        "{ user(key: {¦}) { id } }",
        "{ node(id: 1) { id } node(id: 1) { id } b: node(id: 2) { id } node(id: ¦2) { id } }",
        "{ a: me { x: id } a: me { x: ¦name } }",
        '{ me @tag(name: "a") @tag(name: "b") @skip(if: true) @¦skip(if: true) { id } }',
        "mutation { rate(stars: 4, extra: {a: [1, B, null]}) { id } }",
        "mutation { rate(stars: -9.5e+307, extra: [1e-320, 12e150]) { id } }",
        "subscription { posted { id } ¦again: posted { id } }",
        "query ($n: Int) { me { posts(first: $n) { id } } }",
        "query ($n: ID = 1) { node(id: $n) { id } }",
        "query ($n: Int) { node(id: ¦$n) { id } }",
        "query ($n: F¦loat) { me { id } }",
        "query ($n: Int) { me { id } ¦}",
        "query ($n: Int) { me { ...F } } fragment F on User { id ¦}",
        "fragment F on User { posts(first: $n) { id } } query ($n: Int) { me { ...F } }",
        "fragment F on User { posts(first: $n) { id } } ¦{ me { ...F } }",
        "{ me { ...A } } fragment B on Post { id } fragment A on User { posts { ...B } }",
        "{ me { ...A } } fragment A on ¦Post { id }",
        "{ me { ...A } } fragment A on User { ...A¦ }",
        "{ me { ...A } }¦",
        "{ me { id } } ¦fragment A on User { id }",
        "fragment A on ¦Orphan { id } { me { id } }",
        "{ me { id } } ¦query B { me { id } }",
        "query A { me { id } } query A¦ { me { id } }",
        gql.get_introspection_query(),
    ],
)
def test_verdicts(text):
    check(GRAMMAR, text)
    try:
        is_valid = not gql.validate(SCHEMA, gql.parse(text.replace("¦", "")))
    except gql.GraphQLSyntaxError:
        is_valid = False
    assert is_valid == ("¦" not in text)


def test_valid_documents_are_accepted_and_walks_from_them_are_valid():
    examples = [text for text in valid_documents(SCHEMA, 30, 0) if "subscription" not in text]
    for text in gm.scope.check_language(GRAMMAR, examples=examples, walks=8, steps=25):
        for error in gql.validate(SCHEMA, gql.parse(text)):  # only what the docs list as unchecked
            is_merging = "conflict" in error.message and "fragment" in text
            assert is_merging or ("never used" in error.message and "subscription" in text), text


def test_every_form_of_a_schema_gives_the_same_language():
    result = gql.introspection_from_schema(SCHEMA)
    saved = "\ufeff" + SDL.replace("\n", "\r\n")
    for source in SCHEMA, result, {"data": result}, json.dumps(result), saved, saved.encode():
        check(gm.languages.graphql.grammar(source), "{ me { name } }", "{ me { nam ¦} }")


def test_open_names_keep_the_syntax():
    grammar = gm.languages.graphql.grammar(SDL, open_names=True)
    check(grammar, "query ($a: T) { b(c: D) { e ...F } }", "{ b(c: ¦) }")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("type Query {\n  a Int }", "line 2"),
        ("type Query { a: Missing }", "Missing"),
        ("type A { a: Int }", "no query type"),
        ("type Query { a(e: E): Int } enum E", "E has no value"),
        ("type Query { a(b: B!): Int } input B { b: B! }", "B would never end"),
        ("type Query { a(b: B): Int } input B @oneOf { b: B }", "B would never end"),
        ({"errors": []}, "no GraphQL schema"),
        (None, "a GraphQL schema"),
    ],
)
def test_bad_schemas_are_named(source, message):
    with pytest.raises(gm.GrammarError, match=message):
        gm.languages.graphql.grammar(source)


def _chain(length, fields):
    inputs = (f"input I{i} {{ {fields.format(i + 1)} }}" for i in range(length))
    return f"type Query {{ a(i: I0!): Int }} input I{length} {{ a: Int }} {' '.join(inputs)}"


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (f"type Query {{ a(b: {'[' * 30}Int{']' * 30}): Int }}", "grammar_size"),
        (f"type Query {{ a: {'[' * 3000}Int{']' * 3000} }}", "nesting"),
        (_chain(30, "a: I{0}!, b: I{0}!"), "nesting"),
        (_chain(120, "a: I{}!"), "nesting"),
        (f"type Query {{ a: E }} enum E {{ {'A ' * 20_000} }}", "grammar_size"),
        ("type Query { a: Int }" + " " * 100_000, "source_size"),
    ],
    ids=range(6),
)
def test_a_schema_is_within_the_limits(source, limit):
    limits = gm.Limits(source_size=100_000, grammar_size=100_000)
    with limits, pytest.raises(gm.LimitError) as caught:
        gm.languages.graphql.grammar(source)
    assert caught.value.limit == limit
