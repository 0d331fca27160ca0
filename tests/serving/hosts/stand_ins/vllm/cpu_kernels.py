"""Torch in place of the CPU kernels that vLLM's CUDA wheel lacks. None sees a grammar.

A cache has the shape (blocks, heads, positions in a block, head size).
"""

from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention, silu

_WHOLE_ROW = 1 << 16  # SmolLM2 has 49,152 logits


def install():
    from vllm import _cpu_ops

    torch.ops._C.init_cpu_memory_env = _nothing
    torch.ops._C.silu_and_mul = _gated_activation
    _cpu_ops.cpu_attn_get_scheduler_metadata = _nothing
    _cpu_ops.cpu_attn_reshape_and_cache = _write_cache
    _cpu_ops.cpu_attention_with_kv_cache = _attention
    _mend_triton_broadcast()
    _take_whole_rows()


def _nothing(*_, **__):
    return None


def _gated_activation(result, both):
    width = result.shape[-1]
    torch.mul(silu(both[..., :width]), both[..., width:], out=result)


def _write_cache(keys, values, key_cache, value_cache, slots, *_, **__):
    (tokens,) = torch.nonzero(slots[: len(keys)] >= 0, as_tuple=True)  # padding has slot -1
    blocks, offsets = np.divmod(slots[tokens].numpy(), key_cache.shape[2])
    for cache, new in ((key_cache, keys), (value_cache, values)):
        cache.transpose(1, 2)[blocks, offsets] = new[tokens]


def _attention(query, key_cache, value_cache, output, **batch):
    spans = pairwise(batch["query_start_loc"].tolist())
    sequences = zip(spans, batch["seq_lens"].tolist(), batch["block_table"], strict=False)
    for (first, end), length, table in sequences:
        if end > first:
            blocks = table[: -(-length // key_cache.shape[2])]
            keys, values = (
                cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length]
                for cache in (key_cache, value_cache)
            )
            causal = torch.ones(end - first, length, dtype=torch.bool).tril(length - end + first)
            queries = query[None, first:end].transpose(1, 2)
            attended = scaled_dot_product_attention(
                queries, keys, values, causal, scale=batch["scale"], enable_gqa=True
            )
            output[first:end] = attended[0].transpose(0, 1)


def _mend_triton_broadcast():
    """Triton 3.9's interpreter turns a scalar boolean into an integer as it broadcasts it."""
    from triton import language
    from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

    broadcast = InterpreterBuilder.create_splat

    def mended(builder, target, scalar):
        result = broadcast(builder, target, scalar)
        if scalar.data.dtype != bool:
            return result
        return TensorHandle(result.data.astype(bool), language.int1)

    InterpreterBuilder.create_splat = mended


def _take_whole_rows():
    """The interpreter pays for each block, so vLLM's mask and sampling kernels get one a row."""
    from triton.runtime.interpreter import GridExecutor

    launch = GridExecutor.__call__

    def widened(executor, *arguments, **constants):
        if executor.fn.__name__ == "_apply_grammar_bitmask_kernel":
            constants["BLOCK_SIZE"] = _WHOLE_ROW
        elif executor.fn.__name__ == "_gumbel_sample_kernel":
            constants["BLOCK_SIZE"], executor.grid = _WHOLE_ROW, (executor.grid[0], 1)
            arguments[2].fill_(-torch.inf)  # the best score of each block that is no longer run
        return launch(executor, *arguments, **constants)

    GridExecutor.__call__ = widened
