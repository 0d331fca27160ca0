#include "scopes/interpreter.h"

namespace gramask {

Interpreter::Interpreter(ParserTables& tables, Environments& environments)
    : tables_(tables),
      parser_(tables.parser),
      environments_(environments),
      lookahead_(tables),
      next_actions_(tables.arena),
      captures_(tables.arena),
      saves_(tables.arena) {}

List<NextAction> Interpreter::next_actions(const State* state) {
  if (!state->expects_action) return {};
  if (const List<NextAction>* known = next_actions_.find(state, 0)) return *known;
  tables_.work.descend(20);
  std::vector<NextAction> found;
  for (const Node* action : parser_.actions(state)) {
    const State *next = parser_.after_action(state, action), *approximated = next;
    if (is_slot(action)) approximated = parser_.push(lookahead_.like(action), next);
    found.push_back({action, next, approximated, lookahead_.of(approximated)});
  }
  return next_actions_.get(state, 0, [&] { return tables_.arena.copy<NextAction>(found); });
}

Configuration Interpreter::after(const Configuration& config, const NextAction& act,
                                 std::string_view output) {
  const auto [_, environment, captures] = config;
  const auto entering = [&](const Item* start) {
    return Configuration{start ? parser_.push(start, act.next) : parser_.dead(), config.environment,
                         config.captures};
  };
  switch (action_of(act.action)) {
    case Action::kSlot:
      return entering(environments_.answer(act.action, environment));
    case Action::kEffect:
      return {act.next, environments_.after(environment, act.action, act.action->text), captures};
    case Action::kOpen: {
      const Capture opened{output.size(), captures};
      return {act.next, environment,
              &captures_.get(opened.offset, captures, [&] { return opened; })};
    }
    case Action::kSave: {
      const Capture saved{0, captures, environments_.evaluate(environment)};
      return {act.next, environment, &saves_.get(saved.saved, captures, [&] { return saved; })};
    }
    case Action::kRestore: {
      // Where nothing can follow, the inner environment stays for the matcher to report.
      const State& next = *act.next;
      const bool is_last = !next.expects_action && !next.whole_tokens && next.first.next(0) == 256;
      return {act.next, is_last ? environment : captures->saved, captures->outer};
    }
    default:
      return {act.next,
              environments_.after(environment, act.action, output.substr(captures->offset)),
              captures->outer};
  }
}

Configuration Interpreter::completed(const Configuration& config, const NextAction& act,
                                     std::string_view output) {
  const Node* hook = completion_of(act.action);
  if (const Item* start = hook ? environments_.answer(hook, config.environment) : nullptr)
    return {parser_.push(start, act.next), config.environment, config.captures};
  return evaluated(after(config, act, output));
}

Configuration Interpreter::evaluated(Configuration config) {
  config.environment = environments_.evaluate(config.environment);
  return config;
}

void Interpreter::close(Configurations& configs, std::string_view output, const Ahead& wanted) {
  for (size_t i = 0; i < configs.size(); ++i) {
    for (const NextAction& act : next_actions(configs[i].state)) {
      if (!act.ahead.meets(wanted)) continue;
      tables_.work.spend(4 + configs.size() / 4);
      Configuration next = after(configs[i], act, output);
      if (next.environment->evaluated) next.environment = next.environment->evaluated;
      if (next.state != parser_.dead() && std::ranges::find(configs, next) == configs.end())
        configs.push_back(next);
    }
  }
}

// Drops the dead, and unites the states of configurations that differ in nothing else.
void Interpreter::merge(Configurations& configs) {
  std::erase_if(configs, [&](const Configuration& r) { return r.state == parser_.dead(); });
  if (configs.size() < 2) return;
  size_t kept = 0;
  for (Configuration next : configs) {
    tables_.work.spend(1 + kept / 4);
    next.environment = environments_.evaluate(next.environment);
    const auto end = configs.begin() + kept;
    const auto same = std::find_if(configs.begin(), end, [&](const Configuration& other) {
      return other.environment == next.environment && other.captures == next.captures;
    });
    if (same == end) {
      configs[kept++] = next;
    } else {
      same->state = parser_.unite(same->state, next.state);
    }
  }
  configs.resize(kept);
}

void Interpreter::read(Configurations& configs, std::string_view output, size_t count) {
  for (std::string_view left = output.substr(output.size() - count);
       !left.empty() && !configs.empty(); merge(configs)) {
    if (configs.size() == 1 && !configs[0].state->expects_action) {
      configs[0].state = parser_.up_to_action(configs[0].state, left);
      continue;
    }
    Ahead wanted;
    wanted.first.add(uint8_t(left[0]));
    close(configs, output.substr(0, output.size() - left.size()), wanted);
    for (Configuration& config : configs) config.state = parser_.after_byte(config.state, left[0]);
    left.remove_prefix(1);
  }
}

void Interpreter::read_token(Configurations& configs, std::string_view output, TokenId token) {
  const size_t length = tables_.vocabulary.bytes(token).size();
  const std::string_view before = output.substr(0, output.size() - length);
  if (length == 0 || tables_.vocabulary.is_special(token)) {
    close(configs, before);
    for (Configuration& config : configs) config.state = parser_.after_token(config.state, token);
    return merge(configs);
  }
  if (Configuration& only = configs[0]; configs.size() == 1 && !only.state->whole_tokens) {
    std::string_view left = output.substr(before.size());  // most tokens meet no action
    const State* next = parser_.up_to_action(only.state, left);
    if (next == parser_.dead()) return configs.clear();
    if (left.empty()) return void(only.state = parser_.end_of_token(next));
  }
  Configurations whole;
  for (const Configuration& config : configs)
    if (lookahead_.of(config.state).whole_tokens) whole.push_back(config);
  close(whole, before, {.whole_tokens = true});
  read(configs, output, length);
  for (Configuration& config : configs) config.state = parser_.end_of_token(config.state);
  for (const auto [state, environment, captures] : whole)
    configs.push_back(
        {parser_.end_of_token(parser_.after_whole_token(state, token)), environment, captures});
  if (!whole.empty()) merge(configs);
}

bool Interpreter::is_complete(List<Configuration> configs, std::string_view output) {
  const auto can_end = [](const Configuration& config) { return config.state->nullable; };
  const auto can_act = [](const Configuration& config) { return config.state->expects_action; };
  if (std::ranges::any_of(configs, can_end)) return true;
  if (std::ranges::none_of(configs, can_act)) return false;
  Configurations closed(configs.begin(), configs.end());
  close(closed, output, {.end = true});
  return std::ranges::any_of(closed, can_end);
}

}  // namespace gramask
