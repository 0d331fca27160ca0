// Decides the tokens that span an action boundary: a place inside the token where an action runs.
//
// The mask cache stops at actions, so what it holds serves every environment. So does a plan. It
// has the tokens that cross only updates (see crossings.h), and the slots that could add to those.
// Only these slots are asked, and the updates that lead to them run.
//
// An update of captured text gives a different environment for each token. The tokens that reach a
// slot after one are undecided. The interpreter reads those: together if they share their text up
// to the slot, and otherwise one by one.
#pragma once

#include "scopes/crossings.h"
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
  // The tokens that are `bytes` and then one of `suffixes`; or, if that is null, `token` alone.
  struct Undecided {
    std::string_view bytes;
    const SuffixSet* suffixes;
    TokenId token;
  };

  // Updates that read no text, from the last one back.
  struct Effects {
    const Node* action;
    const Effects* earlier;
    int count;
  };

  // A slot that is reached after some effects, with `suffixes` left to read.
  struct Question {
    const Effects* effects;
    const Node* slot;
    const SuffixSet* suffixes;
    const State* next;
  };

  struct Plan {
    TokenSetList sets;
    List<Undecided> undecided;
    List<Question> questions;
  };

  class Planner;
  class Answers;

  // Actions that can come next in the state itself are left to the caller, unless `is_inside`.
  const Plan& plan(const SuffixSet* suffixes, const State* state, bool is_inside);
  void bar_repeats(const Configurations& configs, std::string& output, Allowed& found);
  void add_spanning(const Configuration& config, const SuffixSet* suffixes, size_t depth,
                    std::string& output, Allowed& found);
  void add_undecided(const Configuration& config, List<Undecided> undecided, size_t depth,
                     std::string& output, Allowed& found);

  ParserTables& tables_;
  MaskCache& masks_;
  TokenSets& sets_;
  Environments& environments_;
  Interpreter& interpreter_;
  Crossings crossings_;
  Memo<Plan> plans_, inner_plans_, answers_;
  Memo<Effects> effects_;
  Memo<bool> has_unsettled_;
  std::vector<const TokenSet*> set_stack_;
  std::vector<MaskWord> unsettled_;
};

}  // namespace gramask
