#include "budget/budget_filter.h"

#include <set>

#include "masks/special_walk.h"
#include "nodes/actions.h"

namespace gramask {
namespace {

// Visits each distinct part with which a shortest completion begins, and the state after it. Their
// order depends on what was cached first.
template <class Visit>
void for_each_first_part(const State* state, Lengths& lengths, Parser& parser, Work& work,
                         const Visit& visit) {
  work.descend(4);
  for (const auto [item, parent] : state->edges) {
    for (const auto [start, then, part, quota] : item->closure->calls)
      if (part && lengths.of(start) + lengths.of(then) + lengths.of(parent) == lengths.of(state))
        visit(part, parser.push(then, parent));
    if (item->closure->nullable && parent->expects_distinct &&
        lengths.of(parent) == lengths.of(state))
      for_each_first_part(parent, lengths, parser, work, visit);
  }
}

}  // namespace

BudgetFilter::BudgetFilter(ParserTables& tables, MaskCache& masks, TokenSets& sets)
    : arena_(tables.arena),
      work_(tables.work),
      items_(tables.items),
      parser_(tables.parser),
      masks_(masks),
      sets_(sets),
      vocabulary_(tables.vocabulary),
      options_(tables.options),
      lengths_(arena_, work_, tables.terms, items_),
      padded_(arena_, work_, tables.terms, items_),
      shortest_values_(tables, lengths_),
      first_steps_(arena_),
      costs_(arena_),
      longest_(arena_),
      remainders_(arena_),
      walked_(arena_),
      narrowed_(arena_) {}

uint32_t BudgetFilter::assume_values(uint32_t values) {
  const uint32_t rounded = values ? std::bit_ceil(std::min(values, DistinctValues::kPlenty)) : 0;
  if (std::exchange(values_, rounded) != rounded)
    padded_.pad(values_, [this](const Node* part) { return shortest_values_.cost(part, values_); });
  return values_;
}

bool BudgetFilter::fits(const State* state, Length tokens) {
  const Length length = lengths_.of(state);
  if (length <= tokens * vocabulary_.longest_token() && padded().of(state) <= tokens) return true;
  return length < kEndless && length <= tokens * vocabulary_.longest_token() &&
         cost(state) <= tokens;
}

BudgetFilter::FirstPart BudgetFilter::first_part(const State* state) {
  if (!values_ || !state->expects_distinct) return {};
  FirstPart any;
  for_each_first_part(state, lengths_, parser_, work_,
                      [&](const Node* part, const State* after) { any = {part, after}; });
  return any;
}

// Control bytes come last: some vocabularies lack them.
BudgetFilter::FirstStep BudgetFilter::first_step(const State* state) {
  return first_steps_.get(state, 0, [&]() -> FirstStep {
    const Length length = lengths_.of(state);
    work_.spend(20);
    for (int i = 0; i < 256; ++i) {
      const uint8_t byte = i + ' ';
      const State* next = parser_.relaxed(parser_.after_byte(state, byte));
      if (next != parser_.dead() && lengths_.of(next) < length) return {byte, next};
    }
    std::pair<TokenId, const State*> minimum{UINT32_MAX, nullptr};
    for (const Node* set : parser_.token_sets(state)) {
      for (TokenId token = 0; token < std::min(minimum.first, vocabulary_.size()); ++token) {
        if (!vocabulary_.is_in(set, token)) continue;
        const State* next = parser_.relaxed(parser_.after_token(state, token));
        if (lengths_.of(next) < length) minimum = {token, next};
      }
    }
    if (!minimum.second) throw LimitError("no completion of this output is known");
    return {-1, minimum.second};
  });
}

// The states after each token that begins the known completion. A byte that no token spells counts
// as a token, as exactness anyway assumes a vocabulary that can spell the completion.
std::vector<const State*> BudgetFilter::after_first_tokens(const State* state) {
  const Trie& trie = vocabulary_.ordinary();
  std::vector<const State*> found;
  TrieIndex index = Trie::kRoot;
  for (const State* along = state; !along->nullable && !first_part(along).part;) {
    const FirstStep next = first_step(along);
    if (next.byte < 0 || (index = trie.child(trie[index], next.byte)) == Trie::kRoot) break;
    along = next.after;
    for (TokenId token : trie.tokens_at(trie[index]))
      found.push_back(state->whole_tokens ? parser_.relaxed(parser_.after_token(state, token))
                                          : parser_.end_of_token(along));
  }
  if (found.empty()) found.push_back(first_step(state).after);
  return found;
}

// Every step shortens the completion, so this ends; it may be long, so it keeps its own stack.
Length BudgetFilter::cost(const State* start) {
  const Length none = 0;
  const auto known = [&](const State* s) { return s->nullable ? &none : costs_.find(key(s), 0); };
  for (std::vector<const State*> pending{start}; !pending.empty();) {
    const State* state = pending.back();
    const size_t waiting = pending.size();
    if (!known(state)) {
      Length minimum = kEndless;
      const auto go_on = [&](Length first, const State* next) {
        work_.spend(4);
        known(next) ? void(minimum = std::min(minimum, first + *known(next)))
                    : pending.push_back(next);
      };
      if (first_part(state).part) {
        for_each_first_part(state, lengths_, parser_, work_,
                            [&](const Node* part, const State* after) {
                              go_on(shortest_values_.cost(part, values_), after);
                            });
      } else {
        for (const State* next : after_first_tokens(state)) go_on(1, next);
      }
      if (pending.size() > waiting) continue;
      costs_.get(key(state), 0, [&] { return minimum; });
    }
    pending.pop_back();
  }
  return *known(start);
}

// At most this many bytes remain of a scan without a tail, once it has read one of `suffixes`.
Length BudgetFilter::longest_remainder(const SuffixSet* suffixes, const Item* scan) {
  constexpr Length kLongestChar = 6, kLongestPartial = 12;
  if (scan->is_literal()) return scan->low;
  const Term* term = scan->term();
  // The structure's bound is loose, so a walk finds the true one where few tokens can begin.
  if (term->worst != kUnbounded && (term->worst < 2 || items_.closure(scan).first.has('e')))
    return kLongestPartial + Length{term->worst} * (term->cofinite ? 1 : kLongestChar);
  return remainders_.get(suffixes, scan, [&] {
    const Trie& trie = vocabulary_.ordinary();
    Length longest = 0;
    const auto enter = [&](const auto& self, TrieIndex index, const State* before) -> void {
      const State* state = parser_.after_byte(before, trie.byte(index));
      if (state == parser_.dead()) return;
      const TrieNode& node = trie[index];
      work_.descend(2 + node.child_count / 4);
      if (state != before) longest = std::max(longest, lengths_.of(state));
      for (uint32_t i = 0; node.groups & ~state->loops && i < node.child_count; ++i)
        self(self, node.first_child + i, state);
    };
    const State* start = parser_.start(scan);
    for (SuffixEntry entry : suffixes->entries) enter(enter, index_of(entry), start);
    return std::max(longest, lengths_.of(start));
  });
}

// Both bound the length of the shortest completion after any of `suffixes`, by following the mask
// cache's steps.
Length BudgetFilter::longest_after(const SuffixSet* suffixes, const State* state) {
  if (!suffixes->first.meets(state->first)) return 0;
  return longest_.get(suffixes, key(state), [&] {
    work_.descend(8);
    Length longest = 0;
    for (const auto [item, parent] : state->edges) {
      longest = std::max(longest, longest_after(suffixes, item) + padded().of(parent));
      for (const SuffixSet* past_end : masks_.step(suffixes, item).context_dependent)
        longest = std::max(longest, longest_after(past_end, parent));
      if (item->closure->nullable) longest = std::max(longest, longest_after(suffixes, parent));
    }
    return longest;
  });
}

Length BudgetFilter::longest_after(const SuffixSet* suffixes, const Item* item) {
  const Closure& closure = items_.closure(item);
  if (!suffixes->first.meets(closure.first)) return 0;
  return longest_.get(suffixes, key(item), [&] {
    work_.descend(8 + closure.scans.size() + closure.calls.size());
    Length longest = 0;
    const auto follow = [&](const Item* first, const Item* then, auto remainder) {
      const MaskCache::Step head = masks_.step(suffixes, first);
      if (!head.sets.empty()) longest = std::max(longest, remainder() + padded().of(then));
      for (const SuffixSet* left : head.context_dependent)
        longest = std::max(longest, longest_after(left, then));
    };
    for (const Item* scan : closure.scans) {
      if (scan->kind == ItemKind::kKeys)
        for (const Item* literal : items_.each_key(scan))
          longest = std::max(longest, longest_after(suffixes, literal));
      if (scan->reads_bytes())
        follow(items_.alone(scan), scan->tail,
               [&] { return longest_remainder(suffixes, items_.alone(scan)); });
    }
    for (const Call& call : closure.calls)
      follow(call.start, call.then, [&] { return longest_after(suffixes, call.start); });
    return longest;
  });
}

// The same for the tokens that are read whole. Those that no set names are all read alike.
Length BudgetFilter::longest_after_whole_token(const State* state) {
  return longest_.get(nullptr, key(state), [&] {
    Length longest = 0;
    const auto reach = [&](const State* next) {
      if (next != parser_.dead()) longest = std::max(longest, padded().of(next));
    };
    walk_special_tokens(state, parser_, vocabulary_, work_,
                        [&](List<TokenId>, const State* after) { reach(after); });
    std::set<TokenId> named;
    for (const Node* set : parser_.token_sets(state))
      for (TokenId token : vocabulary_.named_by(set)) named.insert(token);
    for (TokenId other = 0; other < vocabulary_.size(); ++other)
      if (vocabulary_.can_be_any_token(other) && named.insert(other).second) break;
    for (TokenId token : named) reach(parser_.after_whole_token(state, token));
    return longest;
  });
}

void BudgetFilter::judge(const State* after, List<TokenId> ids, Verdict& verdict) {
  if (ids.empty() || after == parser_.dead()) return;
  if (std::exchange(verdict.last, after) != after) {
    verdict.longest = std::max(verdict.longest, padded().of(after));
    verdict.last_fits = fits(after, verdict.tokens);
  }
  if (!verdict.last_fits) verdict.unfit.insert(verdict.unfit.end(), ids.begin(), ids.end());
}

void BudgetFilter::judge_below(const TrieNode& node, const State* state, Verdict& verdict) {
  const Trie& trie = vocabulary_.ordinary();
  work_.descend(1 + node.child_count / 2);
  for (TrieIndex index = node.first_child; index < node.first_child + node.child_count; ++index) {
    const State* next = parser_.relaxed(parser_.after_byte(state, trie.byte(index)));
    if (next == parser_.dead()) continue;
    const TrieNode& child = trie[index];
    const bool loops = !(child.groups & ~state->loops);
    judge(parser_.end_of_token(next), loops ? trie.tokens_below(child) : trie.tokens_at(child),
          verdict);
    if (!loops) judge_below(child, next, verdict);
  }
}

const TokenSet* BudgetFilter::narrow(const State* state, Length tokens) {
  Verdict verdict{tokens};
  const bool has_token_sets = state->whole_tokens && !parser_.token_sets(state).empty();
  if (!has_token_sets) judge_below(vocabulary_.ordinary()[Trie::kRoot], state, verdict);
  for (TokenId token = 0; state->whole_tokens && token < vocabulary_.size(); ++token)
    if (has_token_sets || vocabulary_.is_special(token))
      judge(parser_.relaxed(parser_.after_token(state, token)), {&token, 1}, verdict);
  walked_.get(key(state), 0, [&] { return verdict.longest; });
  if (verdict.unfit.empty()) return nullptr;
  MaskWord* mask = sets_.draft(masks_.allowed(state));
  for (TokenId token : verdict.unfit) clear_bit(mask, token);
  return sets_.of_mask(mask);
}

bool BudgetFilter::is_ample(const State* state, Length tokens) {
  if (!options_.uses(Optimisation::kAmple)) return false;
  if (longest_after(masks_.all_tokens(), state) <= tokens &&
      (!state->whole_tokens || longest_after_whole_token(state) <= tokens))
    return true;
  const Length* longest = walked_.find(key(state), 0);
  return longest && *longest <= tokens;
}

const TokenSet* BudgetFilter::narrowed(const State* state, Length tokens) {
  if (is_ample(state, tokens)) return nullptr;
  return narrowed_.get(key(state), tokens, [&] { return narrow(state, tokens); });
}

}  // namespace gramask
