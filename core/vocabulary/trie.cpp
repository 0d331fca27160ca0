#include "vocabulary/trie.h"

#include <algorithm>

#include "base/errors.h"

namespace gramask {

Trie::Trie(std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {}, &Entry::bytes);
  for (const Entry& entry : entries) tokens_.push_back(entry.token);
  nodes_.push_back({.end_token = uint32_t(entries.size())});
  bytes_.push_back(0);

  // Depth first, so that a subtree's nodes lie close together.
  std::vector<std::pair<TrieIndex, size_t>> pending{{kRoot, 0}};
  while (!pending.empty()) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const auto first_child = TrieIndex(nodes_.size());
    uint32_t at = nodes_[index].first_token;
    const uint32_t end = nodes_[index].end_token;
    while (at < end && entries[at].bytes.size() == depth) ++at;
    while (at < end) {
      const uint32_t first = at;
      const char byte = entries[at].bytes[depth];
      while (at < end && entries[at].bytes[depth] == byte) ++at;
      nodes_.push_back({.groups = group_of(byte), .first_token = first, .end_token = at});
      bytes_.push_back(byte);
    }
    nodes_[index].first_child = first_child;
    nodes_[index].child_count = nodes_.size() - first_child;
    nodes_[index].longest = std::min<size_t>(depth, UINT16_MAX);
    for (auto child = TrieIndex(nodes_.size()); child-- > first_child;)
      pending.emplace_back(child, depth + 1);
  }
  if (nodes_.size() >> kIndexBits) throw VocabularyError("the vocabulary has too many bytes");

  for (size_t index = nodes_.size(); index--;) {  // children come after their parent
    TrieNode& node = nodes_[index];
    for (const TrieNode& child : std::span(nodes_).subspan(node.first_child, node.child_count)) {
      node.groups |= child.groups;
      node.longest = std::max(node.longest, child.longest);
    }
  }
  nodes_.shrink_to_fit();
}

}  // namespace gramask
