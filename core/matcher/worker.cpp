#include "matcher/worker.h"

#include "matcher/epoch.h"

namespace gramask {

Worker::Worker(Epoch& owner, const Vocabulary& tokens, const Options& settings)
    : ParserTables(tokens, settings, tokens.max_token_length(), &owner.tables_, &owner.serials_),
      epoch(owner),
      sets(arena, work, vocabulary, options),
      masks(*this, sets, vocabulary.ordinary(), counters),
      budget_filter(*this, masks, sets),
      budget(*this, masks, sets, budget_filter),
      environments(*this, owner.number),
      interpreter(*this, environments),
      spanning_tokens(*this, masks, sets, environments, interpreter),
      reserve(*this, environments, budget_filter.lengths()) {}

void Worker::charge_new_bytes() {
  const size_t added = arena.bytes() - std::exchange(accounted_bytes_, arena.bytes());
  epoch.bytes_.fetch_add(added, std::memory_order_relaxed);
  if (served_) served_->bytes.fetch_add(added, std::memory_order_relaxed);
}

MaskCache& Worker::masks_by_class() {
  if (const auto known = masks_by_class_.find(served_); known != masks_by_class_.end())
    return known->second;
  const std::lock_guard lock(epoch.mutex_);
  arena.share(&served_->classes->tables);
  return masks_by_class_.try_emplace(served_, *this, sets, served_->classes->trie, counters)
      .first->second;
}

}  // namespace gramask
