// Walks for the keys of a list, whose results serve the list whichever keys it has used.
#pragma once

#include "masks/suffix_sets.h"
#include "parser/members.h"
#include "parser/tables.h"

namespace gramask {

// One for each thread.
class KeyWalker {
 public:
  // Tokens that end within each of some keys. If `past_end`, there is one key, and more tokens run
  // past it.
  struct Match {
    List<Key> keys;
    List<TokenId> tokens;
    const SuffixSet* past_end;
  };

  KeyWalker(ParserTables& tables, SuffixSets& suffix_sets, const Trie& trie);

  List<Match> walk(const SuffixSet* suffixes, const Item* keys);

  // For a quoted text that is anything but a few words, such as an undeclared key: a text that all
  // grammars share and that reads these suffixes alike. Null if there is none.
  const Item* stand_in(const SuffixSet* suffixes, const Item* text);

 private:
  // The texts that some suffix spells before a closing quote, in order, but for the empty one.
  struct Closable {
    ByteSet first;
    List<std::string_view> texts;
  };

  void enter(TrieIndex index, List<Key> keys, size_t offset);
  Closable find_closable(const SuffixSet* suffixes, const Quoting& quoting);

  ParserTables& tables_;
  SuffixSets& suffix_sets_;
  const Trie& trie_;
  Memo<List<Match>> walks_;
  Memo<Closable> closable_;
  std::vector<Match> matches_;
};

}  // namespace gramask
