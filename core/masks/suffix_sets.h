// A suffix set is what is left to read of some tokens, held as the trie nodes at which the suffixes
// begin. Suffix sets are interned, so they can be cache keys.
#pragma once

#include "base/byte_set.h"
#include "base/table.h"
#include "base/work.h"
#include "vocabulary/vocabulary.h"

namespace gramask {

// A node whose byte has yet to be read, with that byte in the top bits so that entries sort by it.
using SuffixEntry = uint32_t;

inline SuffixEntry suffix_entry(const Trie& trie, TrieIndex index) {
  return SuffixEntry{trie.byte(index)} << Trie::kIndexBits | index;
}
inline uint8_t byte_of(SuffixEntry entry) { return entry >> Trie::kIndexBits; }
inline TrieIndex index_of(SuffixEntry entry) { return entry & ((1u << Trie::kIndexBits) - 1); }

struct SuffixSet {
  ByteSet first;
  List<SuffixEntry> entries;  // ascending; one may lie below another
  uint32_t tokens;            // how many suffixes
  uint32_t serial;

  List<SuffixEntry> starting_with(uint8_t byte) const {
    const auto found = std::ranges::equal_range(entries, byte, {}, byte_of);
    return {found.begin(), found.end()};
  }
};

class SuffixSets {
 public:
  SuffixSets(Arena& arena, const Trie& trie);

  // The whole vocabulary.
  const SuffixSet* all() const { return all_; }

  // What follows a node; null if nothing does.
  const SuffixSet* below(TrieIndex index);

  // Null if there are no entries. Sorts them in place.
  const SuffixSet* of(std::vector<SuffixEntry>& entries);

  // The union of some suffix sets, less the subtrees whose tokens are all in `accepted`.
  const SuffixSet* of_unaccepted(List<const SuffixSet*> suffix_sets, const MaskWord* accepted,
                                 Work& work);

 private:
  void sort(std::vector<SuffixEntry>& entries);

  Arena& arena_;
  const Trie& trie_;
  Table<SuffixSet> table_;
  std::vector<SuffixEntry> united_, sort_buffer_;
  const SuffixSet* all_;
};

}  // namespace gramask
