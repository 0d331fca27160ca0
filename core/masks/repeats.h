// Finds the tokens that may repeat a value, among those that a relaxed state allows.
//
// The naive way gives every token to the exact parser. But a part is in danger only while its text
// begins like an earlier value, so a walk from each open part leaves the trie early. A token can
// also enter a part midway. It is safe unless it goes on to that part's end, or to where few values
// are left, and the mask cache notes such tokens along with its steps.
#pragma once

#include "masks/suffix_sets.h"
#include "masks/token_sets.h"
#include "parser/tables.h"

namespace gramask {

// One for each thread.
class Repeats {
 public:
  Repeats(ParserTables& tables, TokenSets& sets);

  // The tokens of `suffixes` that need checking if they enter this part; null for none.
  const TokenSet* entering(const SuffixSet* suffixes, const Call& part, bool at_token_start);
  // The same tokens, for where they have ended another part before.
  const TokenSet* after_a_part(const TokenSet* suspects);

  // Adds every token that the relaxed state allows and this one may not. `sets` are the relaxed
  // state's. Tokens may repeat, and others may be among them.
  void add_suspects(const State* state, TokenSetList sets, std::vector<TokenId>& found);
  // Adds the tokens that stay in an open part, begin like an earlier value and end no new one.
  void add_unfinished(const State* state, std::vector<TokenId>& found);

 private:
  using Search = DistinctValues::Search;

  struct PartWalk {
    Search search;
    const State* after_part;  // relaxed
    bool adds_unfinished;
    std::vector<TokenId>& found;
  };

  Groups add_entering(TrieIndex index, const State* before, Lexer lexer, std::string normal,
                      const ValueSyntax& syntax, std::vector<TokenId>& found);
  void add_from_open_parts(const State* state, const State* after_end, bool adds_unfinished,
                           std::vector<TokenId>& found);
  uint32_t least_supply(TrieIndex index, const State* state, const Lexer& lexer,
                        const ValueSyntax& syntax);
  bool has_only_safe_digits(TrieIndex index, const Search::Place& place, const PartWalk& walk);
  bool is_idle_blank(uint8_t byte, const Search::Place& from, const State* state,
                     const PartWalk& walk) const;
  bool has_only_idle_blanks(TrieIndex index, const Search::Place& place, const PartWalk& walk);
  bool is_followed(const TrieNode& node, const State* state) const;
  void add_below(const TrieNode& node, const Search::Place& place, bool goes_on, PartWalk& walk);
  void add_readable(TrieIndex index, const State* before, bool is_part,
                    std::vector<TokenId>& found);
  void add_all(List<TokenId> tokens, std::vector<TokenId>& found);

  Arena& arena_;
  Work& work_;
  Terms& terms_;
  Items& items_;
  Parser& parser_;
  TokenSets& sets_;
  const Trie& trie_;
  Memo<uint32_t> least_supplies_;
  Memo<bool> only_blanks_;
  Memo<const TokenSet*> entering_, after_a_part_;
};

}  // namespace gramask
