import copy

import numpy as np
import pytest
from support import BYTES, ENGINE, STOP, allowed

import gramask as gm
from gramask import _core


def engine_with(*extra, special=()):
    """An engine over the bytes and these tokens, and the ids of these."""
    ids = list(range(STOP + 1, STOP + 1 + len(extra)))
    special_ids = [token for token, text in zip(ids, extra, strict=True) if text in special]
    return gm.Engine(gm.Vocabulary([*BYTES.tokens, *extra], [STOP], special_ids)), ids


def after(grammar, text, engine=ENGINE, **options):
    matcher = engine.matcher(grammar, **options)
    assert all(map(matcher.accept, text))
    return matcher


def test_a_refused_token_changes_nothing():
    matcher = after(gm.choice(["ab"]), b"a")
    assert not matcher.accept(ord("a")) and not matcher.accept(STOP)
    assert allowed(matcher) == [ord("b")]


def test_rollback_passes_the_stop_token():
    matcher = after(gm.regex("ab?"), [*b"ab", STOP])
    assert matcher.is_finished and matcher.is_complete
    assert allowed(matcher) == [STOP] and not matcher.accept(ord("b"))
    matcher.rollback(2)
    assert not matcher.is_finished and allowed(matcher) == [ord("b"), STOP]
    with pytest.raises(gm.UsageError, match="only 1 were accepted"):
        matcher.rollback(2)
    with pytest.raises(gm.UsageError, match="negative"):
        matcher.rollback(-1)


@pytest.mark.parametrize("fork", [gm.Matcher.fork, copy.copy, copy.deepcopy])
def test_a_fork_goes_its_own_way(fork):
    matcher = after(gm.choice(["ab", "acd"]), b"a")
    twin = fork(matcher)
    assert twin.accept(ord("c")) and twin.forced_tokens() == [ord("d")]
    assert allowed(matcher) == [*b"bc"]
    twin.rollback(2)
    assert allowed(twin) == [ord("a")]


def test_validate_counts_the_legal_prefix_and_stays_put():
    matcher = ENGINE.matcher(gm.choice(["abc"]))
    assert matcher.validate(b"abx") == 2
    assert matcher.validate(np.array([*b"abc", STOP])) == 4
    assert allowed(matcher) == [ord("a")]


def test_stop_ids_belong_to_the_matcher():
    engine, (end, other) = engine_with(b"<end>", b"<other>", special=[b"<end>", b"<other>"])
    matcher = after(gm.regex("a[a\n]?"), b"", engine, stop_ids=[end, ord("\n")])
    assert allowed(matcher, other + 1) == [ord("a")]
    matcher.accept(ord("a"))
    assert allowed(matcher, other + 1) == [*b"\na", end]
    assert matcher.accept(ord("\n")) and matcher.is_finished


def test_a_special_token_matches_markers_and_never_text():
    engine, (think,) = engine_with(b"<think>", special=[b"<think>"])
    assert think not in allowed(engine.matcher(gm.regex("<think>|.*")), think + 1)
    split = _core.sequence([_core.call(_core.marker("<th")), _core.marker("ink>")])
    assert allowed(engine.matcher(gm.Grammar(split)), think + 1) == [ord("<"), think]


def test_a_stop_token_may_be_the_grammars_last_marker_only():
    last = after(gm.Grammar(_core.sequence(["a", _core.marker("<stop>")])), b"a")
    assert allowed(last) == [ord("<"), STOP]
    assert last.accept(STOP) and last.is_finished
    inner = ENGINE.matcher(gm.Grammar(_core.sequence([_core.marker("<stop>"), "a"])))
    assert allowed(inner) == [ord("<")]


def test_a_token_that_the_vocabulary_lacks_is_refused():
    for node, message in [(_core.tokens([999]), "token 999"), (_core.tokens([], ["<x>"]), "<x>")]:
        with pytest.raises(gm.GrammarError, match=message):
            ENGINE.matcher(gm.Grammar(node))


def test_metered_text_ends_after_its_tokens_but_not_inside_a_character():
    grammar = gm.Grammar(_core.sequence([_core.token_limited(_core.ANY_TEXT, 2), "!"]))
    assert len(allowed(after(grammar, b"a"))) > 100
    assert allowed(after(grammar, b"ab")) == [ord("!")]
    assert allowed(after(grammar, "aé".encode())) == [ord("!")]


def test_forced_bytes_run_to_the_first_choice():
    schema = {"type": "object", "properties": {"né": {"const": 1}}, "required": ["né"]}
    assert ENGINE.matcher(gm.json_schema(schema)).forced_bytes() == b"{"
    assert ENGINE.matcher(gm.choice(["café", "cafè"])).forced_bytes() == b"caf\xc3"
    assert ENGINE.matcher(gm.regex("ab(cd)?")).forced_bytes() == b"ab"
    assert after(gm.regex("ab(cd)?"), b"ab").forced_bytes() == b""


def test_forced_tokens_leave_out_what_could_join_the_next_text():
    engine, (key, _, _) = engine_with(b"key", b'="', b"=!")
    assert engine.matcher(gm.regex('key=("a|1)')).forced_tokens() == [key]
    assert engine.matcher(gm.regex("key=[12]")).forced_tokens() == [key, ord("=")]


def test_forced_tokens_leave_a_tag_to_its_special_token():
    engine, _ = engine_with(b"</call>", special=[b"</call>"])
    matcher = engine.matcher(gm.Grammar(_core.sequence(["}", _core.marker("</call>")])))
    assert matcher.forced_bytes() == b"}</call>"
    assert matcher.forced_tokens() == [ord("}")]


def test_fill_mask_writes_one_row_and_clears_the_surplus():
    mask = gm.allocate_mask(3, BYTES.size + 64)
    ENGINE.matcher(gm.choice(["\x01"])).fill_mask(mask, row=1)
    assert mask.dtype == np.int32 and (mask[[0, 2]] == -1).all()
    assert mask[1].tolist() == [2] + [0] * 10


def test_fill_mask_takes_a_torch_tensor():
    torch = pytest.importorskip("torch")
    mask = torch.full((2, 9), -1, dtype=torch.int32)
    ENGINE.matcher(gm.choice(["\x02"])).fill_mask(mask, 1)
    assert mask.tolist() == [[-1] * 9, [4] + [0] * 8]


@pytest.mark.parametrize(
    ("mask", "row"),
    [
        (np.zeros((1, 8), np.int32), 0),
        (np.zeros((1, 9), np.float32), 0),
        (np.zeros((1, 9), np.int64), 0),
        (np.zeros((1, 18), np.int32)[:, ::2], 0),
        (np.zeros((1, 1, 9), np.int32), 0),
        (np.broadcast_to(np.zeros(9, np.int32), (1, 9)), 0),
        (np.zeros((1, 9), np.int32), 1),
        (np.zeros((1, 9), np.int32), -1),
        ([0] * 9, 0),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(mask, row):
    with pytest.raises(gm.UsageError, match="mask"):
        ENGINE.matcher(gm.choice(["a"])).fill_mask(mask, row)


@pytest.mark.parametrize("token", [-1, BYTES.size, 2**70, 1.5, "a"])
def test_a_bad_token_id_is_an_error(token):
    with pytest.raises(gm.UsageError, match="token id"):
        ENGINE.matcher(gm.choice(["a"])).accept(token)
