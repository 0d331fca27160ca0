// One sequence's progress through a grammar. Any thread may call any method.
#pragma once

#include <optional>
#include <string>

#include <functional>
#include "budget/scoped_budget.h"

#include "matcher/engine.h"
#include "matcher/matcher_lock.h"

namespace gramask {

class Matcher {
 public:
  // Objects of the host, which stay alive while `owner` is held.
  struct Values {
    std::vector<Foreign> objects;
    std::shared_ptr<const Epoch> owner;
  };

  // A mask that has yet to be written: some sets less `barred` and the stop tokens, and then
  // `more.tokens`.
  struct DeferredMask {
    TokenSetList sets;
    List<TokenId> barred;
    Allowed more;  // owns both lists, unless the tables do
    const TokenSets* writer;
    std::shared_ptr<const Epoch> epoch;
  };

  // `max_tokens` counts the stop token too.
  Matcher(std::shared_ptr<Engine> engine, NodeRef grammar, std::vector<TokenId> stop_ids,
          std::optional<uint32_t> max_tokens, Caller& caller);

  const Engine& engine() const { return *engine_; }
  const Vocabulary& vocabulary() const { return engine_->vocabulary(); }
  const std::vector<TokenId>& stop_ids() const { return stop_ids_; }

  DeferredMask deferred_mask(Caller& caller);

  // These write `vocabulary().mask_words()` words.
  void write(const DeferredMask& deferred, MaskWord* mask) const;
  void fill_mask(MaskWord* mask, Caller& caller);

  bool accept(TokenId token, Caller& caller);

  // How many of these tokens could be accepted in turn.
  size_t validate(const std::vector<TokenId>& tokens, Caller& caller);

  void rollback(size_t count, Caller& caller);
  Matcher fork(Caller& caller);
  bool is_complete(Caller& caller);
  bool is_finished(Caller& caller);
  bool was_cut_short(Caller& caller);

  // The last `count` tokens accepted, or all if there are fewer.
  std::vector<TokenId> last_tokens(size_t count, Caller& caller);

  // The environment of each configuration that can go on or end here, the least updated first.
  Values environments(Caller& caller);

  // The bytes that every continuation begins with.
  std::string forced_bytes(Caller& caller);

  // The first offset in `forced` at which a special token could begin, or else an ordinary one
  // that runs past its end.
  size_t first_open_offset(std::string_view forced, Caller& caller);

 private:
  // After an eviction a call replays so many tokens, and keeps to the old epoch until none is left.
  static constexpr size_t kReplayedAtOnce = 16;

  // The configurations at the start and after each token, end to end. A stop token adds none.
  // It points into the epoch of this number, and means nothing in any other.
  struct History {
    uint32_t epoch_number = 0;
    GrammarEntry* entry = nullptr;
    Configurations configs;
    std::vector<uint32_t> starts;
    std::string output;  // of a scoped grammar alone, without stop tokens

    List<Configuration> last() const { return List<Configuration>(configs).subspan(starts.back()); }
    size_t tokens() const { return starts.size() - 1; }
  };

  // Gives `use` this matcher alone, and a worker of the epoch that its history is in.
  template <class Use>
  auto with_worker(Caller& caller, Use use) {
    const MatcherLock::Held held(lock_, caller);
    const Engine::Session session(*engine_, caller);
    Epoch::Lease old;
    if (history_.epoch_number != session->epoch.number) [[unlikely]]
      old = catch_up(*session, caller);
    Worker& worker = old.worker() ? *old.worker() : *session;
    worker.serve(*history_.entry);
    return use(worker);
  }

  // Takes a step within the limits. `step(matcher, worker)` may also be given a twin of this
  // matcher.
  template <class Step>
  auto limited(Worker& worker, Caller& caller, Step step) {
    struct Check final : ColdRun {
      Check(const Matcher& m, Step& s, Caller& c) : matcher(m), step(s), caller(c) {}
      void check() override { matcher.run_cold(step, caller); }
      const Matcher& matcher;
      Step& step;
      Caller& caller;
    } cold_run(*this, step, caller);
    worker.work.begin_step(worker.options.max_work, history_.entry->refusals, cold_run);
    return std::invoke(step, *this, worker);
  }

  template <class Step>
  auto call(Caller& caller, Step step) {
    return with_worker(caller, [&](Worker& worker) { return limited(worker, caller, step); });
  }

  // replay.cpp
  History begin(Worker& worker) const;
  void replay(History& history, size_t count, Worker& worker) const;
  Epoch::Lease catch_up(Worker& worker, Caller& caller);
  void run_cold(const std::function<void(Matcher&, Worker&)>& step, Caller& caller) const;

  // forced.cpp
  std::string find_forced_bytes(Worker& worker);
  size_t find_open_offset(std::string_view forced, Worker& worker);

  void check_budget(Worker& worker);
  bool extend(History& history, TokenId token, Worker& worker) const;
  void retract(History& history, TokenId token) const;
  Configurations closed(Worker& worker);
  bool is_stop(TokenId token) const;
  bool may_stop_with(TokenId stop, Worker& worker);
  ScopedBudget::Place place();
  const TokenSet* narrowed(Worker& worker);
  DeferredMask find_mask(Worker& worker);
  Values find_environments(Worker& worker);
  bool advance(TokenId token, Worker& worker);
  void drop(size_t count);

  MatcherLock lock_;
  std::shared_ptr<Engine> engine_;
  NodeRef grammar_;
  History history_;
  std::vector<TokenId> stop_ids_;
  std::optional<uint32_t> max_tokens_;
  std::vector<TokenId> tokens_;
  std::shared_ptr<Handover> handover_;  // of the history's epoch, once the history is long
  std::optional<History> replayed_;     // so far, in a newer epoch
  size_t first_cut_ = SIZE_MAX;         // the first token that was chosen under a narrowed mask
  ScopedBudget scoped_budget_;
};

}  // namespace gramask
