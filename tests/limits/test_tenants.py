import gc
import sys
from collections import Counter
from contextlib import nullcontext

import pytest
from support import BYTES, allowed

import gramask as gm
from benchmarks.limits.cases import INTEGER, STRING, array_of, object_of, tool
from benchmarks.limits.soak import request
from gramask import _core


def _schema(secret):
    return object_of(
        code={**STRING, "pattern": f"^{secret}[0-9]+$"},
        size={**INTEGER, "minimum": 12, "maximum": int(secret, 36)},
        kinds={**array_of({**STRING, "pattern": f"^{secret}.$"}), "uniqueItems": True},
    )


def _tags(secret):
    content = {"type": "json_schema", "json_schema": _schema(secret), "excludes": [secret + "!"]}
    tag = {"begin": f"<{secret}>", "content": content, "end": "</>"}
    return {"type": "triggered_tags", "triggers": [f"<{secret}"], "tags": [tag]}


def _calls(tenant, work):
    """How often each Python function runs, which is what timing would reveal."""
    calls = Counter()
    gc.collect()
    with tenant:
        sys.setprofile(lambda frame, event, _: calls.update([frame.f_code] * (event == "call")))
        try:
            work()
        finally:
            sys.setprofile(None)
    return Counter({code: n for code, n in calls.items() if "gramask" in code.co_filename})


@pytest.mark.parametrize(
    "make",
    [
        lambda secret: gm.json_schema(_schema(secret)),
        lambda secret: gm.tools([tool(_schema(secret), secret)]),
        lambda secret: gm.structural_tag(_tags(secret)),
        lambda secret: gm.regex(f"[{secret}]+"),
    ],
)
def test_a_tenants_work_does_not_depend_on_what_others_compiled(make):
    engine = gm.Engine(BYTES)
    make("warm")  # what a process builds once, such as Unicode's classes
    first, second = engine.tenant(), engine.tenant()
    cold = _calls(first, lambda: make("acme"))
    make("acme")
    assert _calls(second, lambda: make("acme")) == cold
    assert _calls(second, lambda: make("acme")).total() < cold.total()


def test_tenants_share_no_masks_and_give_the_same_ones():
    engine, grammar = gm.Engine(BYTES), gm.json_schema(_schema("acme"))
    first, second = engine.tenant(), engine.tenant()
    assert allowed(first.matcher(grammar)) == allowed(second.matcher(grammar))
    assert first.stats().misses == second.stats().misses > 0
    assert second.vocabulary is engine.vocabulary


def _serve(tenant, numbers):
    for number in numbers:
        make, output = request(number)
        with tenant:
            assert tenant.matcher(make()).validate(output.encode()) == len(output)


def test_a_dropped_tenant_frees_its_nodes():
    engine = gm.Engine(BYTES)
    _serve(engine.tenant(), range(100))
    gc.collect()
    before = _core.live_node_count()
    tenant = engine.tenant()
    _serve(tenant, range(100, 400))
    held = _core.live_node_count() - before
    del tenant
    gc.collect()
    assert _core.live_node_count() - before < held / 4


def test_a_tenants_work_does_not_depend_on_what_others_wrote():
    engine, grammar = gm.Engine(BYTES), gm.json_schema({"uniqueItems": True})

    def calls(output):
        """Outside any `with`, as a server's decoding loop is."""
        matcher = engine.tenant().matcher(grammar)
        return _calls(nullcontext(), lambda: matcher.validate(output))

    calls(b"[1,2]")
    output = b'[{"a":1,"secret":2,"b":3},4.5,6]'
    assert calls(output) == calls(output)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("p4", "const bit<8> NAME = 1;\nconst bit<8> B = NAME + 1;\n"),
        ("tilelang", "@T.prim_func\ndef f(NAME: T.Tensor((4,), 'float32')):\n    T.clear(NAME)\n"),
    ],
)
def test_a_tenants_work_does_not_depend_on_what_others_declared(language, text):
    engine, grammar = gm.Engine(BYTES), getattr(gm.languages, language).grammar()

    def calls(name):
        matcher, output = engine.tenant().matcher(grammar), text.replace("NAME", name).encode()
        counted = _calls(nullcontext(), lambda: matcher.validate(output))
        assert matcher.validate(output) == len(output)
        return counted

    calls("warm")
    assert calls("secret") == calls("secret")
