#include "matcher/matcher.h"

#include <functional>

namespace gramask {
namespace {

ScopedBudget::Tools tools_of(Worker& worker) {
  return {worker,
          worker.sets,
          worker.budget_filter.lengths(),
          worker.interpreter,
          worker.spanning_tokens,
          worker.reserve};
}

void check_breadth(List<Configuration> configs, uint64_t max) {
  size_t states = 0;
  for (const Configuration& config : configs) states += config.state->edges.size();
  if (states <= max) return;
  throw LimitError(
      "the output can be read in more than " + std::to_string(max) +
          " ways at once; make the grammar less ambiguous, or raise the limit `states`",
      "states");
}

}  // namespace

Matcher::Matcher(std::shared_ptr<Engine> engine, NodeRef grammar, std::vector<TokenId> stop_ids,
                 std::optional<uint32_t> max_tokens, Caller& caller)
    : engine_(std::move(engine)),
      grammar_(std::move(grammar)),
      stop_ids_(std::move(stop_ids)),
      max_tokens_(max_tokens) {
  vocabulary().check_grammar(grammar_);
  if (!engine_->options().uses(Optimisation::kShare)) engine_->clear();
  const Engine::Session session(*engine_, caller, true);
  history_.entry = &session->epoch.admit(grammar_, *session);
  history_ =
      limited(*session, caller, [](Matcher& self, Worker& worker) { return self.begin(worker); });
  if (max_tokens) limited(*session, caller, &Matcher::check_budget);
  tokens_.reserve(history_.starts.capacity());
  if (session->arena.is_large() && !has_spare_chunk()) caller.will_wait(), prepare_spare_chunk();
}

void Matcher::check_budget(Worker& worker) {
  const ScopedBudget::Place start = place();
  if (grammar_->scoped
          ? scoped_budget_.can_begin(start, tools_of(worker))
          : start.room >= 0 && worker.budget.fits(start.configs[0].state, start.room, grammar_))
    return;
  throw UsageError("max_tokens is " + std::to_string(*max_tokens_) +
                   ", but no output of this grammar is known to fit in so few tokens, the stop "
                   "token among them; raise it");
}

// Changes nothing if no configuration survives. Whether a stop token may come is the caller's
// business.
bool Matcher::extend(History& history, TokenId token, Worker& worker) const {
  const uint32_t start = history.configs.size();
  if (!is_stop(token)) {
    Configurations& next = worker.next_configs;
    next.assign(history.last().begin(), history.last().end());
    if (next.empty()) return false;
    if (grammar_->scoped) {
      const Extension extension(history.output, vocabulary().bytes(token));
      worker.interpreter.read_token(next, history.output, token);
      if (next.empty()) return false;
    } else {
      next[0].state = worker.parser.after_token(next[0].state, token);
      if (next[0].state == worker.parser.dead()) return false;
    }
    check_breadth(next, worker.options.max_states);
    if (grammar_->scoped) history.output += vocabulary().bytes(token);
    for (const Configuration& config : next) history.configs.push_back(config);
  }
  history.starts.push_back(start);
  return true;
}

void Matcher::retract(History& history, TokenId token) const {
  if (grammar_->scoped && !is_stop(token))
    history.output.erase(history.output.size() - vocabulary().bytes(token).size());
  history.configs.resize(history.starts.back());
  history.starts.pop_back();
}

Configurations Matcher::closed(Worker& worker) {
  const List<Configuration> now = history_.last();
  Configurations configs(now.begin(), now.end());
  worker.interpreter.close(configs, history_.output);
  return configs;
}

bool Matcher::is_stop(TokenId token) const {
  return std::ranges::find(stop_ids_, token) != stop_ids_.end();
}

// A stop token follows a complete text, or is a special token with which the grammar itself ends.
bool Matcher::may_stop_with(TokenId stop, Worker& worker) {
  const List<Configuration> now = history_.last();
  if (now.size() == 1 && !now[0].state->expects_action && !now[0].state->whole_tokens)
    return now[0].state->nullable;
  if (now.empty() || worker.interpreter.is_complete(now, history_.output)) return true;
  if (!vocabulary().is_special(stop)) return false;
  Configurations after = closed(worker);
  for (Configuration& config : after)
    config.state = worker.parser.after_stop_token(config.state, stop);
  const Extension extension(history_.output, vocabulary().bytes(stop));
  return worker.interpreter.is_complete(after, history_.output);
}

ScopedBudget::Place Matcher::place() {
  const int64_t room = int64_t{*max_tokens_} - int64_t(tokens_.size()) - !stop_ids_.empty();
  return {grammar_, history_.last(), history_.output, tokens_, stop_ids_, room};
}

// What the token budget leaves of the mask; null if it takes nothing away.
const TokenSet* Matcher::narrowed(Worker& worker) {
  static const TokenSet none{};
  if (!max_tokens_ || history_.last().empty()) return nullptr;
  const ScopedBudget::Place here = place();
  if (grammar_->scoped) return scoped_budget_.narrowed(here, tools_of(worker));
  const State* state = here.configs[0].state;
  if (here.room > 0) return worker.budget.narrowed(state, here.room - 1, grammar_);
  return worker.mask(state)->sets.empty() ? nullptr : &none;
}

Matcher::DeferredMask Matcher::find_mask(Worker& worker) {
  const List<Configuration> now = history_.last();
  DeferredMask made{.writer = &worker.sets};
  if (!now.empty()) {
    const State* first = now[0].state;
    const MaskUnion* mask = worker.mask(first);
    made.sets = worker.sets.use(mask), made.barred = mask->barred;
    if (now.size() > 1 || first->expects_action || first->reaches_action) {
      made.more = worker.spanning_tokens.allowed(closed(worker), history_.output);
      made.sets = made.more.sets, made.barred = made.more.barred;
      std::erase_if(made.more.tokens, [&](TokenId token) { return is_stop(token); });
    }
  }
  if (const TokenSet* within_budget = narrowed(worker)) {
    made.sets = made.more.sets = {within_budget};
    made.more.tokens.clear();
  }
  for (TokenId stop : stop_ids_)
    if (may_stop_with(stop, worker)) made.more.tokens.push_back(stop);
  return made;
}

void Matcher::write(const DeferredMask& deferred, MaskWord* mask) const {
  if (deferred.sets.empty()) {
    std::fill_n(mask, vocabulary().mask_words(), 0);
  } else {
    deferred.writer->write(deferred.sets, mask);
  }
  for (TokenId token : deferred.barred) clear_bit(mask, token);
  for (TokenId stop : stop_ids_) clear_bit(mask, stop);
  for (TokenId token : deferred.more.tokens) set_bit(mask, token);
}

bool Matcher::advance(TokenId token, Worker& worker) {
  if (is_stop(token) && !may_stop_with(token, worker)) return false;
  const TokenSet* within_budget = narrowed(worker);
  if (within_budget && !is_stop(token) &&
      !(within_budget->dense && has_bit(within_budget->dense, token)))
    return false;
  if (max_tokens_ && tokens_.size() >= *max_tokens_ && grammar_->scoped &&
      !history_.last().empty() && !worker.interpreter.is_complete(history_.last(), history_.output))
    throw LimitError("the output has used up its " + std::to_string(*max_tokens_) +
                     " tokens, because its ending was longer than foreseen; give the grammar a "
                     "`completion` for the slot that wants it, or a larger `reserve`");
  if (!extend(history_, token, worker)) return false;
  if (within_budget) first_cut_ = std::min(first_cut_, tokens_.size());
  tokens_.push_back(token);
  if (tokens_.size() > kReplayedAtOnce && !handover_) handover_ = worker.epoch.handover.lock();
  return true;
}

void Matcher::drop(size_t count) {
  for (; count; --count, tokens_.pop_back()) {
    if (replayed_ && replayed_->tokens() == tokens_.size()) retract(*replayed_, tokens_.back());
    retract(history_, tokens_.back());
  }
  scoped_budget_.roll_back_to(tokens_.size());
  if (first_cut_ >= tokens_.size()) first_cut_ = SIZE_MAX;
}

Matcher::DeferredMask Matcher::deferred_mask(Caller& caller) {
  return with_worker(caller, [&](Worker& worker) {
    DeferredMask made = limited(worker, caller, &Matcher::find_mask);
    made.epoch = worker.epoch.shared_from_this();
    return made;
  });
}

void Matcher::fill_mask(MaskWord* mask, Caller& caller) {
  with_worker(caller,
              [&](Worker& worker) { write(limited(worker, caller, &Matcher::find_mask), mask); });
}

bool Matcher::accept(TokenId token, Caller& caller) {
  return call(caller, [&](Matcher& self, Worker& worker) { return self.advance(token, worker); });
}

size_t Matcher::validate(const std::vector<TokenId>& tokens, Caller& caller) {
  return with_worker(caller, [&](Worker& worker) {
    size_t accepted = 0;
    const auto next = [&](Matcher& self, Worker& own) {
      return self.advance(tokens[accepted], own);
    };
    try {
      while (accepted < tokens.size() && limited(worker, caller, next))
        ++accepted, worker.work.tick();  // in this order, since a tick may throw
    } catch (...) {
      drop(accepted);
      throw;
    }
    drop(accepted);
    return accepted;
  });
}

void Matcher::rollback(size_t count, Caller& caller) {
  const MatcherLock::Held held(lock_, caller);
  if (count > tokens_.size())
    throw UsageError("cannot roll back " + std::to_string(count) + " tokens: only " +
                     std::to_string(tokens_.size()) + " were accepted");
  drop(count);
}

Matcher Matcher::fork(Caller& caller) {
  const MatcherLock::Held held(lock_, caller);
  return *this;
}

bool Matcher::is_complete(Caller& caller) {
  return call(caller, [](Matcher& self, Worker& worker) {
    const List<Configuration> now = self.history_.last();
    return now.empty() || worker.interpreter.is_complete(now, self.history_.output);
  });
}

bool Matcher::is_finished(Caller& caller) {
  const MatcherLock::Held held(lock_, caller);
  return history_.last().empty();
}

bool Matcher::was_cut_short(Caller& caller) {
  const MatcherLock::Held held(lock_, caller);
  return first_cut_ != SIZE_MAX;
}

std::vector<TokenId> Matcher::last_tokens(size_t count, Caller& caller) {
  const MatcherLock::Held held(lock_, caller);
  return {tokens_.end() - std::min(count, tokens_.size()), tokens_.end()};
}

Matcher::Values Matcher::environments(Caller& caller) {
  return call(caller, &Matcher::find_environments);
}

Matcher::Values Matcher::find_environments(Worker& worker) {
  const bool has_ended = history_.last().empty();
  const uint32_t start = *std::find_if(history_.starts.rbegin(), history_.starts.rend(),
                                       [&](uint32_t at) { return at < history_.configs.size(); });
  Configurations configs(history_.configs.begin() + start, history_.configs.end());
  worker.interpreter.close(configs, history_.output);
  const auto is_at_end = [](const Configuration& config) { return config.state->nullable; };
  if (has_ended && std::ranges::any_of(configs, is_at_end))
    std::erase_if(configs, std::not_fn(is_at_end));
  Values values;
  for (const auto [state, environment, _] : configs) {
    if (!state->nullable && !state->whole_tokens && state->first.next(0) == 256) continue;
    const Foreign value = worker.environments.evaluate(environment)->value;
    if (!std::ranges::count(values.objects, value)) values.objects.push_back(value);
  }
  values.owner = worker.epoch.shared_from_this();
  return values;
}

}  // namespace gramask
