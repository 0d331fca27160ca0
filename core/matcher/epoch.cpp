#include "matcher/epoch.h"

namespace gramask {
namespace {

// An epoch ends early once most of it, and this much at least, was built for grammars that
// their owners have dropped. So memory follows what is in use, and not the number of requests.
constexpr size_t kMinGarbage = 64 << 20;
constexpr size_t kQuickToFree = 8 << 20;
constexpr size_t kReviewEvery = 4 << 20;
constexpr uint64_t kRecentAdmissions = 32;  // a server may build the same grammar anew each time

std::atomic<uint32_t> epochs{0};

}  // namespace

Handover::~Handover() { let_go_of(std::move(epoch)); }

void let_go_of(std::shared_ptr<Epoch> epoch) {
  if (!epoch || epoch->bytes() < kQuickToFree) return;
  try {
    std::thread([ended = std::move(epoch)] {}).detach();
  } catch (const std::system_error&) {  // then it was freed here
  }
}

Epoch::Lease::Lease(std::shared_ptr<Epoch> epoch) : epoch_(std::move(epoch)) {
  const std::lock_guard lock(epoch_->mutex_);
  if (!epoch_->idle_.empty()) {
    worker_ = epoch_->idle_.back();
    epoch_->idle_.pop_back();
    return;
  }
  auto made = std::make_unique<Worker>(*epoch_, epoch_->vocabulary_, epoch_->options_);
  worker_ = epoch_->workers_.emplace_back(std::move(made)).get();
}

Epoch::Lease::~Lease() {
  if (!worker_) return;
  worker_->settle_account();
  const std::lock_guard lock(epoch_->mutex_);
  epoch_->idle_.push_back(worker_);
}

Epoch::Epoch(const Vocabulary& vocabulary, const Options& options, std::weak_ptr<Handover> to_next)
    : number(++epochs), handover(std::move(to_next)), vocabulary_(vocabulary), options_(options) {}

GrammarEntry& Epoch::admit(const NodeRef& grammar, Worker& worker) {
  std::unique_lock lock(mutex_);
  const auto [found, is_new] = entries_.try_emplace(grammar);
  GrammarEntry& entry = found->second;
  if (is_new) entry.grammar = grammar;
  entry.last_admitted = ++admissions_;
  lock.unlock();
  worker.serve(entry);
  if (is_new) worker.arena.charge(2 * sizeof(GrammarEntry) + uncounted_bytes(grammar, number));
  return entry;
}

void Epoch::use_classes(GrammarEntry& entry, Trie representatives, Worker& worker) {
  const std::lock_guard lock(mutex_);
  if (entry.classes || entry.grammar->scoped || entry.grammar->has_distinct) return;
  worker.arena.charge(sizeof(MaskCache) + representatives.memory());
  entry.owned_classes.reset(new GrammarEntry::Classes{std::move(representatives)});
  entry.classes = entry.owned_classes.get();
}

bool Epoch::review() {
  const std::lock_guard lock(mutex_);
  const size_t all = bytes();
  next_review_ = std::max(kMinGarbage, all + kReviewEvery);
  size_t garbage = 0;
  for (const auto& [grammar, entry] : entries_)
    if (grammar->references == 1 && entry.last_admitted + kRecentAdmissions < admissions_)
      garbage += entry.bytes;
  return garbage >= kMinGarbage && garbage >= all - all / 8;
}

std::pair<uint64_t, uint64_t> Epoch::hits_and_misses() {
  const std::lock_guard lock(mutex_);
  uint64_t hits = 0, misses = 0;
  for (const auto& worker : workers_) {
    const uint64_t own = worker->counters.misses;  // first, since each was a look-up before
    hits += worker->counters.lookups - own;
    misses += own;
  }
  return {hits, misses};
}

}  // namespace gramask
