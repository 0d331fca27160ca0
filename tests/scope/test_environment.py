import json
import random
import tracemalloc

import pytest
from support import accepts

import gramask as gm
from gramask.scope import Environment, Fragment, Symbol, reference, seeded

SEED = {
    "n": "var",
    "A": {"sort": "buffer", "shape": [2, 2]},
    "B": {"sort": ["buffer", "var"], "shape": [4], "layout": {"order": ["row"]}},
    "hdr": {"sort": None, "members": {"ttl": "field"}},
}


def test_a_seed_gives_sorts_attributes_and_members():
    env = Environment(SEED)
    assert list(env) == ["A", "B", "hdr", "n"]
    assert env.names("var") == ["B", "n"]
    assert env.names(["buffer", "other"], shape=[2, 2]) == ["A"]
    assert env.names(layout={"order": ["row"]}) == ["B"]
    assert env["hdr"].members["ttl"] == Symbol("ttl", "field")
    assert json.loads(json.dumps(env.to_data())) == SEED


def test_an_inner_name_hides_an_outer_one_until_its_scope_ends():
    outer = Environment(SEED).declare("x", "var")
    inner = outer.enter().declare("n", "buffer").note("last", "n")
    assert inner.names("var") == ["B", "x"] and len(inner) == 5 and inner.depth == 1
    assert inner.is_local("n") and not inner.is_local("x") and outer.is_local("n")
    assert inner.leave().noted("last") == "n"
    assert inner.leave().note("last", None) == outer
    with pytest.raises(gm.UsageError, match="outermost"):
        outer.leave()


def test_equality_ignores_the_order_of_declarations_but_not_their_scope():
    names = [f"n{index}" for index in range(600)]
    first, second = Environment().enter(), Environment().enter().declare("n5", "old")
    for one, other in zip(names, random.Random(0).sample(names, len(names)), strict=True):
        first, second = first.declare(one, "var"), second.declare(other, "var")
    assert first == second and hash(first) == hash(second)
    assert first.names() == sorted(names)
    assert first.declare("x").enter() != first.enter().declare("x")


def test_ten_times_the_names_do_not_make_a_declaration_much_larger():
    def cost(count):
        env = Environment()
        for index in range(count):
            env = env.declare(f"n{index}", "var")
        tracemalloc.start()
        kept = [env.declare(f"more{index}", "var") for index in range(200)]
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size / len(kept)

    assert cost(5000) < 2 * cost(500)


@pytest.mark.parametrize(
    ("seed", "message"),
    [
        ("abc", "must map names to sorts"),
        ({"": "var"}, "not empty"),
        ({"\ud800": "var"}, "must be text"),
        ({"a": {"members": {"b/c": 5}}}, "at #/a/members/b~1c: a sort must be"),
        ({"a": {"shape": {1}}}, "JSON data or hashable"),
        ([["a"]], "must be text"),
    ],
)
def test_a_bad_seed_is_named(seed, message):
    with pytest.raises(gm.GrammarError, match=message):
        Environment(seed)


def test_fragments_narrow_in_the_papers_order():
    levels = [
        (Fragment.open(), {"ghost", "A", "B", "hdr", "n"}),
        (Fragment(), {"A", "B", "hdr", "n"}),
        (Fragment(["buffer", "var"]), {"A", "B", "n"}),
        (Fragment("buffer"), {"A", "B"}),
        (Fragment("buffer", shape=[4]), {"B"}),
        (Fragment("buffer", shape=[4], pinned=["B", "n", "ghost"]), {"B"}),
    ]
    env = Environment(SEED)
    for index, (fragment, names) in enumerate(levels):
        for grammar in fragment.tighten(env), seeded(reference(fragment), env):
            assert {name for name in levels[0][1] if accepts(grammar, name)} == names
        refined = [fragment.refines(other) for other, _ in levels]
        assert refined == [other <= index for other in range(len(levels))]
    assert Fragment("table").tighten(env) is None
    assert Fragment.open("[a-z]+").refines(Fragment.open())
    assert not Fragment.open().refines(Fragment.open("[a-z]+"))


def test_a_policy_picks_a_fragment_from_the_environment():
    slot = reference(lambda env: Fragment("var") if env.names("var") else Fragment.open())
    assert accepts(slot, "ghost")
    assert not accepts(seeded(slot, Environment(SEED)), "ghost")
