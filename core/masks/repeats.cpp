#include "masks/repeats.h"

namespace gramask {

using Role = TokenSet::Role;

Repeats::Repeats(ParserTables& tables, TokenSets& sets)
    : arena_(tables.arena),
      work_(tables.work),
      parser_(tables.parser),
      sets_(sets),
      trie_(tables.vocabulary.ordinary()),
      entering_(arena_),
      after_a_part_(arena_) {}

void Repeats::add_all(List<TokenId> tokens, std::vector<TokenId>& found) {
  work_.spend(tokens.size());
  found.insert(found.end(), tokens.begin(), tokens.end());
}

void Repeats::add_entering(TrieIndex index, const State* before, Lexer lexer,
                           const ValueSyntax& syntax, std::vector<TokenId>& found) {
  const State* state = parser_.after_byte(before, trie_.byte(index));
  if (state == parser_.dead()) return;
  const TrieNode& node = trie_[index];
  if (state->nullable) return add_all(trie_.tokens_below(node), found);
  work_.descend(2 + node.child_count / 4);
  std::string unused;
  lexer.read(trie_.byte(index), syntax, unused);
  if (parser_.distinct().supply(state, lexer, syntax) < DistinctValues::kPlenty)
    add_all(trie_.tokens_at(node), found);
  for (uint32_t i = 0; i < node.child_count; ++i)
    add_entering(node.first_child + i, state, lexer, syntax, found);
}

const TokenSet* Repeats::entering(const SuffixSet* suffixes, const Call& part,
                                  bool at_token_start) {
  const bool is_scarce = DistinctValues::has_scarce_values(DistinctValues::scope_of(part.then));
  if (at_token_start && !is_scarce) return nullptr;
  const uintptr_t key = reinterpret_cast<uintptr_t>(part.distinct) + is_scarce;
  return entering_.get(suffixes, key, [&] {
    const ValueSyntax& syntax = ValueSyntax::of(part.distinct);
    const State* start = parser_.start(part.start);
    std::string unused;
    std::vector<TokenId> found;
    for (const SuffixEntry entry : suffixes->entries) {
      is_scarce ? add_readable(index_of(entry), start, found)
                : add_entering(index_of(entry), start, Lexer::start(syntax, unused), syntax, found);
    }
    return sets_.of_suspects(found, is_scarce ? Role::kSuspect : Role::kSuspectAfterValues);
  });
}

const TokenSet* Repeats::after_a_part(const TokenSet* suspects) {
  if (suspects->role != Role::kSuspectAfterValues) return suspects;
  return after_a_part_.get(suspects, 0,
                           [&] { return sets_.of_suspects(suspects->ids, Role::kSuspect); });
}

// The tokens that a part can read from this node's byte on, or that run past its end.
void Repeats::add_readable(TrieIndex index, const State* before, std::vector<TokenId>& found) {
  const State* state = parser_.after_byte(before, trie_.byte(index));
  if (state == parser_.dead()) return;
  const TrieNode& node = trie_[index];
  if (state->nullable) return add_all(trie_.tokens_below(node), found);
  work_.descend(1 + node.child_count / 4);
  add_all(trie_.tokens_at(node), found);
  for (uint32_t i = 0; i < node.child_count; ++i) add_readable(node.first_child + i, state, found);
}

// `follow` holds the bytes that can come after the part.
void Repeats::add_below(const TrieNode& node, Search& search, const Search::Place& place,
                        bool goes_on, const ByteSet& follow, std::vector<TokenId>& found) {
  work_.descend(2 + node.child_count / 2);
  std::optional<bool> ends_as_repeat;
  for (TrieIndex index = node.first_child; index < node.first_child + node.child_count; ++index) {
    const uint8_t byte = trie_.byte(index);
    const TrieNode& child = trie_[index];
    if (place.state->nullable && follow.has(byte)) {
      if (!ends_as_repeat) ends_as_repeat = !search.can_end(place);
      if (*ends_as_repeat) {
        add_all(trie_.tokens_below(child), found);
        continue;
      }
    }
    const State* state = parser_.after_byte(place.state, byte);
    if (state == parser_.dead()) continue;
    const Search::Place next = search.after(place, byte, state);
    const bool is_as_before = place.cursor.lexer.phase == Lexer::kBetween &&
                              search.is_idle(place, byte, state) &&
                              state->first == place.state->first && !state->nullable;
    const bool goes_further = goes_on && (is_as_before || search.can_go_on(next));
    if (!goes_further && !(goes_on && search.can_end(next))) {
      add_readable(index, place.state, found);
    } else if (child.child_count && !next.cursor.is_new()) {
      add_below(child, search, next, goes_further, follow, found);
    }
  }
}

void Repeats::add_from_open_parts(const State* start, ByteSet after_end,
                                  std::vector<TokenId>& found) {
  std::vector<const State*> states{start};
  for (size_t i = 0; i < states.size(); ++i) {
    for (const auto [item, parent] : states[i]->edges) {
      work_.descend(4);
      const auto add_from = [&, below = parent](const OpenPart& part) {
        const State* then = parser_.push(part.tail, below);
        ByteSet follow = then->first;
        if (then->nullable) follow |= after_end;
        if (then->expects_action) follow.add(0, 255);
        if (part.state->has_values) add_from_open_parts(part.state, follow, found);
        if (part.prefix->cursor.is_new()) return;
        Search search(parser_.distinct(), part);
        const bool goes_on = search.can_go_on(search.start());
        add_below(trie_[Trie::kRoot], search, search.start(), goes_on, follow, found);
      };
      if (item->kind == ItemKind::kDistinct) add_from(OpenPart::of(item));
      for (const Call& call : item->closure->calls)
        if (call.distinct && call.then->has_values) add_from(parser_.distinct().begin(call));
      if (item->closure->nullable && parent->expects_distinct &&
          !std::ranges::count(states, parent))
        states.push_back(parent);
    }
  }
}

void Repeats::add_suspects(const State* state, TokenSetList sets, std::vector<TokenId>& found) {
  for (const TokenSet* set : sets)
    if (set->role == Role::kSuspect ||
        (set->role == Role::kSuspectAfterValues && state->has_values))
      add_all(set->ids, found);
  if (state->has_values && state->expects_distinct) add_from_open_parts(state, {}, found);
}

}  // namespace gramask
