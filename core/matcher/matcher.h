// One sequence's progress through a grammar. Any thread may call any method.
#pragma once

#include <optional>
#include <string>

#include "budget/scoped_budget.h"
#include "matcher/engine.h"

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
    std::shared_ptr<const Epoch> epoch;
  };

  // `max_tokens` counts the stop token too.
  Matcher(std::shared_ptr<Engine> engine, NodeRef grammar, std::vector<TokenId> stop_ids,
          std::optional<uint32_t> max_tokens, Caller& caller);

  const Engine& engine() const { return *engine_; }
  const Vocabulary& vocabulary() const { return engine_->vocabulary(); }
  const std::vector<TokenId>& stop_ids() const { return stop_ids_; }

  DeferredMask deferred_mask(Caller& caller);

  // These write `vocabulary().mask_words()` words. The write itself takes no lock.
  void write(const DeferredMask& deferred, MaskWord* mask) const;
  void fill_mask(MaskWord* mask, Caller& caller) { write(deferred_mask(caller), mask); }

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
  // The configurations at the start and after each token, end to end. A stop token adds none.
  struct History {
    Configurations configs;
    std::vector<uint32_t> starts;
    std::string output;  // of a scoped grammar alone, without stop tokens

    List<Configuration> last() const { return List<Configuration>(configs).subspan(starts.back()); }
  };

  List<Configuration> current(Epoch& epoch) {
    if (epoch_number_ != epoch.number) [[unlikely]]
      replay(epoch);
    epoch.serve(*entry_);
    return history_.last();
  }

  void check_budget(Epoch& epoch);
  void replay(Epoch& epoch);
  bool extend(History& history, TokenId token, Epoch& epoch) const;
  void retract(History& history, TokenId token) const;
  Configurations closed(Epoch& epoch);

  bool is_stop(TokenId token) const;
  bool may_stop_with(TokenId stop, Epoch& epoch);
  ScopedBudget::Place place();
  const TokenSet* narrowed(Epoch& epoch);
  bool advance(TokenId token, Epoch& epoch);
  void drop(size_t count);

  std::shared_ptr<Engine> engine_;
  NodeRef grammar_;
  std::vector<TokenId> stop_ids_;
  std::optional<uint32_t> max_tokens_;
  std::vector<TokenId> tokens_;
  size_t first_cut_ = SIZE_MAX;  // the first token that was chosen under a narrowed mask
  ScopedBudget scoped_budget_;

  // These point into the epoch of this number, and mean nothing in any other.
  uint32_t epoch_number_ = 0;
  History history_;
  Epoch::GrammarEntry* entry_ = nullptr;
};

}  // namespace gramask
