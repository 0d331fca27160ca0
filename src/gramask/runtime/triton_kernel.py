"""The kernel that applies masks on a GPU. Importing this needs Triton."""

from __future__ import annotations

from typing import Any

import triton
import triton.language as tl

WORDS_PER_PROGRAM = 64


@triton.jit  # type: ignore[untyped-decorator]
def bar_tokens(
    logits: tl.tensor,
    masks: tl.tensor,
    mask_rows: tl.tensor,
    row_stride: tl.tensor,
    token_stride: tl.tensor,
    mask_stride: tl.tensor,
    width: tl.tensor,
    words: tl.tensor,
    HAS_ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Only stores: an allowed logit is never read. A row whose mask row is -1 is left alone."""
    row = tl.program_id(0).to(tl.int64)
    mask_row = tl.load(mask_rows + row).to(tl.int64) if HAS_ROWS else row
    if mask_row >= 0:
        word = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
        bits = tl.load(masks + mask_row * mask_stride + word, mask=word < words, other=0)
        shift = tl.arange(0, 32)[None, :]
        token = word[:, None] * 32 + shift
        barred = (((bits[:, None] >> shift) & 1) == 0) & (token < width)
        place = logits + row * row_stride + token.to(tl.int64) * token_stride
        tl.store(place, float("-inf"), mask=barred)


def launch(logits: Any, masks: Any, mask_rows: Any) -> None:
    """All on one device, which is the current one. The rows of `masks` are contiguous."""
    rows, width = logits.shape
    bar_tokens[rows, triton.cdiv(width, 32 * WORDS_PER_PROGRAM)](
        logits,
        masks,
        masks if mask_rows is None else mask_rows,
        *logits.stride(),
        masks.stride(0),
        width,
        masks.shape[1],
        HAS_ROWS=mask_rows is not None,
        BLOCK=WORDS_PER_PROGRAM,
    )
