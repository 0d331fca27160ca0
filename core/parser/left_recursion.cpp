// Removes left recursion lazily, by the left-corner transform.
//
// The corners of a left-recursive rule are the left-recursive rules of its group that it can begin
// with. It starts like any of them, leaving out their leading calls to corners. When a corner ends,
// the parse climbs: it goes on in a corner that begins with that one, after the call. It may stop
// once the corner that ended is the rule itself. So `e ::= e "+" t | t` runs as `t ("+" t)*`, no
// closure calls itself, and a whole ladder of precedence levels takes one stack entry.
#include "nodes/rules.h"
#include "parser/items.h"

namespace gramask {

const Node* Items::body(const Node* rule) {
  auto found = bodies_.find(rule);
  if (found == bodies_.end()) {
    found = bodies_.emplace(rule, body_of(rule, work_)).first;
    const Node* made = found->second;
    arena_.charge(made->bytes() + made->children.size() * 2 * sizeof(Node));  // an estimate
  }
  return found->second;
}

const Item* Items::start_of(const Node* callee) {
  if (callee->kind != NodeKind::kRule) return at(callee->child(), done_);
  if (!is_left_recursive(callee)) return at(body(callee), done_);
  return intern({.kind = ItemKind::kStart, .subject = callee, .tail = done_});
}

void Items::predict_left_corners(const Node* rule) {
  LeftCorners* table = arena_.make(LeftCorners{});
  std::vector<const Node*> corners{rule};
  std::unordered_map<const Node*, uint32_t> numbers{{rule, 0}};
  std::vector<std::vector<const Item*>> after(1);
  for (uint32_t corner = 0; corner < corners.size(); ++corner) {
    const size_t first_call = calls_.size();
    predict_node(
        body(corners[corner]),
        intern({.kind = ItemKind::kClimb, .low = corner, .subject = table, .tail = done_}));
    const auto is_corner = [&](const PredictedCall& call) {
      if (!is_left_recursive(call.callee) || call.callee->child() != rule->child()) return false;
      const auto [number, is_new] = numbers.try_emplace(call.callee, corners.size());
      if (is_new) corners.push_back(call.callee), after.emplace_back();
      after[number->second].push_back(call.then);
      return true;
    };
    calls_.erase(std::remove_if(calls_.begin() + first_call, calls_.end(), is_corner),
                 calls_.end());
  }
  std::vector<List<const Item*>> stored;
  for (const auto& items : after) stored.push_back(arena_.copy<const Item*>(items));
  table->after = arena_.copy<List<const Item*>>(stored);
}

void Items::predict_climb(const Item* climb) {
  const auto next = static_cast<const LeftCorners*>(climb->subject)->after[climb->low];
  pending_.insert(pending_.end(), next.begin(), next.end());
}

}  // namespace gramask
