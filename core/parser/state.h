// A set of parser stacks; parser.h explains it.
#pragma once

#include "parser/items.h"

namespace gramask {

struct State;
struct MaskUnion;

struct Edge {
  const Item* item;  // never the end of a rule
  const State* parent;

  bool operator==(const Edge&) const = default;
};

struct Transition {
  const State* target;
  const Transition* next;
  uint8_t first, last;
};

struct State {
  ByteSet first;  // the FIRST set: every byte that can come next, and maybe more
  List<Edge> edges;
  uint64_t initials;  // of its distinct values; see distinct.h
  uint32_t serial;
  bool has_empty_stack;
  bool nullable;          // the text so far is complete
  bool whole_tokens;      // a token set, or what admits special tokens, can come next
  bool bars_specials;     // a scan that does not admit them can come next
  bool expects_action;    // an action can come next
  bool expects_distinct;  // a distinct part can begin or go on
  bool has_values;        // some item has, anywhere in its stacks
  bool ranged;            // some item is, anywhere in its stacks
  bool counts_rounds;     // some item or closure does, anywhere in its stacks

  // Known transitions are a list of ranges, and once that is long, a row with an entry for each
  // byte.
  Published<uint8_t> transition_count;
  Published<bool> reaches_action;  // set with `mask`: some token runs into an action
  Published<const Transition*> transitions;
  Published<const Published<const State*>*> row;
  Published<uint64_t> loops;  // byte groups known to lead back here
  Published<const MaskUnion*> mask;
  Published<const State*> relaxed;  // if it has values
  InlineBucket states, unions, stacked, partial_masks;
};

}  // namespace gramask
