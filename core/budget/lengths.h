// The length of the shortest completion, in bytes; a whole-token terminal counts as one.
//
// Lengths are exact, so they depend on the language alone and never on what is cached. Only a slot
// is estimated, as the length of its `like` and a little more.
#pragma once

#include <functional>

#include "parser/parser.h"

namespace gramask {

using Length = uint64_t;

// Sums and products stop here, far above any budget.
inline constexpr Length kEndless = Length{1} << 31;

class Lengths {
 public:
  Lengths(Arena& arena, Work& work, Terms& terms, Items& items);

  // From now on a distinct part has this length, which may depend on `values` too.
  void pad(uint32_t values, std::function<Length(const Node*)> of_part) {
    values_ = values, of_part_ = std::move(of_part);
  }

  Length of(const State* state);
  Length of(const Item* item);
  Length of_node(const Node* node);  // which is closed

 private:
  Length of_head(const Item* item);
  Length of_text(const Term* term, const Quoting& quoting);
  Length of_partial(const Item* partial);
  Length of_climb(const Item* climb);
  Length of_rule(const Node* rule);

  template <class OfChild>
  Length of_composite(const Node* node, OfChild of_child);
  template <class OfChild>
  Length of_members(const ItemKey& key, OfChild of_child);

  Arena& arena_;
  Work& work_;
  Terms& terms_;
  Items& items_;
  uint32_t values_ = 0;
  std::function<Length(const Node*)> of_part_;
  Memo<Length> known_;            // of states, items and nodes
  Memo<Length> texts_;            // by term and quoting
  Memo<List<Length>> recursive_;  // of a group's rules, and of a rule's left corners
};

}  // namespace gramask
