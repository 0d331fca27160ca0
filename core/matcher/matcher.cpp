#include "matcher/matcher.h"

#include <functional>

namespace gramask {
namespace {

constexpr size_t kReplayStage = 256, kLikelyTokens = 40;

ScopedBudget::Tools tools_of(Epoch& epoch) {
  return {epoch, epoch.masks, epoch.sets, epoch.budget_filter, epoch.interpreter};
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
  if (!engine_->options().uses(Optimisation::kShare)) engine_->clear(caller);
  Engine::Session session(*engine_, caller, true);
  entry_ = &session->admit(grammar_);
  history_ = {{{session->start(grammar_), session->environments.initial()}}, {0}};
  history_.configs.reserve(kLikelyTokens), history_.starts.reserve(kLikelyTokens);
  tokens_.reserve(kLikelyTokens);
  epoch_number_ = session->number;
  if (max_tokens) check_budget(*session);
  if (!session->arena.is_large()) return;
  session.release();
  prepare_spare_chunk();
}

void Matcher::check_budget(Epoch& epoch) {
  const ScopedBudget::Place start = place();
  if (grammar_->scoped
          ? scoped_budget_.can_begin(start, tools_of(epoch))
          : start.room >= 0 && epoch.budget_filter.fits(start.configs[0].state, start.room))
    return;
  throw UsageError("max_tokens is " + std::to_string(*max_tokens_) +
                   ", but no output of this grammar is known to fit in so few tokens, the stop "
                   "token among them; raise it");
}

void Matcher::replay(Epoch& epoch) {
  Epoch::GrammarEntry& entry = epoch.admit(grammar_);
  const size_t bytes_before = epoch.arena.bytes();
  History history{{{epoch.start(grammar_), epoch.environments.initial()}}, {0}};
  for (TokenId token : tokens_) {
    epoch.work.next_step();
    if (!extend(history, token, epoch))
      throw GrammarError(
          "a scoped grammar's function answered otherwise than before; keep it pure");
    // Masks recurse down the stack as far as it is new to them, so a deep one is met in stages.
    if (history.starts.size() % kReplayStage) continue;
    for (const Configuration& config : history.last()) {
      epoch.allowed(config.state);
      if (max_tokens_) epoch.budget_filter.narrowed(epoch.parser.relaxed(config.state), kEndless);
    }
  }
  epoch.work.next_step();
  epoch.carried_bytes += epoch.arena.bytes() - bytes_before;
  history_ = std::move(history);
  entry_ = &entry;
  epoch_number_ = epoch.number;
}

// Changes nothing if no configuration survives. Whether a stop token may come is the caller's
// business.
bool Matcher::extend(History& history, TokenId token, Epoch& epoch) const {
  const uint32_t start = history.configs.size();
  if (!is_stop(token)) {
    Configurations& next = epoch.next_configs;
    next.assign(history.last().begin(), history.last().end());
    if (next.empty()) return false;
    if (grammar_->scoped) {
      const Extension extension(history.output, vocabulary().bytes(token));
      epoch.interpreter.read_token(next, history.output, token);
      if (next.empty()) return false;
    } else {
      next[0].state = epoch.parser.after_token(next[0].state, token);
      if (next[0].state == epoch.parser.dead()) return false;
    }
    check_breadth(next, epoch.options.max_states);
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

Configurations Matcher::closed(Epoch& epoch) {
  const List<Configuration> now = current(epoch);
  Configurations configs(now.begin(), now.end());
  epoch.interpreter.close(configs, history_.output);
  return configs;
}

bool Matcher::is_stop(TokenId token) const {
  return std::ranges::find(stop_ids_, token) != stop_ids_.end();
}

// A stop token follows a complete text, or is a special token with which the grammar itself ends.
bool Matcher::may_stop_with(TokenId stop, Epoch& epoch) {
  const List<Configuration> now = history_.last();
  if (now.size() == 1 && !now[0].state->expects_action && !now[0].state->whole_tokens)
    return now[0].state->nullable;
  if (now.empty() || epoch.interpreter.is_complete(now, history_.output)) return true;
  if (!vocabulary().is_special(stop)) return false;
  Configurations after(now.begin(), now.end());
  const Extension extension(history_.output, vocabulary().bytes(stop));
  epoch.interpreter.read_token(after, history_.output, stop);
  return epoch.interpreter.is_complete(after, history_.output);
}

ScopedBudget::Place Matcher::place() {
  const int64_t room = int64_t{*max_tokens_} - int64_t(tokens_.size()) - !stop_ids_.empty();
  return {history_.last(), history_.output, tokens_.size(), room, grammar_->has_environment};
}

// What the token budget leaves of the mask; null if it takes nothing away.
const TokenSet* Matcher::narrowed(Epoch& epoch) {
  static const TokenSet none{};
  if (!max_tokens_ || history_.last().empty()) return nullptr;
  const ScopedBudget::Place here = place();
  if (grammar_->scoped) return scoped_budget_.narrowed(here, tools_of(epoch));
  const State* state = epoch.parser.relaxed(here.configs[0].state);
  if (here.room > 0) return epoch.budget_filter.narrowed(state, here.room - 1);
  return epoch.allowed(state).empty() ? nullptr : &none;
}

Matcher::DeferredMask Matcher::deferred_mask(Caller& caller) {
  Engine::Session session(*engine_, caller);
  const List<Configuration> now = current(*session);
  DeferredMask made;
  if (!now.empty()) {
    const State* first = now[0].state;
    const MaskUnion* mask = session->mask(first);
    made.sets = session->sets.use(mask), made.barred = mask->barred;
    if (now.size() > 1 || first->expects_action || first->reaches_action) {
      made.more = session->spanning_tokens.allowed(closed(*session), history_.output);
      made.sets = made.more.sets, made.barred = made.more.barred;
      std::erase_if(made.more.tokens, [&](TokenId token) { return is_stop(token); });
    }
  }
  if (const TokenSet* within_budget = narrowed(*session)) {
    made.sets = made.more.sets = {within_budget};
    made.more.tokens.clear();
  }
  for (TokenId stop : stop_ids_)
    if (may_stop_with(stop, *session)) made.more.tokens.push_back(stop);
  made.epoch = session.release();
  return made;
}

void Matcher::write(const DeferredMask& deferred, MaskWord* mask) const {
  if (deferred.sets.empty()) {
    std::fill_n(mask, vocabulary().mask_words(), 0);
  } else {
    deferred.epoch->sets.write(deferred.sets, mask);
  }
  for (TokenId token : deferred.barred) clear_bit(mask, token);
  for (TokenId stop : stop_ids_) clear_bit(mask, stop);
  for (TokenId token : deferred.more.tokens) set_bit(mask, token);
}

bool Matcher::advance(TokenId token, Epoch& epoch) {
  current(epoch);
  if (is_stop(token) && !may_stop_with(token, epoch)) return false;
  const TokenSet* within_budget = narrowed(epoch);
  if (within_budget && !is_stop(token) &&
      !(within_budget->dense && has_bit(within_budget->dense, token)))
    return false;
  if (!extend(history_, token, epoch)) return false;
  if (within_budget) first_cut_ = std::min(first_cut_, tokens_.size());
  tokens_.push_back(token);
  return true;
}

void Matcher::drop(size_t count) {
  for (; count; --count, tokens_.pop_back()) retract(history_, tokens_.back());
  scoped_budget_.roll_back_to(tokens_.size());
  if (first_cut_ >= tokens_.size()) first_cut_ = SIZE_MAX;
}

bool Matcher::accept(TokenId token, Caller& caller) {
  Engine::Session session(*engine_, caller);
  return advance(token, *session);
}

size_t Matcher::validate(const std::vector<TokenId>& tokens, Caller& caller) {
  Engine::Session session(*engine_, caller);
  size_t accepted = 0;
  try {
    for (; accepted < tokens.size() && advance(tokens[accepted], *session); ++accepted)
      session->work.next_step();
  } catch (...) {
    drop(accepted);
    throw;
  }
  drop(accepted);
  return accepted;
}

void Matcher::rollback(size_t count, Caller& caller) {
  Engine::Session session(*engine_, caller);
  if (count > tokens_.size())
    throw UsageError("cannot roll back " + std::to_string(count) + " tokens: only " +
                     std::to_string(tokens_.size()) + " were accepted");
  drop(count);
}

Matcher Matcher::fork(Caller& caller) {
  Engine::Session session(*engine_, caller);
  return *this;
}

bool Matcher::is_complete(Caller& caller) {
  Engine::Session session(*engine_, caller);
  const List<Configuration> now = current(*session);
  return now.empty() || session->interpreter.is_complete(now, history_.output);
}

bool Matcher::is_finished(Caller& caller) {
  Engine::Session session(*engine_, caller);
  return history_.last().empty();
}

bool Matcher::was_cut_short(Caller& caller) {
  Engine::Session session(*engine_, caller);
  return first_cut_ != SIZE_MAX;
}

std::vector<TokenId> Matcher::last_tokens(size_t count, Caller& caller) {
  Engine::Session session(*engine_, caller);
  return {tokens_.end() - std::min(count, tokens_.size()), tokens_.end()};
}

Matcher::Values Matcher::environments(Caller& caller) {
  Engine::Session session(*engine_, caller);
  const bool has_ended = current(*session).empty();
  const uint32_t start = *std::find_if(history_.starts.rbegin(), history_.starts.rend(),
                                       [&](uint32_t at) { return at < history_.configs.size(); });
  Configurations configs(history_.configs.begin() + start, history_.configs.end());
  session->interpreter.close(configs, history_.output);
  const auto is_at_end = [](const Configuration& config) { return config.state->nullable; };
  if (has_ended && std::ranges::any_of(configs, is_at_end))
    std::erase_if(configs, std::not_fn(is_at_end));
  Values values;
  for (const auto [state, environment, _] : configs) {
    if (!state->nullable && !state->whole_tokens && state->first.next(0) == 256) continue;
    const Foreign value = session->environments.evaluate(environment)->value;
    if (!std::ranges::count(values.objects, value)) values.objects.push_back(value);
  }
  values.owner = session.release();
  return values;
}

}  // namespace gramask
