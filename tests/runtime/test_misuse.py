"""Misuse gives an error or works, and never writes outside the array that it was given."""

import os
import signal
import threading
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import as_strided
from support import BYTES, ENGINE, allowed

import gramask as gm
from gramask.runtime.background import Background

WORD = gm.regex("[a-c]+")
WORDS = 9
MARK = 0x5A5A5A5A
FILLS = {
    "single": lambda matcher, mask: matcher.fill_mask(mask, 1),
    "batch": lambda matcher, mask: gm.fill_masks([None, matcher], mask),
    "draft": lambda matcher, mask: matcher.fill_draft_masks(mask, [97]),
}


def read_only(array):
    array.flags.writeable = False
    return array


UNFIT_MASKS = {
    "narrow": lambda block: block[:2, : WORDS - 1],
    "no words": lambda block: block[:2, :0],
    "no rows": lambda block: block[:0],
    "one row": lambda block: block[0],
    "scalar": lambda block: block[0, 0, ...],
    "cube": lambda block: block.reshape(2, 2, -1),
    "every other word": lambda block: block[:2, ::2],
    "backwards": lambda block: block[:2, ::-1],
    "transposed": lambda block: block.reshape(-1, 4).T,
    "one word repeated": lambda block: as_strided(block, (2, WORDS), (4, 0)),
    "misaligned": lambda block: np.ndarray((2, WORDS), np.int32, block, offset=1),
    "read-only": read_only,
    "bytes": lambda block: block.view(np.uint8),
    "int64": lambda block: block.view(np.int64),
    "float32": lambda block: block.view(np.float32),
    "swapped": lambda block: block.view(block.dtype.newbyteorder()),
    "list": lambda block: block.tolist(),
    "narrow tensor": lambda block: torch.from_numpy(block)[:2, : WORDS - 1],
    "strided tensor": lambda block: torch.from_numpy(block)[:2, ::2],
    "float tensor": lambda block: torch.from_numpy(block.view(np.float32)),
    "sparse tensor": lambda block: torch.from_numpy(block).to_sparse(),
    "tensor with no memory": lambda block: torch.from_numpy(block).to("meta"),
}


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("name", UNFIT_MASKS)
def test_an_unfit_mask_is_refused_untouched(name, fill):
    block = np.full((4, 2 * WORDS), MARK, np.int32)
    with pytest.raises(gm.UsageError):
        FILLS[fill](ENGINE.matcher(WORD), UNFIT_MASKS[name](block))
    assert (block == MARK).all()


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("rows", [slice(1, 3), slice(1, 4, 2), slice(3, 1, -1)])
@pytest.mark.parametrize("width", [WORDS, WORDS + 3])
def test_a_window_of_a_larger_array_is_written_and_no_more(fill, rows, width):
    block, plain = np.full((5, 20), MARK, np.int32), np.full((2, width), MARK, np.int32)
    window = block[rows, 3 : 3 + width]
    for mask in window, plain:
        FILLS[fill](ENGINE.matcher(WORD), mask)
    assert (window == plain).all()
    window[:] = MARK
    assert (block == MARK).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble, ">f4"])
@pytest.mark.parametrize("columns", [slice(5, 262), slice(5, 519, 2), slice(400, 100, -1)])
def test_a_window_of_logits_is_masked_and_no_more(dtype, columns):
    block, mask = np.zeros((4, 600), dtype), gm.allocate_mask(2, BYTES.size)
    gm.fill_masks([ENGINE.matcher(WORD)] * 2, mask)
    window = block[2:0:-1, columns]
    gm.apply_mask(window, mask)
    assert [np.flatnonzero(row == 0).tolist() for row in window] == [[*b"abc"]] * 2
    window[:] = 0
    assert not block.any()


@pytest.mark.parametrize("number", [-2, 2**31, 2**32 + 97, 2**63 - 1, -(2**63), 2**64, 1.0, "a"])
def test_numbers_out_of_range_change_nothing(number):
    matcher, other = ENGINE.matcher(WORD), ENGINE.matcher(WORD)
    mask, logits = np.full((3, WORDS), MARK, np.int32), np.zeros((3, BYTES.size), np.float32)
    for call in [
        lambda: matcher.accept(number),
        lambda: matcher.validate([97, number]),
        lambda: matcher.rollback(number),
        lambda: matcher.fill_mask(mask, number),
        lambda: matcher.fill_draft_masks(mask, [97, number]),
        lambda: matcher.fill_draft_masks(mask, [97, 97], [-1, number]),
        lambda: matcher.fill_draft_masks(mask, [97], row=number),
        lambda: gm.accept_batch([matcher, other], [97, number]),
        lambda: gm.fill_masks([matcher, other], mask, [0, number]),
        lambda: gm.apply_mask(logits, mask, [0, number]),
        lambda: ENGINE.matcher(WORD, stop_ids=[number]),
    ]:
        with pytest.raises(gm.UsageError):
            call()
    assert allowed(matcher) == [*b"abc"]
    assert (mask == MARK).all()
    assert not logits.any()


def test_a_batch_of_two_vocabularies_needs_the_wider_mask():
    wide = gm.Engine(gm.Vocabulary([*BYTES.tokens, *[b"ab"] * 100], eos_ids=BYTES.eos_ids))
    batch = [ENGINE.matcher(WORD), wide.matcher(WORD)]
    with pytest.raises(gm.UsageError, match="12 words"):
        gm.fill_masks(batch, gm.allocate_mask(2, BYTES.size))
    with pytest.raises(gm.UsageError, match="words"):
        gm.DeviceMasks(BYTES.size, "cpu").apply(torch.zeros(2, BYTES.size), batch)


@pytest.mark.parametrize(
    "logits",
    [
        torch.zeros(2, 100),
        torch.zeros(1, 257),
        torch.zeros(2, 1, 257),
        torch.zeros(2, 257, dtype=torch.int32),
        torch.zeros(2, 257, device="meta"),
        np.zeros((2, 257), np.float32),
    ],
)
def test_device_masks_refuse_unfit_logits_and_carry_on(logits):
    masks, batch = gm.DeviceMasks(BYTES.size, "cpu", 2), [ENGINE.matcher(WORD)] * 2
    with pytest.raises(gm.UsageError):
        masks.apply(logits, batch)
    block = torch.zeros(4, 600)
    masks.apply(block[1:3, 1:515:2], batch)
    assert block[1, 1:515:2].isfinite().nonzero().flatten().tolist() == [*b"abc"]
    assert block.isinf().sum() == 2 * (BYTES.size - 3)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_matcher_that_was_never_initialised_is_refused():
    blank, mask = gm.Matcher.__new__(gm.Matcher), gm.allocate_mask(2, BYTES.size)
    for call in [
        *(lambda fill=fill: fill(blank, mask) for fill in FILLS.values()),
        lambda: blank.accept(97),
        lambda: blank.is_complete,
        lambda: blank.environment,
        lambda: gm.accept_batch([blank], [97]),
        lambda: gm.DeviceMasks(BYTES.size, "cpu").apply(torch.zeros(1, 257), [blank]),
        blank.fork,
        blank.rollback,
        blank.forced_tokens,
    ]:
        with pytest.raises((TypeError, gm.UsageError)):
            call()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_second_initialisation_leaves_a_matcher_sound():
    matcher = ENGINE.matcher(WORD)
    with suppress(TypeError):
        matcher.__init__(matcher)
    assert allowed(matcher) == [*b"abc"]


def holds_in_a_child(check):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)  # ends a deadlock
            os._exit(not check())
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_a_child_ends_inherited_background_jobs_and_runs_its_own():
    background, began, release = Background(), threading.Event(), threading.Event()
    running = background.submit(lambda: began.set() or release.wait())
    waiting = background.submit(lambda: 1)
    began.wait()

    def check():
        ended = isinstance(running.exception(), CancelledError) and waiting.cancelled()
        return ended and background.submit(lambda: 2).result() == 2

    try:
        with background._lock:
            assert holds_in_a_child(check)
    finally:
        release.set()
    assert waiting.result() == 1


def test_a_child_keeps_the_result_of_a_job_that_had_just_ended():
    background, began, release = Background(), threading.Event(), threading.Event()
    job = background.submit(lambda: began.wait() and 7)
    job.add_done_callback(lambda _: release.wait())  # so the job still counts as running
    began.set()
    try:
        assert job.result() == 7 and holds_in_a_child(lambda: job.result() == 7)
    finally:
        release.set()


def test_a_child_forked_during_a_prefetch_has_the_same_masks():
    engine, grammar = gm.Engine(BYTES), gm.regex("[ab]*a[ab]{9}")
    matcher, future = engine.matcher(grammar), engine.prefetch(grammar, None)
    assert holds_in_a_child(
        lambda: allowed(matcher) == [*b"ab"] and engine.prefetch(WORD).result() > 0
    )
    assert future.result() > 0
