// Walks for quoted texts that may hold anything, but are bounded in length.
//
// Each character read gives such a text new bounds, and the naive way walks the trie for each. Here
// one walk of the unbounded text notes how many characters each token has, and bounds only filter.
#pragma once

#include "masks/walker.h"
#include "parser/tables.h"

namespace gramask {

// One for each thread.
class SizedTexts {
 public:
  SizedTexts(ParserTables& tables, TokenSets& sets, SuffixSets& suffix_sets, Slices& slices);

  // A text with no tail, over the whole vocabulary. Nothing unless it is of this kind.
  std::optional<Walk> walk(const Item* text);

 private:
  struct Counted {
    uint32_t id;     // a token or a suffix entry
    uint32_t chars;  // begun inside the quotes
  };

  // The tokens that are not within the run, by whether they close the text, and what is left of
  // those that go on after it.
  struct TokenLengths {
    Run run;
    List<Counted> open, closed, past_end;
  };

  TokenLengths measure(const Item* any_text);

  ParserTables& tables_;
  TokenSets& sets_;
  SuffixSets& suffix_sets_;
  Slices& slices_;
  Memo<TokenLengths> lengths_;
  std::vector<SuffixEntry> entries_;
};

}  // namespace gramask
