#include "matcher/matcher.h"

namespace gramask {
namespace {

constexpr size_t kMostForcedBytes = 1 << 16;
constexpr size_t kReplayStage = 256;

// `read` is the parser's method for a byte of this trie's tokens.
template <auto read>
bool has_allowed_token_below(const TrieNode& node, const State* state, const Trie& trie,
                             Tables& tables) {
  tables.work.descend(node.child_count);
  for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child) {
    const State* next = (tables.parser.*read)(state, trie.byte(child));
    if (next == tables.parser.dead()) continue;
    if (!trie.tokens_at(trie[child]).empty()) return true;
    if (has_allowed_token_below<read>(trie[child], next, trie, tables)) return true;
  }
  return false;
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
  Engine::Session session(*engine_, caller);
  tenant_ = &session->admit(grammar_);
  states_.push_back(session->start(grammar_));
  generation_ = session->number;
  const int64_t room = spare_tokens() + 1;
  if (max_tokens && (room < 0 || !session->closer.fits(states_[0], room)))
    throw UsageError("max_tokens is " + std::to_string(*max_tokens) +
                     ", but no output of this grammar is known to fit in so few tokens, the stop "
                     "token among them; raise it");
}

const State* Matcher::current(Generation& tables) {
  if (generation_ == tables.number) [[likely]] {
    tables.serve(*tenant_);
    return states_.back();
  }
  Generation::Tenant& tenant = tables.admit(grammar_);
  const size_t bytes_before = tables.arena.bytes();
  States states{tables.start(grammar_)};
  for (TokenId token : tokens_) {
    tables.work.next_step();
    states.push_back(is_stop(token) ? nullptr : tables.parser.after_token(states.back(), token));
    // Masks recurse down the stack as far as it is new to them, so a deep one is met in stages.
    if (states.size() % kReplayStage == 0 && states.back()) {
      tables.allowed(states.back());
      if (max_tokens_) tables.closer.narrowed(states.back(), kEndless);
    }
  }
  tables.work.next_step();
  tables.carried_bytes += tables.arena.bytes() - bytes_before;
  states_ = std::move(states);
  tenant_ = &tenant;
  generation_ = tables.number;
  return states_.back();
}

bool Matcher::is_stop(TokenId token) const {
  return std::ranges::find(stop_ids_, token) != stop_ids_.end();
}

// A stop token follows a complete text, or is a special token with which the grammar itself ends.
bool Matcher::may_stop_with(TokenId stop, const State* state, Generation& tables) const {
  if (!state || state->nullable) return true;
  return state->whole_tokens && vocabulary().is_special(stop) &&
         tables.parser.after_token(state, stop)->nullable;
}

// How many tokens of text may follow the next one.
int64_t Matcher::spare_tokens() const {
  return int64_t{max_tokens_.value_or(0)} - int64_t(tokens_.size()) - 1 - !stop_ids_.empty();
}

// What the token budget leaves of the mask; null if it takes nothing away.
const TokenSet* Matcher::narrowed(const State* state, Generation& tables) const {
  static const TokenSet none{};
  if (!max_tokens_ || !state) return nullptr;
  if (spare_tokens() >= 0) return tables.closer.narrowed(state, spare_tokens());
  return tables.allowed(state).empty() ? nullptr : &none;
}

void Matcher::fill_mask(MaskWord* mask, Caller& caller) {
  Engine::Session session(*engine_, caller);
  const State* state = current(*session);
  const TokenSet* within_budget = narrowed(state, *session);
  const TokenSetList sets = within_budget ? TokenSetList(&within_budget, 1)
                            : state       ? session->allowed(state)
                                          : TokenSetList();
  std::vector<TokenId> stops;
  for (TokenId stop : stop_ids_)
    if (may_stop_with(stop, state, *session)) stops.push_back(stop);
  const auto tables = session.release();
  tables->sets.write(sets, mask);
  for (TokenId stop : stop_ids_) clear_bit(mask, stop);
  for (TokenId stop : stops) set_bit(mask, stop);
}

bool Matcher::take(TokenId token, Generation& tables) {
  const State *state = current(tables), *next = nullptr;
  if (is_stop(token)) {
    if (!may_stop_with(token, state, tables)) return false;
  } else if (!state || (next = tables.parser.after_token(state, token)) == tables.parser.dead()) {
    return false;
  }
  if (narrowed(state, tables)) {
    if (next && (spare_tokens() < 0 || !tables.closer.fits(next, spare_tokens()))) return false;
    first_cut_ = std::min(first_cut_, tokens_.size());
  }
  tokens_.push_back(token);
  states_.push_back(next);
  return true;
}

void Matcher::drop(size_t count) {
  tokens_.resize(tokens_.size() - count);
  states_.resize(states_.size() - count);
  if (first_cut_ >= tokens_.size()) first_cut_ = SIZE_MAX;
}

bool Matcher::accept(TokenId token, Caller& caller) {
  Engine::Session session(*engine_, caller);
  return take(token, *session);
}

size_t Matcher::validate(const std::vector<TokenId>& tokens, Caller& caller) {
  Engine::Session session(*engine_, caller);
  size_t taken = 0;
  try {
    for (; taken < tokens.size() && take(tokens[taken], *session); ++taken)
      session->work.next_step();
  } catch (...) {
    drop(taken);
    throw;
  }
  drop(taken);
  return taken;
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
  const State* state = current(*session);
  return !state || state->nullable;
}

bool Matcher::is_finished(Caller& caller) {
  Engine::Session session(*engine_, caller);
  return !states_.back();
}

bool Matcher::was_cut_short(Caller& caller) {
  Engine::Session session(*engine_, caller);
  return first_cut_ != SIZE_MAX;
}

std::vector<TokenId> Matcher::last_tokens(size_t count, Caller& caller) {
  Engine::Session session(*engine_, caller);
  return {tokens_.end() - std::min(count, tokens_.size()), tokens_.end()};
}

std::string Matcher::forced_bytes(Caller& caller) {
  Engine::Session session(*engine_, caller);
  Parser& parser = session->parser;
  std::string forced;
  const State* state = current(*session);
  while (state && !state->nullable && forced.size() < kMostForcedBytes) {
    if (state->whole_tokens && !parser.token_sets(state).empty()) break;
    int only = -1;
    for (int byte = state->first.next(0); byte < 256; byte = state->first.next(byte + 1)) {
      if (parser.after_byte(state, byte) == parser.dead()) continue;
      if (std::exchange(only, byte) >= 0) return forced;
    }
    if (only < 0) break;
    forced.push_back(char(only));
    state = parser.after_byte(state, only);
  }
  return forced;
}

size_t Matcher::first_open_offset(std::string_view forced, Caller& caller) {
  Engine::Session session(*engine_, caller);
  const State* state = current(*session);
  if (!state) return 0;
  const Trie& special = vocabulary().special();
  for (size_t offset = 0; offset < forced.size(); ++offset) {
    if (has_allowed_token_below<&Parser::after_special_byte>(special[Trie::kRoot], state, special,
                                                             *session))
      return offset;
    state = session->parser.after_byte(state, forced[offset]);
  }
  const Trie& trie = vocabulary().ordinary();
  const size_t reach = std::min<size_t>(forced.size(), vocabulary().longest_token());
  for (size_t offset = forced.size() - reach; offset < forced.size(); ++offset) {
    const TrieIndex index = trie.find(forced.substr(offset));
    if (index != Trie::kRoot &&
        has_allowed_token_below<&Parser::after_byte>(trie[index], state, trie, *session))
      return offset;
  }
  return forced.size();
}

}  // namespace gramask
