#include "masks/token_sets.h"

#include <bit>

namespace gramask {
namespace {

constexpr size_t kLongestList = 24;
constexpr int kUsesBeforeMerging = 8;

}  // namespace

TokenSets::TokenSets(Arena& arena, Work& work, const Vocabulary& vocabulary, const Options& options)
    : arena_(arena),
      work_(work),
      options_(options),
      words_(vocabulary.mask_words()),
      most_ids_(2 + words_ / 8),
      unite_(unite_masks_kernel(options.uses(Optimisation::kVector))),
      by_content_(arena),
      plans_(arena),
      draft_(words_) {}

const TokenSet* TokenSets::of_ids(List<TokenId> ids) {
  if (ids.empty()) return nullptr;
  if (ids.size() <= most_ids_) return arena_.make(TokenSet{nullptr, arena_.copy(ids), ++serials_});
  const TokenSet listed{nullptr, ids};
  const TokenSet* only = &listed;
  work_.spend(ids.size() / 8);
  return of_mask(draft({&only, 1}));
}

const TokenSet* TokenSets::of_mask(const MaskWord* mask) {
  work_.spend(words_ / 16);
  ids_.clear();
  for (uint32_t w = 0; w < words_ && ids_.size() <= most_ids_; ++w)
    for (MaskWord bits = mask[w]; bits; bits &= bits - 1)
      ids_.push_back(32 * w + std::countr_zero(bits));
  if (ids_.empty()) return nullptr;

  const bool is_dense = ids_.size() > most_ids_;
  const List<uint32_t> content = is_dense ? List<MaskWord>(mask, words_) : List<TokenId>(ids_);
  const uint64_t hash = hash_items(content);
  const TokenSet* known = by_content_.find(hash, [&](const TokenSet& set) {
    return is_dense == (set.dense != nullptr) &&
           std::ranges::equal(content, is_dense ? List<MaskWord>(set.dense, words_) : set.ids);
  });
  if (known) return known;
  if (!is_dense) return by_content_.insert(hash, {nullptr, arena_.copy(content), ++serials_});
  MaskWord* stored = arena_.allocate<MaskWord>(words_, 64);
  std::ranges::copy(content, stored);
  return by_content_.insert(hash, {stored, {}, ++serials_});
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
    for (TokenId token : set->ids) set_bit(mask, token);
}

const TokenSet* TokenSets::merge(TokenSetList sets) { return of_mask(draft(sets)); }

void TokenSets::tidy(Scratch<const TokenSet*>& sets) {
  work_.spend(sets.size());
  sets.sort_unique(by_serial);
  if (sets.size() <= kLongestList || !options_.uses(Optimisation::kMerge)) return;
  // Dense sets are shared widely, so they stay apart unless there are many.
  const auto is_dense = [](const TokenSet* set) { return set->dense != nullptr; };
  size_t kept = sets.size() - std::ranges::partition(sets.items(), is_dense).size();
  if (kept > kLongestList / 4) kept = 0;
  const TokenSet* merged = merge(sets.items().subspan(kept));
  sets.truncate(kept);
  sets.push(merged);
  sets.sort_unique(by_serial);
}

const Plan* TokenSets::plan(Scratch<const TokenSet*>& sets) {
  tidy(sets);
  const TokenSetList list = sets.items();
  const uint64_t hash = hash_items(list);
  const Plan* known =
      plans_.find(hash, [&](const Plan& p) { return std::ranges::equal(p.sets, list); });
  if (known) return known;
  size_t cost = 0;
  for (const TokenSet* set : list) cost += set->dense ? most_ids_ : set->ids.size() + 4;
  const bool is_costly = cost > 2 * most_ids_ && options_.uses(Optimisation::kMerge);
  return plans_.insert(hash, {arena_.copy(list), is_costly});
}

TokenSetList TokenSets::use(const Plan* plan) {
  if (plan->is_costly && !plan->merged && ++plan->uses >= kUsesBeforeMerging)
    plan->merged = merge(plan->sets);
  return plan->merged ? TokenSetList(&plan->merged, 1) : plan->sets;
}

}  // namespace gramask
