import numpy as np
import pytest
import torch

from gramask import UsageError, apply_mask
from gramask.runtime.logits import masked_copy


def mask_of(*rows, words=2):
    mask = np.zeros((len(rows), words), np.uint32)
    for row, tokens in enumerate(rows):
        for token in tokens:
            mask[row, token // 32] |= np.uint32(1 << token % 32)
    return mask.view(np.int32)


def kept(logits):
    return [[i for i, x in enumerate(row) if x != -np.inf] for row in logits.tolist()]


MAKERS = [
    lambda *shape: np.ones(shape, np.float32),
    lambda *shape: np.ones(shape, np.float16),
    lambda rows, width: np.ones((rows, 3 * width))[:, ::3],
    lambda *shape: torch.ones(shape),
    lambda *shape: torch.ones(shape, dtype=torch.bfloat16),
    lambda rows, width: torch.ones(rows, 2, width)[:, -1],
]


@pytest.mark.parametrize("ones", MAKERS)
@pytest.mark.parametrize("width", [41, 64, 100])
@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
def test_only_allowed_tokens_keep_their_logits(ones, width, convert):
    logits = ones(2, width)
    apply_mask(logits, convert(mask_of([0, 31, 32], [40])))
    assert kept(logits) == [[0, 31, 32], [40]]
    assert logits[1, 40] == 1


@pytest.mark.parametrize("width", [41, 100])
def test_a_tensor_in_a_graph_is_masked_by_torch(width):
    logits = torch.ones(3, width, requires_grad=True) * 1
    apply_mask(logits, mask_of([0, 31, 32], [1], [40]), rows=[0, 2])
    assert kept(logits) == [[0, 31, 32], [*range(width)], [40]]


@pytest.mark.parametrize("ones", [*MAKERS, lambda *shape: np.ones(shape, np.longdouble)])
def test_random_masks_of_any_layout(ones):
    rng = np.random.default_rng(0)
    words = rng.choice([0, -1, *rng.integers(-(2**31), 2**31, 4)], (3, 40)).astype(np.int32)
    for mask in (words, words[:, ::2], words.view(np.uint32)[::-1]):
        logits = ones(3, 32 * 40 - 7)
        apply_mask(logits, mask)
        bits = np.unpackbits(np.ascontiguousarray(mask).view(np.uint8), axis=1, bitorder="little")
        assert kept(logits) == [np.flatnonzero(row[: 32 * 40 - 7]).tolist() for row in bits]


@pytest.mark.parametrize("step", [1, 2])
def test_a_masked_copy_leaves_its_source(step):
    scores = np.arange(2.0 * 110 * step).reshape(2, -1)[:, ::step]
    mask = mask_of([*range(32), 40], [70, 100], words=4)
    copy = masked_copy(scores, mask)
    assert np.isfinite(scores).all()
    apply_mask(scores, mask)
    assert np.array_equal(copy, scores)


@pytest.mark.parametrize("ones", MAKERS)
def test_single_and_chosen_rows(ones):
    logits, mask = ones(3, 40), mask_of([1], [2], [3], [4])
    apply_mask(logits, mask, rows=[2])
    assert kept(logits) == [[*range(40)], [*range(40)], [3]]
    apply_mask(logits[0], mask[0])
    apply_mask(logits[1], mask[3:])
    assert kept(logits) == [[1], [4], [3]]


@pytest.mark.parametrize(
    ("logits", "mask", "rows", "message"),
    [
        ([0.0], mask_of([0]), None, "not list"),
        (np.ones((1, 5, 64)), mask_of([0]), None, r"logits\[:, -1\]"),
        (np.ones(64, int), mask_of([0]), None, "floating point"),
        (np.broadcast_to(1.0, 64), mask_of([0]), None, "read-only"),
        (np.ones(64), np.ones(64, bool), None, "int32"),
        (np.ones(32), mask_of([0]), None, "too many for 32"),
        (np.ones((2, 64)), mask_of([0]), None, "2 rows, but the mask has 1"),
        (np.ones((2, 64)), mask_of([0]), [1], "rows holds 1"),
        (np.ones((2, 64)), mask_of([0], [1]), [True, False], "not a boolean"),
    ],
)
def test_misuse(logits, mask, rows, message):
    with pytest.raises(UsageError, match=message):
        apply_mask(logits, mask, rows)
