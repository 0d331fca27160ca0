// The shortest ways to end a distinct part as a new value.
#pragma once

#include "budget/lengths.h"
#include "parser/tables.h"

namespace gramask {

// One for each thread.
class ShortestValues {
 public:
  ShortestValues(ParserTables& tables, Lengths& lengths);

  // The first in byte order of the shortest texts, of one byte at least, that end the part.
  // Where the part's own scopes make that too costly to find, it is a longer text.
  std::string_view ending(const OpenPart& part);
  // The most tokens that one of a part's `count` shortest values takes.
  Length cost(const Node* part, uint32_t count);

 private:
  template <class Visit>
  bool for_each_ending(const OpenPart& part, Visit visit);
  template <class Visit>
  void for_each_greedy_ending(const OpenPart& part, Visit visit);

  ParserTables& tables_;
  Lengths& lengths_;
  Memo<std::string_view> endings_;
  Memo<Length> costs_;
};

}  // namespace gramask
