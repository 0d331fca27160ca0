#include "nodes/automaton.h"

#include <algorithm>

#include "base/errors.h"
#include "base/unicode.h"
#include "nodes/build.h"

namespace gramask {
namespace {

// Sorted, checked, and with the surrogates cut out.
AutomatonEdges normalised(const AutomatonEdges& edges) {
  AutomatonEdges clean(edges.size());
  for (size_t state = 0; state < edges.size(); ++state) {
    auto sorted = edges[state];
    std::ranges::sort(sorted);
    uint32_t free_from = 0;
    for (const auto& [first, last, target] : sorted) {
      if (first < free_from || first > last || last > kLastChar || target >= edges.size())
        throw GrammarError("an automaton needs disjoint ranges that lead to its own states");
      free_from = last + 1;
      without_surrogates(first, last, [&, to = target](uint32_t from, uint32_t until) {
        clean[state].emplace_back(from, until, to);
      });
    }
  }
  return clean;
}

std::vector<uint32_t> distances(const AutomatonEdges& edges, std::vector<uint32_t> queue) {
  std::vector<std::vector<uint32_t>> sources(edges.size());
  for (uint32_t state = 0; state < edges.size(); ++state)
    for (const auto& edge : edges[state]) sources[std::get<2>(edge)].push_back(state);
  std::vector<uint32_t> distance(edges.size(), kUnbounded);
  for (uint32_t state : queue) {
    if (state >= edges.size()) throw GrammarError("an automaton's final state does not exist");
    distance[state] = 0;
  }
  for (size_t i = 0; i < queue.size(); ++i) {
    for (uint32_t source : sources[queue[i]]) {
      if (distance[source] != kUnbounded) continue;
      distance[source] = distance[queue[i]] + 1;
      queue.push_back(source);
    }
  }
  return distance;
}

}  // namespace

NodeRef automaton(const AutomatonEdges& given, const std::vector<uint32_t>& finals) {
  const AutomatonEdges edges = normalised(given);
  const auto states = static_cast<uint32_t>(edges.size());
  std::vector<uint32_t> data = distances(edges, finals);
  if (states == 0 || data[0] == kUnbounded) return nothing();
  uint32_t farthest = 0;
  data.resize(2 * states + 1);
  for (uint32_t state = 0; state < states; ++state) {
    if (data[state] != kUnbounded) farthest = std::max(farthest, data[state]);
    data[states + state] = data.size();
    for (const auto& [first, last, target] : edges[state])
      if (data[target] != kUnbounded) data.insert(data.end(), {first, last, target});
  }
  data[2 * states] = data.size();
  return intern({.kind = NodeKind::kAutomaton,
                 .nullable = data[0] == 0,
                 .index = states,
                 .at_most = farthest,
                 .data = std::move(data)});
}

}  // namespace gramask
