#include "budget/scoped_budget.h"

#include "budget/completion_check.h"
#include "budget/completion_search.h"

namespace gramask {
namespace {

constexpr int64_t kMargin = 12;         // tokens held back for what the last free token opens
constexpr int64_t kGrowthPerToken = 6;  // how fast a completion is taken to grow between checks
constexpr int64_t kFarFromTheEnd = 64;  // more than the estimate is taken to fall short by

std::optional<std::string> completion_of(const ScopedBudget::Place& place,
                                         const ScopedBudget::Tools& tools) {
  return find_completion(place.configs, place.output, tools.tables, tools.interpreter,
                         tools.lengths);
}

int64_t estimate_of(const ScopedBudget::Place& place, const ScopedBudget::Tools& tools) {
  Length minimum = kEndless;
  for (const Configuration& config : place.configs)
    minimum = std::min(minimum, tools.lengths.of(config.state));
  return minimum;
}

int64_t cost_of(std::string_view text, const ParserTables& tables) {
  return fewest_tokens(text, tables.vocabulary.ordinary())[0];
}

}  // namespace

bool ScopedBudget::can_begin(const Place& place, const Tools& tools) {
  if (place.room < 0) return false;
  if (place.room >= estimate_of(place, tools) + kFarFromTheEnd) return true;
  const auto completion = completion_of(place, tools);
  return !completion || cost_of(*completion, tools.tables) <= place.room;
}

const TokenSet* ScopedBudget::narrowed(const Place& place, const Tools& tools) {
  if (!checks_.empty() && checks_.back().completion) {
    if (checks_.back().at < place.tokens_accepted)
      checks_.push_back(check_after_token(place, tools));
  } else if (checks_.empty() || place.tokens_accepted >= checks_.back().next) {
    checks_.push_back(check(place, tools, false));
  }
  return checks_.back().completion ? tools.sets.of_mask(checks_.back().mask.data()) : nullptr;
}

ScopedBudget::Check ScopedBudget::check(const Place& place, const Tools& tools, bool must_finish) {
  Check made{.at = place.tokens_accepted, .next = place.tokens_accepted + 1};
  if (!must_finish && place.room >= estimate_of(place, tools) + kFarFromTheEnd) return made;
  auto completion = completion_of(place, tools);
  // A failed search is costly, so it is not soon tried again.
  const int64_t cost = completion ? cost_of(*completion, tools.tables) : -kFarFromTheEnd;
  made.next += std::max<int64_t>(0, (place.room - cost - kMargin) / kGrowthPerToken - 1);
  if (must_finish || place.room <= cost + kMargin)
    keep_to(std::move(completion), made, place, tools);
  return made;
}

ScopedBudget::Check ScopedBudget::check_after_token(const Place& place, const Tools& tools) const {
  const Check& last = checks_.back();
  const auto completion =
      CompletionCheck(*last.completion, last.room, place.output, tools.tables, tools.interpreter)
          .after_token({place.configs.begin(), place.configs.end()});
  if (!completion) return check(place, tools, true);
  Check made{.at = place.tokens_accepted};
  keep_to(std::string(*completion), made, place, tools);
  return made;
}

void ScopedBudget::keep_to(std::optional<std::string> completion, Check& check, const Place& place,
                           const Tools& tools) {
  if (!completion) return;
  check.room = place.room;
  check.mask.resize(tools.tables.vocabulary.mask_words());
  CompletionCheck(*completion, place.room, place.output, tools.tables, tools.interpreter)
      .add_tokens({place.configs.begin(), place.configs.end()}, check.mask.data());
  check.completion = std::move(completion);
}

void ScopedBudget::roll_back_to(size_t tokens_accepted) {
  while (!checks_.empty() && checks_.back().at > tokens_accepted) checks_.pop_back();
}

}  // namespace gramask
