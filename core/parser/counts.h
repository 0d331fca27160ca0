// Compares and changes the counts that remain in items and states, as automata/counts.cpp does in
// terms. A repeat that the parser runs is as ambiguous as one that an automaton does.
#pragma once

#include "parser/state.h"

namespace gramask {

class Parser;

class Counts {
 public:
  Counts(Arena& arena, Work& work, Terms& terms, Items& items, Parser& parser);

  // Drops the edges that another covers, and joins those that differ in one range. Says whether it
  // may have changed them: their order is then lost, and a joined item may come twice.
  bool prune(Scratch<Edge>& edges);

  // Whether the next token can reach a counted repeat whose rounds may end at any of many letters.
  bool is_ambiguous(const State* state);

  // As `Terms::bounds`.
  Bounds<Item> bounds(const Item* item, uint32_t rounds);
  Bounds<State> bounds(const State* state, uint32_t rounds) { return bounds(state, rounds, 0); }

 private:
  bool covers(const Item* a, const Item* b);
  bool covers(const State* a, const State* b, int depth);
  bool covers(const Edge& a, const Edge& b, int depth);
  const Item* joined(const Item* a, const Item* b);
  bool rounds_overlap(const Node* body);
  bool is_ambiguous(const Item* item);
  bool is_ambiguous(const State* state, int depth);
  Bounds<State> bounds(const State* state, uint32_t rounds, int depth);

  Work& work_;
  Terms& terms_;
  Items& items_;
  Parser& parser_;
  Memo<bool> covered_, overlapping_, ambiguous_;
  Memo<Bounds<Item>> item_bounds_;
  Memo<Bounds<State>> state_bounds_;
};

}  // namespace gramask
