// Walks the token trie once for all the states that differ only in large counts.
//
// The naive way walks it again for each tuple of counts, and nested counts never repeat a tuple.
// But few tokens span many rounds. So a state is put between two bounds: the lower has every count
// cut down to a few rounds, and the upper has those counts unlimited. Where the two agree on a
// token, so does every state between them, and that part of the walk is cached for the pair. The
// undecided part of the trie is walked again with closer bounds, and last with the state itself.
#pragma once

#include <optional>

#include "masks/slices.h"
#include "masks/suffix_sets.h"
#include "parser/tables.h"

namespace gramask {

class BoundedWalker {
 public:
  // What `Walk` holds, in parts.
  struct Result {
    std::vector<const TokenSet*> tokens;
    std::vector<const SuffixSet*> context_dependent;
  };

  // `slices` may be null.
  BoundedWalker(ParserTables& tables, TokenSets& sets, SuffixSets& suffix_sets, Slices* slices,
                const Trie& trie);

  // A scan with no tail. Nothing unless it is a text with nested counts that many suffixes begin.
  std::optional<Result> walk(const SuffixSet* suffixes, const Item* scan);

  // A whole stack, over the whole vocabulary. Nothing unless it is such a text alone or the parser
  // runs an ambiguous count in it, and no token runs into an action or a distinct part.
  std::optional<Result> walk(const State* state);

 private:
  // A trie node at or below which something is undecided. They are listed in preorder. One with no
  // descendants that is not `unvisited` is known to have a refused token; what is undecided is
  // whether the rule can end before it.
  struct Undecided {
    TrieIndex index;
    uint32_t descendants = 0;
    bool unvisited = false;     // nothing is known of its subtree
    bool others_whole = false;  // its other children have only accepted tokens
  };

  // What one pair of bounds adds to the wider pairs before it.
  struct Level {
    const TokenSet* tokens;
    const SuffixSet* context_dependent;
    List<Undecided> undecided;
    bool needs_split;
  };

  // A place in a walk. The lower bound reads any text of the groups `pure` up to the depth `reach`.
  struct Place {
    Bounds<State> states;
    uint32_t depth = 0, reach = 0;
    Groups pure = 0;
  };

  // Whether all the tokens of a subtree are accepted.
  using Whole = bool;

  bool is_worth_bounding(const SuffixSet* suffixes, const Item* scan) const;
  std::optional<Result> walk_text(const SuffixSet* suffixes, const Item* text, bool has_caller);
  template <class BoundsFor>
  std::optional<Result> walk_levels(const SuffixSet* suffixes, const State* state, bool has_caller,
                                    BoundsFor bounds_for);
  Level walk_level(const SuffixSet* suffixes, const Level* wider, Bounds<State> bounds);
  Whole enter(TrieIndex index, const Undecided* known, Place place);
  bool is_within_run(const TrieNode& node, const Place& place) const;
  void find_run(Place& place);
  bool begins_many(const SuffixSet* suffixes, const ByteSet& first) const;

  ParserTables& tables_;
  TokenSets& sets_;
  SuffixSets& suffix_sets_;
  Slices* slices_;
  const Trie& trie_;
  Memo<Level> levels_;
  Memo<Run> runs_;

  // The walk in progress.
  bool has_caller_ = false, needs_split_ = false;
  std::vector<TokenId> accepted_;
  std::vector<SuffixEntry> context_dependent_;
  std::vector<Undecided> undecided_;
};

}  // namespace gramask
