// The part of a matcher that reads its tokens again: in a new epoch, or with empty caches.
#include "matcher/matcher.h"

namespace gramask {
namespace {

// Masks recurse down the stack as far as it is new to them, so a deep one is met in stages.
constexpr size_t kTokensBetweenMasks = 256;
constexpr size_t kLikelyTokens = 40;

}  // namespace

Matcher::History Matcher::begin(Worker& worker) const {
  History history{.epoch_number = worker.epoch.number,
                  .entry = &worker.epoch.admit(grammar_, worker)};
  history.configs.reserve(kLikelyTokens), history.starts.reserve(kLikelyTokens);
  history.configs.push_back({worker.start(grammar_), worker.environments.initial()});
  history.starts.push_back(0);
  return history;
}

// No limit applies, since these tokens were accepted before.
void Matcher::replay(History& history, size_t count, Worker& worker) const {
  worker.serve(*history.entry);
  while (history.tokens() < count) {
    if (!extend(history, tokens_[history.tokens()], worker))
      throw GrammarError(
          "a scoped grammar's function answered otherwise than before; keep it pure");
    worker.work.tick();
    if (history.tokens() % kTokensBetweenMasks) continue;
    for (const Configuration& config : history.last()) {
      worker.mask(config.state);
      if (max_tokens_) worker.budget_filter.lengths().of(config.state);
      if (max_tokens_ && !grammar_->scoped)
        worker.budget.narrowed(config.state, kEndless, grammar_);
    }
  }
}

Epoch::Lease Matcher::catch_up(Worker& worker, Caller& caller) {
  const size_t bytes_before = worker.arena.bytes();
  Epoch::Lease old = handover_ ? engine_->lease_of(*handover_) : Epoch::Lease();
  if (!replayed_ || replayed_->epoch_number != worker.epoch.number) replayed_ = begin(worker);
  const size_t stage = old.worker() ? replayed_->tokens() + kReplayedAtOnce : SIZE_MAX;
  replay(*replayed_, std::min(stage, tokens_.size()), worker);
  worker.epoch.carried_bytes += worker.arena.bytes() - bytes_before;
  if (stage < tokens_.size()) {
    old.worker()->work.begin(Work::kNoLimit, &caller);
    return old;
  }
  history_ = *std::exchange(replayed_, std::nullopt);
  handover_ = tokens_.size() > kReplayedAtOnce ? worker.epoch.handover.lock() : nullptr;
  return {};
}

void Matcher::run_cold(const std::function<void(Matcher&, Worker&)>& step, Caller& caller) const {
  const Epoch::Lease lease(std::make_shared<Epoch>(vocabulary(), engine_->options()));
  Worker& worker = *lease.worker();
  worker.work.begin(Work::kNoLimit, &caller);
  Matcher twin = *this;
  if (history_.epoch_number) replay(twin.history_ = begin(worker), tokens_.size(), worker);
  worker.work.set_limit(engine_->options().max_work);
  try {
    step(twin, worker);
  } catch (const LimitError&) {
    ++history_.entry->refusals;
    throw;
  }
}

}  // namespace gramask
