// Walks the token trie to find which of a set of suffixes one item accepts.
//
// The naive walk feeds every suffix to the parser. The other walks give the same tokens and touch
// fewer nodes. None of them knows who called the item's rule, so their results serve every caller.
#pragma once

#include <optional>

#include "masks/slices.h"
#include "masks/suffix_sets.h"
#include "parser/parser.h"

namespace gramask {

struct Walk {
  // Tokens that end within the item.
  const TokenSet* tokens = nullptr;
  // What is left of the tokens that run past the end of the rule, after one byte at least. Tokens
  // that are in `tokens` anyway may be missing.
  const SuffixSet* context_dependent = nullptr;
  // Some token runs into an action or a distinct part. Then the rest is incomplete.
  bool needs_split = false;
};

class Walker {
 public:
  Walker(Work& work, Parser& parser, TokenSets& sets, SuffixSets& suffix_sets, Slices& slices,
         const Trie& trie, const Options& options);

  Walk walk(const SuffixSet* suffixes, const Item* item);

  // Follows a literal's own bytes down from each entry. Adds the tokens that end in it to `within`,
  // and returns the suffixes that run past it.
  const SuffixSet* follow_literal(const SuffixSet* suffixes, const Item* literal,
                                  Scratch<TokenId>& within);

  // A text with no tail that begins with `run`, over the whole vocabulary.
  Walk walk_beside(const Run& run, const Item* text);

  // A quoted text with no tail, given the walk of `any`, the unconstrained text in its quoting.
  // Both go in lockstep, and only what `text` loses is taken out. Nothing if that cannot be done.
  std::optional<Walk> walk_against(const SuffixSet* suffixes, const Item* text, const Item* any,
                                   const Walk& known);

  // Two texts with no tail, over the whole vocabulary. After most first bytes they may be in one
  // state; then only the other first bytes need a walk, given that of `other`.
  bool differs_little(const Item* text, const Item* other);
  Walk walk_differences(const Item* text, const Item* other, const Walk& known);

 private:
  // Whether every token in the subtree was accepted.
  using Whole = bool;

  template <class Visit>
  Whole visit_children(const TrieNode& node, const State* state, Visit visit);
  Whole enter(TrieIndex index, const State* before);
  Whole enter_beside(TrieIndex index, const State* before, const Run& run);
  void enter_against(TrieIndex index, const State* before, const State* any, Groups telling);
  void accept(List<TokenId> tokens);
  void begin();
  Walk finish();
  Walk patched(const Walk& known);

  Work& work_;
  Parser& parser_;
  TokenSets& sets_;
  SuffixSets& suffix_sets_;
  Slices& slices_;
  const Trie& trie_;
  const Groups loop_filter_;
  bool needs_split_ = false;
  std::vector<TokenId> accepted_;
  std::vector<SuffixEntry> context_dependent_;
  std::vector<TrieIndex> lost_;
};

}  // namespace gramask
