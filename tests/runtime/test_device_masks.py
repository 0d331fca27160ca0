"""On a GPU where there is one. Elsewhere the kernel runs in Triton's interpreter."""

import os
import random
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from support import BYTES, allowed

import gramask as gm

pytestmark = pytest.mark.filterwarnings("error:masking with torch")

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is for Linux alone")

KERNEL_AGAINST_THE_CPU = """
import numpy as np, torch, gramask as gm
from gramask.runtime.triton_kernel import launch

device = "cuda" if torch.cuda.is_available() else "cpu"
rng = np.random.default_rng(0)
for dtype in torch.float32, torch.float16, torch.bfloat16:
    for width, words in (2500, 79), (2100, 60):
        masks = rng.integers(-2**31, 2**31, (3, words)).astype(np.int32)
        for rows in None, [2, -1, 0]:
            expected = torch.randn(3, 2 * width).to(dtype)
            found = expected.to(device, copy=True)
            chosen = [0, 1, 2] if rows is None else [0, 2]
            gm.apply_mask(expected[:, ::2], masks[rows or chosen], rows=chosen)
            numbers = rows and torch.tensor(rows, device=device)
            launch(found[:, ::2], torch.from_numpy(masks).to(device), numbers)
            assert torch.equal(found.cpu(), expected), (dtype, width, rows)
"""

COMPILE_FOR_CUDA = """
import triton
from triton.backends.compiler import GPUTarget
from gramask.runtime.triton_kernel import WORDS_PER_PROGRAM, bar_tokens

for item in "fp32", "fp16", "bf16":
    types = dict.fromkeys(bar_tokens.arg_names, "i32")
    types |= dict(logits="*" + item, masks="*i32", mask_rows="*i64")
    constants = dict(HAS_ROWS=True, BLOCK=WORDS_PER_PROGRAM)
    types |= dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(bar_tokens, types, constants)
    assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]
"""


def run(script, cache, interpret):
    """Triton reads its settings on import, so each has a process of its own."""
    settings = {"TRITON_INTERPRET": str(int(interpret)), "TRITON_CACHE_DIR": str(cache)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@needs_triton
def test_the_kernel_agrees_with_the_cpu(tmp_path):
    run(KERNEL_AGAINST_THE_CPU, tmp_path, interpret=DEVICE == "cpu")


@needs_triton
def test_the_kernel_compiles_for_cuda(tmp_path):
    run(COMPILE_FOR_CUDA, tmp_path, interpret=False)


def kept(logits):
    return [np.flatnonzero(row).tolist() for row in logits.isfinite().cpu().numpy()]


@pytest.mark.parametrize(("capacity", "cache_bytes"), [(5, 1 << 20), (64, 1 << 20), (64, 0)])
def test_kept_masks_equal_written_ones(capacity, cache_bytes):
    rng, engine = random.Random(0), gm.Engine(BYTES, cache_bytes=cache_bytes)
    grammars = [gm.regex(r"([a-z]+ [0-9]{2}(yes|no))*"), gm.json_schema({"type": "array"})]
    matchers = [
        engine.matcher(grammar, stop_ids=[stop]) for grammar in grammars for stop in (256, 0)
    ]
    masks = gm.DeviceMasks(BYTES.size, DEVICE, capacity)
    for _ in range(60):
        logits = torch.zeros(5, 300, device=DEVICE)
        assert masks.apply(logits, [*matchers, None]) == {}
        expected = [allowed(matcher) for matcher in matchers]
        assert kept(logits) == [*expected, [*range(300)]]
        assert all(gm.accept_batch(matchers, map(rng.choice, expected)))


def test_torch_s_modes_at_construction_do_not_matter():
    with torch.inference_mode(), torch.device("meta"):
        masks = gm.DeviceMasks(BYTES.size, DEVICE)
    logits = torch.zeros(1, BYTES.size, device=DEVICE)
    masks.apply(logits, [gm.Engine(BYTES).matcher(gm.regex("a"))])
    assert kept(logits) == [[ord("a")]]


def test_a_mask_that_recurs_is_sent_once():
    matcher = gm.Engine(BYTES).matcher(gm.regex("[a-z]*"))
    masks = gm.DeviceMasks(BYTES.size, DEVICE)
    for byte in b"again":
        masks.apply(torch.zeros(2, BYTES.size, device=DEVICE), [matcher, matcher.fork()])
        matcher.accept(byte)
    assert masks.uploads == 1


def test_apply_mask_takes_chosen_rows_of_a_mask_from_the_cpu():
    logits, mask = torch.zeros(2, 40, device=DEVICE), np.array([[1, 0], [4, 1]], np.int32)
    gm.apply_mask(logits, mask, rows=[1])
    assert kept(logits) == [[*range(40)], [2, 32]]


@pytest.mark.parametrize(
    ("shape", "size", "message"),
    [((3, 257), 257, "3 rows, for 2"), ((2, 99), 99, "words"), ((2, 257), 257, "capacity")],
)
def test_misuse(shape, size, message):
    matcher = gm.Engine(BYTES).matcher(gm.regex("a"))
    with pytest.raises(gm.UsageError, match=message):
        gm.DeviceMasks(size, DEVICE, 1).apply(torch.zeros(shape, device=DEVICE), [matcher, None])
