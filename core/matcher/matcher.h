// One sequence's progress through a grammar. Any thread may call any method.
#pragma once

#include <optional>
#include <string>

#include "matcher/engine.h"

namespace gramask {

class Matcher {
 public:
  // `max_tokens` counts the stop token too.
  Matcher(std::shared_ptr<Engine> engine, NodeRef grammar, std::vector<TokenId> stop_ids,
          std::optional<uint32_t> max_tokens, Caller& caller);

  const Vocabulary& vocabulary() const { return engine_->vocabulary(); }

  // Writes `vocabulary().mask_words()` words.
  void fill_mask(MaskWord* mask, Caller& caller);

  bool accept(TokenId token, Caller& caller);

  // How many of these tokens could be accepted in turn.
  size_t validate(const std::vector<TokenId>& tokens, Caller& caller);

  void rollback(size_t count, Caller& caller);
  Matcher fork(Caller& caller);
  bool is_complete(Caller& caller);
  bool is_finished(Caller& caller);
  bool was_cut_short(Caller& caller);

  // The last `count` tokens taken, or all if there are fewer.
  std::vector<TokenId> last_tokens(size_t count, Caller& caller);

  // The bytes that every continuation begins with.
  std::string forced_bytes(Caller& caller);

  // The first offset in `forced` at which a special token could begin, or else an ordinary one
  // that runs past its end.
  size_t first_open_offset(std::string_view forced, Caller& caller);

 private:
  // The state after each token. It is null from a stop token on.
  using States = std::vector<const State*>;

  const State* current(Generation& tables);
  bool is_stop(TokenId token) const;
  bool may_stop_with(TokenId stop, const State* state, Generation& tables) const;
  int64_t spare_tokens() const;
  const TokenSet* narrowed(const State* state, Generation& tables) const;
  bool take(TokenId token, Generation& tables);
  void drop(size_t count);

  std::shared_ptr<Engine> engine_;
  NodeRef grammar_;
  std::vector<TokenId> stop_ids_;
  std::optional<uint32_t> max_tokens_;
  std::vector<TokenId> tokens_;
  size_t first_cut_ = SIZE_MAX;  // the first token that was chosen under a narrowed mask

  // These point into the generation of this number, and mean nothing in any other.
  uint32_t generation_ = 0;
  States states_;  // the start, then one for each token
  Generation::Tenant* tenant_ = nullptr;
};

}  // namespace gramask
