#include "analysis/hot_states.h"

#include <unordered_set>

#include "parser/tables.h"

namespace gramask {
namespace {

constexpr uint64_t kMaxStateWork = 50'000'000;
constexpr uint32_t kCountsToldApart = 6;
constexpr size_t kSeenPerResult = 50;

class HotStateSearch {
 public:
  struct HotState {
    const State* state;
    std::string output;
    uint64_t cost;
  };

  explicit HotStateSearch(const Vocabulary& vocabulary)
      : tables_(vocabulary, {}, {kCountsToldApart}), pairs_(tables_.arena) {}

  // Breadth first over ASCII, where tokens mostly end; it stops early where the work runs out.
  std::vector<HotState> explore(const Node* grammar, size_t max, Caller& caller) {
    tables_.work.begin(kMaxStateWork, &caller);
    try {
      visit(tables_.start(grammar), "", "");
      for (size_t i = 0; i < found_.size() && found_.size() < max; ++i) {
        const HotState from = found_[i];
        for (int byte = 0x7E; byte >= '\n'; --byte)
          visit(tables_.parser.relaxed(tables_.parser.after_byte(from.state, byte)), from.output,
                std::string(1, byte));
      }
    } catch (const LimitError&) {
    }
    return std::move(found_);
  }

 private:
  void visit(const State* state, const std::string& output, const std::string& more) {
    if (!seen_.insert(state).second) return;
    bool is_new = false;
    uint64_t cost = 0;
    const auto is_first_meeting = [&](const Item* item, const Item* caller) {
      bool first = false;
      pairs_.get(item, caller, [&] { return first = true; });
      is_new |= first;
      return first;
    };
    for (const auto [exact, parent] : state->edges) {
      if (exact->kind == ItemKind::kPartial) continue;
      const Item* item = tables_.items.clamp(exact);
      if (is_first_meeting(item, nullptr)) cost += tokens_within_reach(item);
      for (const Edge& caller : parent->edges)
        is_first_meeting(item, tables_.items.clamp(caller.item));
    }
    if (is_new) found_.push_back({state, output + more, cost});
  }

  // The tokens whose first two bytes the item admits: an estimate of its walk.
  uint64_t tokens_within_reach(const Item* item) {
    const Trie& trie = tables_.vocabulary.ordinary();
    const State* start = tables_.parser.start(item);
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

  ParserTables tables_;
  Memo<bool> pairs_;
  std::unordered_set<const State*> seen_;
  std::vector<HotState> found_;
};

}  // namespace

std::vector<std::string> hot_state_prefixes(const NodeRef& grammar, const Vocabulary& vocabulary,
                                            size_t max, Caller& caller) {
  auto found = HotStateSearch(vocabulary)
                   .explore(grammar, std::min(max, size_t{1} << 32) * kSeenPerResult, caller);
  std::ranges::stable_sort(found, std::greater(), &HotStateSearch::HotState::cost);
  std::vector<std::string> outputs;
  for (size_t i = 0; i < std::min(max, found.size()); ++i)
    outputs.push_back(std::move(found[i].output));
  return outputs;
}

}  // namespace gramask
