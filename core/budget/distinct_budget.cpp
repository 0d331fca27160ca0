#include "budget/distinct_budget.h"

#include <unordered_set>

#include "budget/completion_check.h"

namespace gramask {
namespace {

constexpr uint32_t kValuesInAToken = 3;
constexpr uint32_t kUsualDetour = 24;  // in a text whose structure gives no bound, such as a number
constexpr Length kLongestChar = 6;     // a term's measures count characters, and not bytes

bool begins_like_a_value(const State* state) {
  return state->has_values && std::ranges::any_of(state->edges, [](const Edge& edge) {
           if (edge.item->kind == ItemKind::kLimited)
             return begins_like_a_value(edge.item->state());
           if (edge.item->kind != ItemKind::kDistinct) return false;
           const OpenPart part = OpenPart::of(edge.item);
           return !part.prefix->cursor.is_new() || begins_like_a_value(part.state);
         });
}

}  // namespace

DistinctBudget::DistinctBudget(ParserTables& tables, MaskCache& masks, TokenSets& sets,
                               BudgetFilter& filter)
    : tables_(tables),
      parser_(tables.parser),
      masks_(masks),
      sets_(sets),
      filter_(filter),
      trie_(tables.vocabulary.ordinary()),
      taken_(tables.arena),
      sums_(tables.arena),
      first_bytes_(tables.arena),
      entering_(tables.arena),
      narrowed_(tables.arena) {}

// To become new, a value may have to take in any one of its optional pieces.
Length DistinctBudget::sum_of_texts(const Node* part) {
  return sums_.get(part, 0, [&] {
    Length sum = 0;
    std::unordered_set<const Node*> seen;
    for (std::vector<const Node*> pending{part}; !pending.empty();) {
      const Node* node = pending.back();
      pending.pop_back();
      if (!seen.insert(node).second) continue;
      tables_.work.spend(10);
      if (node->regular) {
        const Term* term = tables_.terms.of(node);
        sum += term->exact ? term->worst * kLongestChar : term->shortest + kUsualDetour;
      } else {
        sum += node->kind == NodeKind::kMarker ? node->text.size() : 1 + node->at_least;
        pending.insert(pending.end(), node->children.begin(), node->children.end());
      }
    }
    return sum;
  });
}

DistinctBudget::Taken DistinctBudget::taken_in(const State* state) {
  if (!state->has_values) return {};
  return taken_.get(state, 0, [&] {
    tables_.work.descend(8);
    Taken most;
    const auto add = [&](Taken more) {
      most = {std::max(most.values, more.values), std::max(most.detour, more.detour)};
    };
    for (const auto [top, parent] : state->edges) {
      add(taken_in(parent));
      if (top->has_state()) add(taken_in(top->state()));
      if (top->kind == ItemKind::kDistinct)  // one token may end it and begin the next
        add({0, sum_of_texts(OpenPart::of(top).prefix->part)});
      for (const Item* item = top; item->has_values; item = item->tail) {
        if (item->kind != ItemKind::kScopeEnd || !item->detail) continue;
        const Node* part = static_cast<const ValuePrefix*>(item->detail)->part;
        const ValueSet* set = parser_.distinct().values_in(item, ValueSyntax::of(part));
        add({set->size, set->longest + sum_of_texts(part)});
      }
    }
    return most;
  });
}

// Calls `visit(text, rest)` for each stack: a text that ends its open part if that could repeat a
// value, and the relaxed state after that text.
template <class Visit>
void DistinctBudget::for_each_route(const State* state, Visit visit) {
  if (state->nullable || !begins_like_a_value(state)) return visit("", parser_.relaxed(state));
  for (const auto [item, parent] : state->edges) {
    tables_.work.descend(8);
    if (!item->has_state()) {
      visit("", parser_.relaxed(parser_.push(item, parent)));
      continue;
    }
    const OpenPart part = OpenPart::of(item);
    const State* rest = parser_.relaxed(parser_.push(part.tail, parent));
    if (item->kind == ItemKind::kLimited || part.prefix->cursor.is_new()) {
      for_each_route(parser_.distinct().on_top_of(part.state, rest), visit);
    } else if (const std::string_view text = filter_.shortest_values().ending(part);
               !text.empty()) {
      visit(text, rest);
    }
  }
}

bool DistinctBudget::fits(const State* state, Length tokens) {
  bool found = false;
  for_each_route(state, [&](std::string_view text, const State* rest) {
    const Length cost = text.empty() ? 0 : fewest_tokens(text, trie_)[0];
    found = found || (cost <= tokens && filter_.fits(rest, tokens - cost));
  });
  return found;
}

// -1 if only a whole token can follow. Control bytes come last: some vocabularies lack them.
int DistinctBudget::first_byte(const State* state) {
  return first_bytes_.get(state, 0, [&] {
    Lengths& lengths = filter_.lengths();
    Length from_here = kEndless;
    for_each_route(state, [&](std::string_view text, const State* rest) {
      from_here = std::min(from_here, text.size() + lengths.of(rest));
    });
    std::pair<Length, int> best{kEndless, -1};
    for (int i = 0; i < 256 && best.first >= lengths.of(state); ++i) {
      const uint8_t byte = i + ' ';
      const State* next = parser_.after_byte(state, byte);
      if (next == parser_.dead() || lengths.of(next) >= best.first) continue;
      for_each_route(next, [&](std::string_view text, const State* rest) {
        Length length = text.size() + lengths.of(rest);
        // Where the shortest value is barred, a blank would seem as good as a longer one.
        if (length >= from_here && next->first == state->first) length += kEndless / 2;
        if (length < best.first) best = {length, byte};
      });
    }
    const bool is_a_detour = best.first >= lengths.of(state);
    return is_a_detour && !parser_.token_sets(state).empty() ? -1 : best.second;
  });
}

// A token set counts as one byte, which no token spells.
std::string DistinctBudget::completion(const State* state) {
  std::string text;
  for (int byte; !state->nullable && (byte = first_byte(state)) >= 0;) {
    tables_.work.spend(4);
    text += char(byte);
    state = parser_.after_byte(state, byte);
  }
  return text.append(std::min(filter_.lengths().of(state), Length{1} << 20), '\xFF');
}

// The tokens that begin a part after their first byte.
void DistinctBudget::add_entering(const TrieNode& node, const State* state,
                                  std::vector<TokenId>& found) {
  tables_.work.descend(1 + node.child_count / 2);
  for (TrieIndex index = node.first_child; index < node.first_child + node.child_count; ++index) {
    const TrieNode& child = trie_[index];
    const State* next = parser_.after_byte(state, trie_.byte(index));
    if (next->has_values && &node != &trie_[Trie::kRoot]) {
      for (TokenId token : trie_.tokens_below(child)) found.push_back(token);
    } else if (next != parser_.dead() && child.groups & ~state->loops) {
      add_entering(child, parser_.relaxed(next), found);
    }
  }
}

const TokenSet* DistinctBudget::narrow(const State* state, Length tokens) {
  const State* relaxed = parser_.relaxed(state);
  const List<TokenId> entering = entering_.get(relaxed, 0, [&] {
    std::vector<TokenId> found;
    add_entering(trie_[Trie::kRoot], relaxed, found);
    return tables_.arena.copy<TokenId>(found);
  });
  std::vector<TokenId> unfit(entering.begin(), entering.end());
  masks_.repeats().add_unfinished(state, unfit);
  std::erase_if(unfit, [&](TokenId token) {
    const State* next = parser_.after_token(state, token);
    return !begins_like_a_value(next) || fits(next, tokens);
  });
  const TokenSet* fitting = filter_.narrowed(relaxed, tokens);
  if (!fitting && unfit.empty()) return nullptr;

  const List<TokenId> barred = masks_.mask(state)->barred;
  const MaskWord* draft = sets_.draft(fitting ? TokenSetList(&fitting, 1) : masks_.allowed(state));
  std::vector<MaskWord> mask(draft, draft + tables_.vocabulary.mask_words());
  for (const List<TokenId> ids : {barred, List<TokenId>(unfit)})
    for (TokenId token : ids) clear_bit(mask.data(), token);
  if (state->nullable || std::ranges::any_of(mask, std::identity()))
    return sets_.of_mask(mask.data());

  const std::string text = completion(state);
  if (text[0] == '\xFF') return filter_.assume_values(0), filter_.narrowed(relaxed, tokens);
  const std::vector<uint32_t> fewest = fewest_tokens(text, trie_);
  for_each_first_token(text, trie_, [&](TokenId token, size_t length) {
    if (fewest[length] <= std::max<Length>(tokens, fewest[0] - 1)) set_bit(mask.data(), token);
  });
  return sets_.of_mask(mask.data());
}

bool DistinctBudget::fits(const State* state, Length tokens, const Node* grammar) {
  filter_.assume_values(0);
  if (!grammar->has_distinct) return filter_.fits(state, tokens);
  // Without padding the filter would follow the shortest text, whose first value may be scarce.
  if (filter_.lengths().of(state) > tokens * tables_.vocabulary.longest_token()) return false;
  filter_.assume_values(grammar->min_values + kValuesInAToken);
  return filter_.fits(state, tokens) || fewest_tokens(completion(state), trie_)[0] <= tokens;
}

const TokenSet* DistinctBudget::narrowed(const State* state, Length tokens, const Node* grammar) {
  if (!grammar->has_distinct)
    return filter_.assume_values(0), filter_.narrowed(parser_.relaxed(state), tokens);
  const Taken taken = taken_in(state);
  const uint64_t values =
      filter_.assume_values(taken.values + grammar->min_values + kValuesInAToken);
  if (tokens > taken.detour && filter_.is_ample(parser_.relaxed(state), tokens - taken.detour))
    return nullptr;
  return narrowed_.get(state, values << 32 | tokens, [&] { return narrow(state, tokens); });
}

}  // namespace gramask
