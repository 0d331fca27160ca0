// What may come next once the actions on the way have run, whatever the environment is. A slot
// counts as its `like`.
#pragma once

#include "nodes/actions.h"
#include "parser/tables.h"

namespace gramask {

struct Ahead {
  ByteSet first;
  bool end = false, whole_tokens = false;

  static Ahead anything();
  void operator|=(const Ahead& other);
  bool meets(const Ahead& other) const {
    return (end && other.end) || (whole_tokens && other.whole_tokens) || first.meets(other.first);
  }
};

// Actions may form a loop, so a search through them gives up after this many steps without a byte.
inline constexpr int kMostActionsInARow = 48;

// One for each thread.
class Lookahead {
 public:
  explicit Lookahead(ParserTables& tables)
      : items_(tables.items), work_(tables.work), known_(tables.arena) {}

  // Here `end` is that of the item's rule.
  Ahead of(const Item* item, int depth = 0);
  Ahead of(const State* state);

  const Item* like(const Node* slot) { return items_.at(slot->child(), items_.done()); }

 private:
  Items& items_;
  Work& work_;
  Memo<Ahead> known_;
};

}  // namespace gramask
