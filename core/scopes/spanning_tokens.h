// Decides the tokens that span an action boundary: a place inside the token where an action runs.
//
// The mask cache stops at actions, so what it holds serves every environment. Here the suffixes
// that reach an action are carried over it and handed back to the cache. An update of captured text
// gives a different environment for each token, but it cannot fail, so its suffixes go on together
// with an unknown environment. Only those that then reach a slot, and match its `like`, are
// undecided. The interpreter reads those: together if they share their text up to the slot, and
// otherwise one by one.
#pragma once

#include "masks/mask_cache.h"
#include "scopes/interpreter.h"

namespace gramask {

// The union of some sets and some more tokens, less some others.
struct Allowed {
  std::vector<const TokenSet*> sets;
  std::vector<TokenId> tokens, barred;

  void add(TokenSetList more) { sets.insert(sets.end(), more.begin(), more.end()); }
};

// One for each thread.
class SpanningTokens {
 public:
  SpanningTokens(ParserTables& tables, MaskCache& masks, TokenSets& sets,
                 Environments& environments, Interpreter& interpreter);

  // All tokens but stop tokens that may follow these configurations, which must be closed.
  Allowed allowed(const Configurations& configs, std::string& output);

 private:
  // Suffixes that are left on reaching a state in which an action can come next.
  struct Boundary {
    const SuffixSet* suffixes;
    const State* state;

    auto operator<=>(const Boundary&) const = default;
  };

  // The tokens that are `bytes` and then one of `suffixes`; or, if that is null, `token` alone.
  struct Undecided {
    std::string_view bytes;
    const SuffixSet* suffixes;
    TokenId token;
  };

  struct Outcome {
    TokenSetList sets;
    List<Undecided> undecided;
  };

  class Search;

  List<Boundary> boundaries(const SuffixSet* suffixes, const State* state);
  void add_action_paths(const MaskCache::Step& step, const State* parent,
                        std::vector<Boundary>& found);
  void add_boundary(const SuffixSet* suffixes, const State* state, std::vector<Boundary>& found);
  void bar_repeats(const Configurations& configs, std::string& output, Allowed& found);
  void add_spanning(const Configuration& config, const SuffixSet* suffixes, size_t depth,
                    std::string& output, Allowed& found);

  ParserTables& tables_;
  MaskCache& masks_;
  TokenSets& sets_;
  Environments& environments_;
  Interpreter& interpreter_;
  Memo<List<Boundary>> boundaries_;
  Memo<Outcome> outcomes_;
  std::vector<const TokenSet*> set_stack_;
};

}  // namespace gramask
