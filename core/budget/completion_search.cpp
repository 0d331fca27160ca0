#include "budget/completion_search.h"

#include <map>
#include <queue>
#include <set>

namespace gramask {
namespace {

// A step reads a byte or runs an action.
constexpr int64_t kGreedySteps = 20'000, kBacktrackingSteps = 40'000;
constexpr int kMostDetours = 16;
constexpr Length kPenaltyForEachTry = 1 << 16;

// Control bytes come last: some vocabularies lack them.
uint8_t preferred_byte(int rank) { return rank + ' '; }

bool can_end_here(const Configurations& configs) {
  return std::ranges::any_of(configs, [](const Configuration& c) { return c.state->nullable; });
}

}  // namespace

class CompletionSearch::Backtracking {
 public:
  explicit Backtracking(CompletionSearch& search)
      : search_(search), parser_(search.tables_.parser), lengths_(search.lengths_) {}

  std::optional<std::string> run(const Configurations& configs) {
    std::optional<Branch> next = Branch{.configs = configs};
    for (int64_t steps_left = kBacktrackingSteps; next && steps_left-- > 0;) {
      const Extension extension(search_.output_, next->text);
      search_.close(next->configs, true, steps_left);
      if (can_end_here(next->configs)) return next->text;
      next = onward(*next);
      if (!next) next = other_branch();
    }
    return std::nullopt;
  }

 private:
  struct Branch {
    Length priority = 0, rank = 0, estimate = kEndless;
    std::string text;
    Configurations configs;

    const Item* item() const {
      return configs[0].state->edges.empty() ? nullptr : configs[0].state->edges[0].item;
    }
    bool operator<(const Branch& other) const {
      return std::tuple(priority, estimate, text.size(), std::string_view(text)) >
             std::tuple(other.priority, other.estimate, other.text.size(),
                        std::string_view(other.text));
    }
  };

  // The branch that shortens the estimate most, if any does. The others are kept for later.
  std::optional<Branch> onward(const Branch& from) {
    std::optional<Branch> best;
    for (int i = 0; i < 256; ++i) {
      const uint8_t byte = preferred_byte(i);
      for (const Configuration& config : from.configs) {
        const auto [state, environment, captures] = config;
        const State* next = parser_.after_byte(state, byte);
        if (next == parser_.dead()) continue;
        if (!seen_.emplace(next, environment).second) continue;
        const Length estimate = lengths_.of(next);
        // A slot's text may be far longer than was estimated, and still be the only way on.
        const bool has_acted = &config != &from.configs[0] && estimate < lengths_.of(state);
        const Length rank = has_acted ? std::min(estimate, from.estimate) : estimate;
        Branch branch{
            rank, rank, estimate, from.text + char(byte), {{next, environment, captures}}};
        if (estimate >= (best ? best->estimate : from.estimate)) {
          waiting_.push(std::move(branch));
        } else if (auto worse = std::exchange(best, std::move(branch))) {
          waiting_.push(std::move(*worse));
        }
      }
    }
    return best;
  }

  std::optional<Branch> other_branch() {
    while (!waiting_.empty()) {
      Branch branch = waiting_.top();
      waiting_.pop();
      Length& tries = tries_[branch.item()];
      const Length priority = branch.rank + tries * kPenaltyForEachTry;
      if (priority == branch.priority) return ++tries, branch;
      branch.priority = priority;
      waiting_.push(std::move(branch));
    }
    return std::nullopt;
  }

  CompletionSearch& search_;
  Parser& parser_;
  Lengths& lengths_;
  std::priority_queue<Branch> waiting_;
  std::set<std::pair<const State*, const Environment*>> seen_;
  std::map<const Item*, Length> tries_;
};

std::optional<std::string> CompletionSearch::find(const Configurations& configs) {
  int64_t steps_left = kGreedySteps;
  if (auto text = greedy(configs, steps_left)) return text;
  return Backtracking(*this).run(configs);
}

std::optional<std::string> CompletionSearch::greedy(Configurations configs, int64_t& steps_left) {
  const size_t start = output_.size();
  const Extension restored(output_, {});
  std::set<Configurations> seen;
  for (int detours = 0; detours < kMostDetours && steps_left-- > 0;) {
    close(configs, false, steps_left);
    std::optional<uint8_t> byte = best_byte(configs);
    if (!byte && !can_end_here(configs)) {
      ++detours;
      close(configs, true, steps_left);
      byte = best_byte(configs);
    }
    if (can_end_here(configs)) return output_.substr(start);
    if (!byte || !seen.insert(configs).second) break;
    output_ += char(*byte);
    // A reading that the byte does not shorten would only lead the search astray.
    for (Configuration& config : configs) {
      const State* next = tables_.parser.after_byte(config.state, *byte);
      const bool is_shorter = lengths_.of(next) < lengths_.of(config.state);
      config.state = is_shorter ? next : tables_.parser.dead();
    }
    interpreter_.merge(configs);
  }
  return std::nullopt;
}

// Environments are evaluated at once, since the cache decides which of the pending ones are equal.
void CompletionSearch::close(Configurations& configs, bool takes_detours, int64_t& steps_left) {
  tables_.work.next_step();
  for (Configuration& config : configs) config = interpreter_.evaluated(config);
  for (size_t i = 0; i < configs.size(); ++i) {
    for (const NextAction& act : interpreter_.next_actions(configs[i].state)) {
      const Length length = lengths_.of_node(act.action) + lengths_.of(act.next);
      if (!takes_detours && length > lengths_.of(configs[i].state)) continue;
      tables_.work.spend(4 + configs.size() / 4);
      --steps_left;
      const Configuration next = interpreter_.completed(configs[i], act, output_);
      if (next.state != tables_.parser.dead() && std::ranges::find(configs, next) == configs.end())
        configs.push_back(next);
    }
  }
}

// Of the bytes that shorten some configuration's estimate, the one that leaves the least.
std::optional<uint8_t> CompletionSearch::best_byte(const Configurations& configs) {
  std::pair<Length, int> best{kEndless, 0};
  for (const Configuration& config : configs) {
    const Length length = lengths_.of(config.state);
    for (int rank = 0; std::pair(length, rank) < best && rank < 256; ++rank) {
      const State* next = tables_.parser.after_byte(config.state, preferred_byte(rank));
      if (next != tables_.parser.dead() && lengths_.of(next) < length) best = {length, rank};
    }
  }
  return best.first < kEndless ? std::optional(preferred_byte(best.second)) : std::nullopt;
}

}  // namespace gramask
