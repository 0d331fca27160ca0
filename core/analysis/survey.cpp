#include "analysis/survey.h"

#include <unordered_set>

#include "parser/tables.h"

namespace gramask {
namespace {

constexpr uint64_t kMaxWork = 50'000'000;
constexpr uint32_t kCountsToldApart = 6;
constexpr size_t kSeenPerResult = 50;

class Survey {
 public:
  struct Find {
    const State* state;
    std::string output;
    uint64_t cost;
  };

  explicit Survey(const Vocabulary& vocabulary)
      : tables_(vocabulary, {}, {kCountsToldApart}), pairs_(tables_.arena) {}

  // Breadth first over ASCII, where tokens mostly end; it stops early where the work runs out.
  std::vector<Find> explore(const Node* grammar, size_t most) {
    tables_.work.begin(kMaxWork);
    try {
      visit(tables_.start(grammar), "", "");
      for (size_t i = 0; i < finds_.size() && finds_.size() < most; ++i) {
        const Find from = finds_[i];
        for (int byte = 0x7E; byte >= '\n'; --byte)
          visit(tables_.parser.after_byte(from.state, byte), from.output, std::string(1, byte));
      }
    } catch (const LimitError&) {
    }
    return std::move(finds_);
  }

 private:
  void visit(const State* state, const std::string& output, const std::string& more) {
    if (!seen_.insert(state).second) return;
    bool is_new = false;
    uint64_t cost = 0;
    const auto is_first_meeting = [&](const Position* position, const Position* caller) {
      bool first = false;
      pairs_.get(position, caller, [&] { return first = true; });
      is_new |= first;
      return first;
    };
    for (const auto [exact, parent] : state->edges) {
      if (exact->piece == Piece::kPartial) continue;
      const Position* position = tables_.positions.clamp(exact);
      if (is_first_meeting(position, nullptr)) cost += tokens_within_reach(position);
      for (const Edge& caller : parent->edges)
        is_first_meeting(position, tables_.positions.clamp(caller.position));
    }
    if (is_new) finds_.push_back({state, output + more, cost});
  }

  // The tokens whose first two bytes the position admits: an estimate of its walk.
  uint64_t tokens_within_reach(const Position* position) {
    const Trie& trie = tables_.vocabulary.ordinary();
    const State* start = tables_.parser.start(position);
    const TrieNode& root = trie[Trie::kRoot];
    uint64_t tokens = 0;
    for (TrieIndex first = root.first_child; first < root.first_child + root.child_count; ++first) {
      if (trie.byte(first) >= 0x80) break;
      const State* state = tables_.parser.after_byte(start, trie.byte(first));
      const TrieNode& node = trie[first];
      for (uint32_t i = 0; !state->edges.empty() && i < node.child_count; ++i)
        if (state->first.has(trie.byte(node.first_child + i)))
          tokens += trie.tokens_below(trie[node.first_child + i]).size();
    }
    return tokens;
  }

  Tables tables_;
  Memo<bool> pairs_;
  std::unordered_set<const State*> seen_;
  std::vector<Find> finds_;
};

}  // namespace

std::vector<std::string> survey(const NodeRef& grammar, const Vocabulary& vocabulary, size_t most) {
  auto finds =
      Survey(vocabulary).explore(grammar, std::min(most, size_t{1} << 32) * kSeenPerResult);
  std::ranges::stable_sort(finds, std::greater(), &Survey::Find::cost);
  std::vector<std::string> outputs;
  for (size_t i = 0; i < std::min(most, finds.size()); ++i)
    outputs.push_back(std::move(finds[i].output));
  return outputs;
}

}  // namespace gramask
