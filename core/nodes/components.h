// Strongly connected components of a graph, for finding the rules that call each other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace gramask {

using Graph = std::vector<std::vector<uint32_t>>;

// Tarjan's strongly connected components, each after all that it reaches. Uses no native recursion.
inline Graph components(const Graph& graph) {
  constexpr uint32_t kUnseen = 0, kFinished = UINT32_MAX;
  Graph found;
  std::vector<uint32_t> order(graph.size(), kUnseen), low(graph.size()), pending;
  std::vector<std::pair<uint32_t, size_t>> path;  // a vertex and its next edge
  uint32_t visits = 0;
  const auto enter = [&](uint32_t vertex) {
    order[vertex] = low[vertex] = ++visits;
    pending.push_back(vertex);
    path.emplace_back(vertex, 0);
  };
  for (uint32_t root = 0; root < graph.size(); ++root) {
    if (order[root] == kUnseen) enter(root);
    while (!path.empty()) {
      const uint32_t vertex = path.back().first;
      if (path.back().second < graph[vertex].size()) {
        const uint32_t next = graph[vertex][path.back().second++];
        if (order[next] == kUnseen) {
          enter(next);
        } else {
          low[vertex] = std::min(low[vertex], order[next]);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) low[path.back().first] = std::min(low[path.back().first], low[vertex]);
      if (low[vertex] != order[vertex]) continue;
      auto& component = found.emplace_back();
      while (order[vertex] != kFinished) {
        component.push_back(pending.back());
        order[pending.back()] = kFinished;
        pending.pop_back();
      }
    }
  }
  return found;
}

inline bool is_cyclic(const Graph& graph, const std::vector<uint32_t>& component) {
  return component.size() > 1 || std::ranges::count(graph[component[0]], component[0]);
}

}  // namespace gramask
