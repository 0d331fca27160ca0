"""What a compilation is charged, and so its verdict, depends on the constraint alone."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import gramask as gm
from benchmarks.limits.cases import BYTES, array_of, nth_last, object_of, tool
from gramask import _core
from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.tools.notations import notation_of

WORD = {"type": "string", "pattern": r"^[A-Z]\w+$", "maxLength": 9}
RECORD = object_of(
    word=WORD,
    day={"type": "string", "format": "date"},
    size={"type": "number", "minimum": 0.5, "maximum": 1000},
    tags={**array_of({"enum": ["Ab", "b", "Cd"], **WORD}), "uniqueItems": True},
)
KEYS = {
    "oneOf": [
        {"required": [*"abc", key], "patternProperties": {f"[a-c{key}]": WORD}} for key in "xyz"
    ],
    "unevaluatedProperties": False,
}
TAG = {"begin": "<a>", "content": {"type": "json_schema", "json_schema": RECORD}, "end": "</a>"}
LARK = f'start: (NAME | "if" | %json {json.dumps(WORD)})+\nNAME: /[a-z]+/ & ~/.*q/\n%ignore " "'
LANGUAGE = '%gramask 1\nroot ::= ("let " @declare(var) ";" | @ref(var) /[0-9]+;/)+'
# They have parts in common, so each fills caches for the others.
COMPILATIONS = {
    "record": lambda: gm.json_schema(RECORD),
    "keys": lambda: gm.json_schema(KEYS),
    "regex": lambda: gm.regex(r"(?i)(?!ab)[A-Z]\w+"),
    "tools": lambda: gm.tools([tool(RECORD), tool(WORD, "g"), tool(WORD, "h")]),
    "tags": lambda: gm.structural_tag(
        {"type": "triggered_tags", "triggers": ["<a"], "excludes": ["a<"], "tags": [TAG]}
    ),
    "lark": lambda: gm.lark(LARK),
    "language": lambda: gm.scope.language(LANGUAGE).grammar({"x": "var"}),
}


@compile_budget.with_budget
def units_of(run):
    budget = _core.compile_budget.get()
    before = budget.left
    run()
    return before - budget.left


def costs(names):
    return {name: units_of(COMPILATIONS[name]) for name in names}


def tenant():
    return gm.Engine(BYTES).tenant()


def cold_costs():
    found = {}
    for name in COMPILATIONS:
        with tenant():
            found |= costs([name])
    return found


def test_a_cost_is_the_same_cold_on_retry_and_after_related_grammars():
    cold = cold_costs()
    assert all(cold.values())
    for order in list(COMPILATIONS), list(reversed(COMPILATIONS)):
        with tenant():
            assert costs(order) == costs(order) == cold


def test_a_cost_is_the_same_in_a_new_process_with_other_hashes():
    code = "import json, test_counted as t; print(json.dumps(t.costs(reversed(t.COMPILATIONS))))"
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONPATH": path}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert json.loads(printed) == cold_costs()


@pytest.mark.parametrize("name", ["record", "tools", "lark"])
def test_one_unit_decides_the_verdict_whatever_is_cached(name):
    def compiles(units):
        token = _core.compile_budget.set(compile_budget.Budget(units))
        try:
            return bool(COMPILATIONS[name]())
        except gm.LimitError:
            return False
        finally:
            _core.compile_budget.reset(token)

    with tenant():
        needed = costs([name])[name]
    with tenant():
        tries = [needed - 1, needed - 1, needed, needed - 1, needed]
        assert list(map(compiles, tries)) == [False, False, True, False, True]


def test_a_result_is_paid_for_once_even_if_it_is_evicted():
    runs = []

    @memoised(1)
    def inner(units):
        runs.append(units)
        compile_budget.spend(units)

    @memoised(1)
    def outer():
        compile_budget.spend(1)
        inner(10), inner(100)

    def run():
        outer(), inner(10), inner(100), inner(10), inner(100)

    outer()  # outside any budget
    assert [units_of(run), units_of(run), units_of(outer)] == [111, 111, 111]
    assert len(runs) == 6  # twice for each compilation that needed them


def test_a_cost_is_the_same_after_its_notation_was_evicted():
    offered = [tool(WORD), tool(array_of(WORD), "g")]
    with tenant():
        cold = units_of(lambda: gm.tools(offered))
    with tenant():
        gm.tools(offered[:1])
        for spaces in range(100, 170):
            notation_of("json", spaces, ())
        assert units_of(lambda: gm.tools(offered)) == cold


def test_low_limits_refuse_none_of_the_packages_own_patterns():
    built = compile_budget.built_once(lambda: gm.regex("((((a))))b"))
    with gm.Limits(nesting=1):
        assert units_of(built) == 0


def disjoint_patterns(bits):
    return [gm.regex(nth_last(bits, letter)["pattern"]).node for letter in "ab"]


def test_a_search_does_not_profit_from_an_earlier_one():
    parts = disjoint_patterns(8)
    first, second = (units_of(lambda: _core.intersection(parts)) for _ in range(2))
    assert first == second > 100


def test_a_long_search_lets_other_threads_run_and_sees_ctrl_c():
    """The thread that interrupts can only run once the search has released the GIL."""
    parts, began = disjoint_patterns(40), threading.Event()
    other = threading.Thread(target=lambda: began.wait() and os.kill(os.getpid(), signal.SIGINT))
    interval, handler = sys.getswitchinterval(), signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setswitchinterval(1000)
    try:
        other.start()
        with pytest.raises(KeyboardInterrupt) as caught:
            began.set(), _core.intersection(parts)
    finally:
        sys.setswitchinterval(interval)
        other.join()
        signal.signal(signal.SIGINT, handler)
    assert caught.value.__context__ is None  # so the search did not run on to its bound
