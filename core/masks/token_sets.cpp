#include "masks/token_sets.h"

namespace gramask {
namespace {

constexpr size_t kLongestList = 12, kMaxDenseApart = 3;
constexpr int kUsesBeforeMerging = 8;

}  // namespace

TokenSets::TokenSets(Arena& arena, Work& work, const Vocabulary& vocabulary, const Options& options)
    : arena_(arena),
      work_(work),
      options_(options),
      words_(vocabulary.mask_words()),
      max_ids_(2 + words_ / 16),
      unite_(unite_masks_kernel(options.uses(Optimisation::kVector))),
      by_content_(arena),
      unions_(arena),
      draft_(words_),
      marks_(words_) {}

const TokenSet* TokenSets::of_ids(List<TokenId> ids) {
  if (ids.empty()) return nullptr;
  if (ids.size() <= max_ids_)
    return arena_.make(TokenSet{nullptr, arena_.copy(ids), arena_.next_serial()});
  const TokenSet listed{nullptr, ids};
  const TokenSet* only = &listed;
  return merge({&only, 1});
}

const TokenSet* TokenSets::of_suspects(List<TokenId> ids, TokenSet::Role role, uint64_t initials) {
  if (ids.empty()) return nullptr;
  return arena_.make(TokenSet{nullptr, arena_.copy(ids), arena_.next_serial(), role, initials});
}

const TokenSet* TokenSets::of_mask(const MaskWord* mask) {
  work_.spend(words_ / 16);
  const uint64_t hash = hash_values(List<MaskWord>(mask, words_));
  const auto equal = [&](const TokenSet& set) {
    return set.dense && std::equal(mask, mask + words_, set.dense);
  };
  if (const TokenSet* known = by_content_.find(hash, equal)) return known;
  MaskWord* stored = arena_.allocate<MaskWord>(words_, 64);
  std::copy_n(mask, words_, stored);
  return by_content_.insert(hash, {stored, {}, arena_.next_serial()}, equal);
}

// The time depends only on the number of ids: `marks_` is clear between calls, and the hash ignores
// order.
const TokenSet* TokenSets::merge_sparse(TokenSetList sets) {
  ids_.clear();
  uint64_t hash = 0;
  for (const TokenSet* set : sets) {
    if (set->role) continue;
    for (TokenId token : set->ids) {
      if (has_bit(marks_.data(), token)) continue;
      set_bit(marks_.data(), token);
      ids_.push_back(token);
      hash += mix(0, uint64_t{token});
    }
  }
  const auto is_marked = [&](TokenId token) { return has_bit(marks_.data(), token); };
  const auto equal = [&](const TokenSet& set) {
    return set.ids.size() == ids_.size() && std::ranges::all_of(set.ids, is_marked);
  };
  const auto store = [&] {
    return TokenSet{nullptr, arena_.copy<TokenId>(ids_), arena_.next_serial()};
  };
  const TokenSet* sparse =
      ids_.size() <= max_ids_ ? by_content_.intern(hash, equal, store) : nullptr;
  for (TokenId token : ids_) marks_[token >> 5] = 0;
  return sparse ? sparse : of_mask(draft(sets));
}

MaskWord* TokenSets::draft(TokenSetList sets) {
  write(sets, draft_.data());
  return draft_.data();
}

void TokenSets::write(TokenSetList sets, MaskWord* mask) const {
  std::array<const MaskWord*, 8> dense;
  size_t count = 0;
  for (const TokenSet* set : sets) {
    if (!set->dense) continue;
    if (count == dense.size()) unite(mask, dense), dense[0] = mask, count = 1;
    dense[count++] = set->dense;
  }
  if (count) {
    unite(mask, std::span(dense).first(count));
  } else {
    std::fill_n(mask, words_, 0);
  }
  for (const TokenSet* set : sets)
    if (!set->role)
      for (TokenId token : set->ids) set_bit(mask, token);
}

const TokenSet* TokenSets::merge(TokenSetList sets) {
  size_t ids = 0;
  for (const TokenSet* set : sets) ids += set->dense ? 32 * words_ : set->ids.size();
  work_.spend(std::min<size_t>(ids, words_) / 4);
  return ids <= 4 * max_ids_ ? merge_sparse(sets) : of_mask(draft(sets));
}

void TokenSets::tidy(Scratch<const TokenSet*>& sets) {
  work_.spend(sets.size());
  sets.sort_unique(by_serial);
  if (sets.size() <= kLongestList || !options_.uses(Optimisation::kMerge)) return;
  // Dense sets are shared widely, so they stay apart unless there are many.
  const auto keep = [&](size_t kept, auto test) {
    return sets.size() - std::ranges::partition(sets.values().subspan(kept), test).size();
  };
  const size_t suspects = keep(0, [](const TokenSet* set) { return set->role; });
  size_t kept = keep(suspects, [](const TokenSet* set) { return set->dense; });
  if (kept - suspects > kMaxDenseApart) kept = suspects;
  if (sets.size() - kept < 2) return sets.sort_unique(by_serial);
  const TokenSet* merged = merge(sets.values().subspan(kept));
  sets.truncate(kept);
  sets.push(merged);
  sets.sort_unique(by_serial);
}

const MaskUnion* TokenSets::union_of(Scratch<const TokenSet*>& sets) {
  tidy(sets);
  const TokenSetList list = sets.values();
  size_t cost = 0;
  for (const TokenSet* set : list) cost += set->dense ? max_ids_ : set->ids.size() + 4;
  if (cost <= 3 * max_ids_ || !options_.uses(Optimisation::kMerge))
    return arena_.make(MaskUnion{arena_.copy(list)});
  const uint64_t hash = hash_values(list);
  const auto equal = [&](const MaskUnion& other) { return std::ranges::equal(other.sets, list); };
  return unions_.intern(hash, equal, [&] { return MaskUnion{arena_.copy(list), {}, true}; });
}

const MaskUnion* TokenSets::without(const MaskUnion* mask_union, List<TokenId> barred) {
  return barred.empty() ? mask_union : arena_.make(MaskUnion{use(mask_union), arena_.copy(barred)});
}

TokenSetList TokenSets::use(const MaskUnion* mask_union) {
  if (!mask_union->is_costly) return mask_union->sets;
  if (!mask_union->merged) {
    if ((mask_union->uses = mask_union->uses + 1) < kUsesBeforeMerging) return mask_union->sets;
    mask_union->merged = arena_.make(merge(mask_union->sets));
  }
  return {static_cast<const TokenSet* const*>(mask_union->merged), 1};
}

}  // namespace gramask
