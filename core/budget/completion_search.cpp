#include "budget/completion_search.h"

#include <map>
#include <queue>
#include <set>

namespace gramask {
namespace {

constexpr size_t kMaxSteps = 20'000;
constexpr Length kPenaltyForEachTry = 1 << 16;

class CompletionSearch {
 public:
  CompletionSearch(std::string& output, ParserTables& tables, Interpreter& interpreter,
                   Lengths& lengths)
      : output_(output), tables_(tables), interpreter_(interpreter), lengths_(lengths) {}

  std::optional<std::string> run(List<Configuration> configs) {
    std::optional<Branch> next = Branch{.configs = {configs.begin(), configs.end()}};
    for (size_t steps = 0; next && steps < kMaxSteps; ++steps) {
      tables_.work.next_step();
      const Extension extension(output_, next->text);
      interpreter_.close(next->configs, output_);
      const auto can_end = [](const Configuration& config) { return config.state->nullable; };
      if (std::ranges::any_of(next->configs, can_end)) return next->text;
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
      const uint8_t byte = i + ' ';  // control bytes come last: some vocabularies lack them
      for (const Configuration& config : from.configs) {
        auto [state, environment, captures] = config;
        const State* next = tables_.parser.after_byte(state, byte);
        if (next == tables_.parser.dead()) continue;
        if (environment->evaluated) environment = environment->evaluated;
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

  std::string& output_;
  ParserTables& tables_;
  Interpreter& interpreter_;
  Lengths& lengths_;
  std::priority_queue<Branch> waiting_;
  std::set<std::pair<const State*, const Environment*>> seen_;
  std::map<const Item*, Length> tries_;
};

}  // namespace

std::optional<std::string> find_completion(List<Configuration> configs, std::string& output,
                                           ParserTables& tables, Interpreter& interpreter,
                                           Lengths& lengths) {
  return CompletionSearch(output, tables, interpreter, lengths).run(configs);
}

}  // namespace gramask
