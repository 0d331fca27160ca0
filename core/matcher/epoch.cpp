#include "matcher/epoch.h"

namespace gramask {
namespace {

// An epoch ends early once most of it, and this much at least, was built for grammars that
// their owners have dropped. So memory follows what is in use, and not the number of requests.
constexpr size_t kMinGarbage = 32 << 20;
constexpr size_t kReviewEvery = 4 << 20;
constexpr uint64_t kRecentAdmissions = 32;  // a server may build the same grammar anew each time

std::atomic<uint32_t> epochs{0};

}  // namespace

Epoch::Epoch(const Vocabulary& tokens, const Options& settings)
    : ParserTables(tokens, settings, tokens.max_token_length()),
      number(++epochs),
      sets(arena, work, vocabulary, options),
      masks(*this, sets, vocabulary.ordinary(), counters),
      budget_filter(*this, masks, sets),
      environments(*this, number),
      interpreter(*this, environments),
      spanning_tokens(*this, masks, sets, environments, interpreter) {}

Epoch::GrammarEntry& Epoch::admit(const NodeRef& grammar) {
  const auto [found, is_new] = entries_.try_emplace(grammar, GrammarEntry{grammar});
  serve(found->second);
  if (is_new) arena.charge(2 * sizeof(GrammarEntry) + uncounted_bytes(grammar, number));
  served_->last_admitted = ++admissions_;
  return *served_;
}

void Epoch::use_classes(Trie representatives) {
  if (served_->classes || served_->grammar->scoped || served_->grammar->has_distinct) return;
  arena.charge(sizeof(GrammarEntry::Classes) + representatives.memory());
  served_->classes = std::make_unique<GrammarEntry::Classes>(*this, std::move(representatives));
}

void Epoch::settle_account() {
  if (served_) served_->bytes += arena.bytes() - accounted_bytes_;
  accounted_bytes_ = arena.bytes();
}

bool Epoch::review() {
  const size_t bytes = arena.bytes();
  next_review_ = std::max(kMinGarbage, bytes + kReviewEvery);
  size_t garbage = 0;
  for (const auto& [grammar, entry] : entries_)
    if (grammar->references == 1 && entry.last_admitted + kRecentAdmissions < admissions_)
      garbage += entry.bytes;
  return garbage >= kMinGarbage && garbage >= bytes - bytes / 8;
}

}  // namespace gramask
