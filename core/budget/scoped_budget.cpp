#include "budget/scoped_budget.h"

#include "budget/completion_search.h"

namespace gramask {
namespace {

// A failed search is costly, so one that leaves this much room is not tried again at once.
constexpr int64_t kCostOfTheUnknown = 64;

std::optional<std::string> search_from(const ScopedBudget::Place& place,
                                       const ScopedBudget::Tools& tools) {
  return CompletionSearch(place.output, tools.tables, tools.interpreter, tools.lengths)
      .find({place.configs.begin(), place.configs.end()});
}

int64_t cost_of(std::string_view text, const ParserTables& tables) {
  return fewest_tokens(text, tables.vocabulary.ordinary())[0];
}

// The mask without a budget, less the stop tokens.
std::vector<MaskWord> full_mask(const ScopedBudget::Place& place,
                                const ScopedBudget::Tools& tools) {
  Configurations closed(place.configs.begin(), place.configs.end());
  tools.interpreter.close(closed, place.output);
  const Allowed allowed = tools.spanning_tokens.allowed(closed, place.output);
  std::vector<MaskWord> mask(tools.tables.vocabulary.mask_words());
  if (!allowed.sets.empty()) tools.sets.write(allowed.sets, mask.data());
  for (TokenId token : allowed.barred) clear_bit(mask.data(), token);
  for (TokenId token : allowed.tokens) set_bit(mask.data(), token);
  for (TokenId stop : place.stop_ids) clear_bit(mask.data(), stop);
  return mask;
}

}  // namespace

bool ScopedBudget::can_begin(const Place& place, const Tools& tools) {
  if (place.room < 0) return false;
  const auto completion = search_from(place, tools);
  return !completion || cost_of(*completion, tools.tables) <= place.room;
}

const TokenSet* ScopedBudget::narrowed(const Place& place, const Tools& tools) {
  static const TokenSet none{};
  if (steps_.size() == place.accepted.size()) steps_.push_back(next_step(place, tools));
  const Choice* choice = steps_.back().choice.get();
  if (!choice || !choice->bars_some) return nullptr;
  if (choice->endings.empty()) return &none;
  std::vector<MaskWord> mask(tools.tables.vocabulary.mask_words());
  for (const auto& [token, _] : choice->endings) set_bit(mask.data(), token);
  return tools.sets.of_mask(mask.data());
}

ScopedBudget::Step ScopedBudget::next_step(const Place& place, const Tools& tools) const {
  const Step last = steps_.empty() ? Step{} : steps_.back();
  if (last.choice && last.choice->endings.contains(place.accepted.back())) {
    const std::string& held = last.choice->endings.at(place.accepted.back());
    if (auto choice = choose(held, place, tools)) return {.choice = std::move(choice)};
  }
  // A hook must also see the updates that the next token may finish.
  Configurations configs(place.configs.begin(), place.configs.end());
  if (tools.reserve.has_hooks(place.grammar)) tools.interpreter.close(configs, place.output);
  const int64_t reserve = tools.reserve.tokens(place.grammar, configs);
  if (last.cost_after + reserve < place.room) return {last.cost_after + reserve};
  const auto completion = search_from(place, tools);
  if (!completion) return {kCostOfTheUnknown};
  const int64_t cost = cost_of(*completion, tools.tables);
  if (cost + reserve < place.room) return {cost + reserve};
  return {.choice = choose(*completion, place, tools)};
}

// Null if the completion proves to be none, as when the vocabulary cannot spell it.
std::shared_ptr<const ScopedBudget::Choice> ScopedBudget::choose(std::string_view completion,
                                                                 const Place& place,
                                                                 const Tools& tools) {
  const std::vector<MaskWord> mask = full_mask(place, tools);
  CompletionCheck check(completion, place.room, place.output, tools.tables, tools.interpreter,
                        tools.lengths);
  const Configurations configs(place.configs.begin(), place.configs.end());
  Endings endings = check.own_tokens(mask.data());
  if (completion.empty() ? !tools.interpreter.is_complete(configs, place.output) : endings.empty())
    return nullptr;
  const bool has_all = check.add_others(configs, mask, endings);
  return std::make_shared<Choice>(Choice{std::move(endings), !has_all});
}

void ScopedBudget::roll_back_to(size_t tokens_accepted) {
  steps_.resize(std::min(steps_.size(), tokens_accepted + 1));
}

}  // namespace gramask
