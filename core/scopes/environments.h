// Environments, and the memoised calls to the host's functions. An environment is a value of the
// host, such as a symbol table, that updates replace and slots read.
//
// An identifier can end at any byte, so the results of most updates are never used. An update is
// therefore lazy: it gives a pending environment, which is evaluated only when a slot needs it.
// Evaluated environments are interned by the host's equality, so that equal ones share masks.
#pragma once

#include <unordered_map>

#include "nodes/actions.h"
#include "parser/tables.h"

namespace gramask {

struct Environment {
  Foreign value;
  Published<const Environment*> evaluated;  // itself, if it has a value

  // Of a pending one: the update, and how many are pending up to here.
  const Environment* before;
  const Node* action;
  List<char> text;
  uint32_t depth;
};

// One for each thread.
class Environments {
 public:
  Environments(ParserTables& tables, uint32_t epoch);
  ~Environments();

  const Environment* initial() const { return &initial_; }
  const Environment* after(const Environment* before, const Node* update, std::string_view text);
  const Environment* evaluate(const Environment* environment);

  // Where the grammar that a slot stands for begins; null if it has no text.
  const Item* answer(const Node* slot, const Environment* environment);
  // The answer of a slot whose function gives a literal text, or none.
  std::string_view text(const Node* slot, const Environment* environment);

 private:
  struct Initial : Environment {
    Initial() : Environment{nullptr, this} {}
  };

  Host::Callback call_of(const Node* action) const {
    return {tables_.options.runner, function_of(action)};
  }
  const Item* adopt(const Node* slot, NodeRef answer);
  void check_likeness(const Node* slot, const Item* start);

  ParserTables& tables_;
  const uint32_t epoch_;
  const Environment& initial_;
  Table<Environment> pending_, evaluated_;
  Memo<const Item*> answers_;
  Memo<List<char>> texts_;
  Memo<bool> checked_;
  std::unordered_map<const Node*, NodeRef> held_;
  std::vector<Foreign> values_;
};

}  // namespace gramask
