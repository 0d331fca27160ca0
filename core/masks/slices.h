// Slices of the vocabulary, as in llguidance. Most tokens that a permissive text allows are runs of
// one character class, such as [a-z0-9]{1,20}. Those are computed in bulk from the vocabulary's bit
// planes, and only the other tokens need a walk of the trie.
#pragma once

#include <optional>

#include "masks/token_sets.h"
#include "parser/items.h"

namespace gramask {

// From some text item, every text of up to `length` characters from the groups `pure` can be read.
struct Run {
  Groups pure;
  uint32_t length;
  // A token with no byte of `others` and no more than `sure_bytes` bytes is allowed only if it is
  // such a text, and does not run past the end of the item.
  Groups others;
  uint32_t sure_bytes;
  bool can_end;  // then all tokens without `others` are pure
};

class Slices {
 public:
  Slices(Arena& arena, Terms& terms, TokenSets& sets, const Vocabulary& vocabulary);

  // Nothing if the text does not begin with a run of letters. If the run is cut short at `longest`
  // characters, only its `pure` and `length` hold.
  std::optional<Run> run_of(const Item* text, uint32_t longest = kUnbounded);

  // Adds the tokens that are within the run.
  void add_tokens(const Run& run, MaskWord* mask);

 private:
  const MaskWord* impure_tokens(Groups pure);
  const MaskWord* tokens_longer_than(uint32_t chars);

  Arena& arena_;
  Terms& terms_;
  TokenSets& sets_;
  const Vocabulary& vocabulary_;
  Memo<const MaskWord*> impure_, longer_;
};

}  // namespace gramask
