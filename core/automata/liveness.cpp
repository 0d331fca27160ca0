// Whether a term matches any text at all.
#include <queue>
#include <unordered_map>

#include "automata/terms.h"

namespace gramask {

using enum TermKind;

void Terms::decide_liveness(const Term* term) {
  work_.descend();
  const auto live = [&](const Term* part) { return is_live(part); };
  bool result;
  if (term->looks) {
    return search(term);
  } else if (term->kind == kUnion) {
    result = std::ranges::any_of(term->parts, live);
  } else if (term->kind == kSequence) {
    result = live(term->head) && live(term->tail);
  } else if (term->kind == kRepeat) {
    result = live(term->head);
  } else if (term->kind == kLength && !live(term->head)) {
    result = false;  // spares searching a dead automaton once for every count
  } else {
    return search(term);
  }
  term->liveness = result ? Liveness::kLive : Liveness::kDead;
}

// Best first by the bound on the shortest match, and depth first among equals. Success marks the
// path found; failure marks all that was seen.
void Terms::search(const Term* start) {
  std::vector<const Term*> seen;
  std::unordered_map<const Term*, const Term*> found_from;
  std::priority_queue<std::pair<int64_t, size_t>> frontier;
  const auto reach = [&](const Term* term, const Term* from) {
    if (!found_from.try_emplace(term, from).second) return;
    frontier.emplace(-int64_t{term->shortest}, seen.size());
    seen.push_back(term);
  };
  for (reach(start, nullptr); !frontier.empty();) {
    const Term* term = seen[frontier.top().second];
    frontier.pop();
    work_.spend(16);
    for (const Move& move : moves(term)) {
      const Liveness liveness = move.target->liveness;
      if (liveness == Liveness::kLive) {
        for (; term; term = found_from[term]) term->liveness = Liveness::kLive;
        return;
      }
      if (liveness == Liveness::kUnknown) reach(move.target, term);
    }
  }
  for (const Term* term : seen) term->liveness = Liveness::kDead;
}

}  // namespace gramask
