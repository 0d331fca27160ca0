"""Python in place of the kernels of SGLang's tree speculation. None of them sees a grammar."""

import ctypes

import torch
from torch.nn.functional import scaled_dot_product_attention


def reconstruct_indices_from_tree_mask(
    mask, lengths, positions, indices, first_children, next_siblings, batch, size
):
    """`mask[b, i, j]` says that node j is node i or one of its ancestors."""
    _teach_attention_trees()
    first_children.fill_(-1)
    next_siblings.fill_(-1)
    indices.view(-1)[:] = torch.arange(batch * size)
    for row, tree in enumerate(mask.view(batch, size, size).tolist()):
        for node in reversed(range(size)):
            ancestors = [other for other in range(node) if tree[node][other]]
            positions[row * size + node] = lengths[row] + len(ancestors)
            if ancestors:
                next_siblings[row, node] = first_children[row, ancestors[-1]]
                first_children[row, ancestors[-1]] = node


def verify_tree_greedy_cpu(predicts, accept_index, accept_token_num, candidates, **tree):
    for row, indices in enumerate(tree["retrive_index"].tolist()):
        node, depth = 0, 0
        while node != -1:
            accept_index[row, depth], accept_token_num[row] = indices[node], depth
            predicts[indices[node]] = chosen = tree["target_predict"][row, node]
            node, depth = int(tree["retrive_next_token"][row, node]), depth + 1
            while node != -1 and candidates[row, node] != chosen:
                node = int(tree["retrive_next_sibling"][row, node])


def assign_extend_cache_locs_cpu(requests, slots, starts, ends, result, _width):
    spans = zip(requests.tolist(), starts.tolist(), ends.tolist(), strict=True)
    found = torch.cat([slots[request, start:end] for request, start, end in spans])
    result[: len(found)] = found


def assign_req_to_token_pool_cpu(requests, slots, starts, ends, new_slots, _width):
    used = 0
    for request, start, end in zip(requests.tolist(), starts.tolist(), ends.tolist(), strict=True):
        slots[request, start:end] = new_slots[used : used + end - start]
        used += end - start


def fill_accept_out_cache_loc_cpu(accepted, slots, result):
    found = slots[accepted[accepted >= 0]]
    result[: len(found)] = found


def copy_all_layer_kv_cache_cpu(addresses, strides, targets, sources):
    for address, stride in zip(addresses.tolist(), strides.tolist(), strict=True):
        rows = [ctypes.string_at(address + slot * stride, stride) for slot in sources.tolist()]
        for slot, row in zip(targets.tolist(), rows, strict=True):
            ctypes.memmove(address + slot * stride, row, stride)


def _teach_attention_trees():
    """SGLang's plain-torch attention cannot verify a draft tree; its compiled ones can."""
    from sglang.srt.layers.attention.torch_native_backend import TorchNativeAttnBackend

    extend = TorchNativeAttnBackend.forward_extend
    if extend.__module__ == __name__:
        return

    def forward_extend(self, q, k, v, layer, forward_batch, *rest, **options):
        if not forward_batch.forward_mode.is_target_verify():
            return extend(self, q, k, v, layer, forward_batch, *rest, **options)
        return _attend_to_trees(self, q, k, v, layer, forward_batch)

    TorchNativeAttnBackend.forward_extend = forward_extend


def _attend_to_trees(backend, q, k, v, layer, batch):
    cache = backend.kv_layers.read(layer.layer_id)
    cache.key()[batch.out_cache_loc], cache.value()[batch.out_cache_loc] = k, v
    size = batch.spec_info.draft_token_num
    trees = batch.spec_info.custom_mask.view(-1, size, size).bool()
    queries = q.reshape(-1, size, layer.tp_q_head_num, layer.qk_head_dim).transpose(1, 2)
    results = []
    for row, length in enumerate(batch.seq_lens.tolist()):
        slots = backend.req_to_token_pool.req_to_token[batch.req_pool_indices[row], : length + size]
        keys, values = (part[slots].transpose(0, 1)[None] for part in (cache.key(), cache.value()))
        visible = torch.cat([torch.ones(size, length, dtype=torch.bool), trees[row]], dim=1)
        attended = scaled_dot_product_attention(
            queries[row, None], keys, values, visible, scale=layer.scaling, enable_gqa=True
        )
        results.append(attended[0].transpose(0, 1).flatten(1))
    return torch.cat(results)
