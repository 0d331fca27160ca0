#include "masks/suffix_sets.h"

#include <numeric>

namespace gramask {

SuffixSets::SuffixSets(Arena& arena, const Trie& trie) : arena_(arena), trie_(trie), table_(arena) {
  all_ = below(Trie::kRoot);
  if (!all_) all_ = arena.make(SuffixSet{});
}

const SuffixSet* SuffixSets::below(TrieIndex index) {
  std::vector<SuffixEntry> entries;
  for (uint32_t i = 0; i < trie_[index].child_count; ++i)
    entries.push_back(suffix_entry(trie_, trie_[index].first_child + i));
  return of(entries);
}

void SuffixSets::sort(std::vector<SuffixEntry>& entries) {
  if (std::ranges::is_sorted(entries)) return;
  if (entries.size() < 100) return std::sort(entries.begin(), entries.end());
  sort_buffer_.resize(entries.size());
  for (int shift = 0; shift < 32; shift += 8) {  // radix sort
    std::array<uint32_t, 257> starts{};
    for (SuffixEntry entry : entries) ++starts[(entry >> shift & 255) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (SuffixEntry entry : entries) sort_buffer_[starts[entry >> shift & 255]++] = entry;
    entries.swap(sort_buffer_);
  }
}

const SuffixSet* SuffixSets::of_unaccepted(List<const SuffixSet*> suffix_sets,
                                           const MaskWord* accepted, Work& work) {
  const auto is_accepted = [&](TokenId token) { return has_bit(accepted, token); };
  united_.clear();
  for (const SuffixSet* suffixes : suffix_sets) {
    work.spend(suffixes->entries.size());
    for (SuffixEntry entry : suffixes->entries)
      if (!std::ranges::all_of(trie_.tokens_below(trie_[index_of(entry)]), is_accepted))
        united_.push_back(entry);
  }
  return of(united_);
}

const SuffixSet* SuffixSets::of(std::vector<SuffixEntry>& entries) {
  if (entries.empty()) return nullptr;
  sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  const uint64_t hash = hash_values(std::span(entries));
  const auto equal = [&](const SuffixSet& suffixes) {
    return std::ranges::equal(suffixes.entries, entries);
  };
  if (const SuffixSet* known = table_.find(hash, equal)) return known;
  SuffixSet suffixes{.entries = arena_.copy<SuffixEntry>(entries), .serial = arena_.next_serial()};
  for (SuffixEntry entry : entries) {
    suffixes.first.add(byte_of(entry));
    suffixes.tokens += trie_.tokens_below(trie_[index_of(entry)]).size();
  }
  return table_.insert(hash, suffixes, equal);
}

}  // namespace gramask
