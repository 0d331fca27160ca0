#include "masks/repeats.h"

namespace gramask {

namespace {

using Role = TokenSet::Role;

// A quoted text that can always go on has values to spare until it is closed.
Groups telling_groups(const State* part) {
  const Item* text = part->edges.size() == 1 && !part->nullable ? part->edges[0].item : nullptr;
  const bool is_endless = text && text->kind == ItemKind::kText && text->term()->cofinite &&
                          text->quoting().is_quoted();
  return is_endless ? group_of(text->quoting().closer) : ~Groups{0};
}

}  // namespace

Repeats::Repeats(ParserTables& tables, TokenSets& sets)
    : arena_(tables.arena),
      work_(tables.work),
      terms_(tables.terms),
      items_(tables.items),
      parser_(tables.parser),
      sets_(sets),
      trie_(tables.vocabulary.ordinary()),
      least_supplies_(arena_),
      only_blanks_(arena_),
      entering_(arena_),
      after_a_part_(arena_) {}

void Repeats::add_all(List<TokenId> tokens, std::vector<TokenId>& found) {
  work_.spend(tokens.size());
  found.insert(found.end(), tokens.begin(), tokens.end());
}

// Gives the initials of the values that could make the tokens found into repeats.
Groups Repeats::add_entering(TrieIndex index, const State* before, Lexer lexer, std::string normal,
                             const ValueSyntax& syntax, std::vector<TokenId>& found) {
  const State* state = parser_.after_byte(before, trie_.byte(index));
  if (state == parser_.dead()) return 0;
  const TrieNode& node = trie_[index];
  work_.descend(2 + node.child_count / 4);
  lexer.read(trie_.byte(index), syntax, normal);
  const Groups initial = initial_of(normal) ? initial_of(normal) : ~Groups{0};
  if (state->nullable) return add_all(trie_.tokens_below(node), found), initial;
  Groups initials = 0;
  if (parser_.distinct().supply(state, lexer, syntax) < DistinctValues::kPlenty)
    add_all(trie_.tokens_at(node), found), initials = initial;
  for (uint32_t i = 0; i < node.child_count; ++i)
    initials |= add_entering(node.first_child + i, state, lexer, normal, syntax, found);
  return initials;
}

const TokenSet* Repeats::entering(const SuffixSet* suffixes, const Call& part,
                                  bool at_token_start) {
  const bool is_scarce = DistinctValues::has_scarce_values(DistinctValues::scope_of(part.then));
  if (at_token_start && !is_scarce) return nullptr;
  // Any text ends wherever all but a few do, and all grammars share it.
  const Item* first = part.start;
  const bool is_nearly_any =
      first->kind == ItemKind::kText && first->term()->cofinite && first->tail->is_done() &&
      ValueSyntax::of(part.distinct).starts_quoted && first->quoting().is_quoted();
  if (is_nearly_any) first = items_.text(terms_.any_text(), first->quoting(), 0, first->tail);
  const uintptr_t key = (is_nearly_any ? uintptr_t(first) : uintptr_t(part.distinct)) + is_scarce;
  return entering_.get(suffixes, key, [&] {
    const ValueSyntax& syntax = ValueSyntax::of(part.distinct);
    const State* start = parser_.start(first);
    std::string normal;
    const Lexer lexer = Lexer::start(syntax, normal);
    std::vector<TokenId> found;
    Groups initials = 0;
    for (const SuffixEntry entry : suffixes->entries) {
      if (is_scarce)
        add_readable(index_of(entry), start, true, found);
      else
        initials |= add_entering(index_of(entry), start, lexer, normal, syntax, found);
    }
    return sets_.of_suspects(found, is_scarce ? Role::kSuspect : Role::kSuspectAfterValues,
                             initials);
  });
}

const TokenSet* Repeats::after_a_part(const TokenSet* suspects) {
  if (suspects->role != Role::kSuspectAfterValues) return suspects;
  return after_a_part_.get(suspects, 0,
                           [&] { return sets_.of_suspects(suspects->ids, Role::kSuspect); });
}

// The tokens that `before` can read from this node's byte on, or that leave what it knows: by its
// end if it is a part's own state, or by an action.
void Repeats::add_readable(TrieIndex index, const State* before, bool is_part,
                           std::vector<TokenId>& found) {
  const TrieNode& node = trie_[index];
  if (before->expects_action) return add_all(trie_.tokens_below(node), found);
  const State* state = parser_.relaxed(parser_.after_byte(before, trie_.byte(index)));
  if (state == parser_.dead()) return;
  if (is_part && state->nullable) return add_all(trie_.tokens_below(node), found);
  work_.descend(1 + node.child_count / 4);
  add_all(trie_.tokens_at(node), found);
  for (uint32_t i = 0; i < node.child_count; ++i)
    add_readable(node.first_child + i, state, is_part, found);
}

// The least supply after any token at or below a node, whose byte led to `state` and `lexer`.
uint32_t Repeats::least_supply(TrieIndex index, const State* state, const Lexer& lexer,
                               const ValueSyntax& syntax) {
  uint32_t least = parser_.distinct().supply(state, lexer, syntax);
  const TrieNode& node = trie_[index];
  work_.descend(4 * node.child_count);
  for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child) {
    const State* next = parser_.after_byte(state, trie_.byte(child));
    if (next == parser_.dead()) continue;
    std::string unused;
    Lexer further = lexer;
    further.read(trie_.byte(child), syntax, unused);
    least = std::min(least, least_supply(child, next, further, syntax));
  }
  return least;
}

// No number is ever known to be new, but most runs of digits leave it values to spare.
bool Repeats::has_only_safe_digits(TrieIndex index, const Search::Place& place,
                                   const PartWalk& walk) {
  const Lexer& lexer = place.cursor.lexer;
  if (trie_[index].groups & ~groups_touching('0', '9') || lexer.phase != Lexer::kInNumber ||
      lexer.number_part || walk.adds_unfinished || walk.after_part->expects_action ||
      walk.after_part->first.next('0') <= '9')
    return false;
  const ValueSyntax& syntax = walk.search.syntax();
  const uint64_t key = uint64_t{index} << 16 | lexer.digits;
  const uint64_t subject = reinterpret_cast<uintptr_t>(place.state) | uint64_t{syntax.numbers}
                                                                          << 56;
  return walk.search.is_plenty(least_supplies_.get(
      subject, key, [&] { return least_supply(index, place.state, lexer, syntax); }));
}

// Whether the byte, which led to `state`, leaves a part between two words and as it was.
bool Repeats::is_idle_blank(uint8_t byte, const Search::Place& from, const State* state,
                            const PartWalk& walk) const {
  return from.cursor.lexer.phase == Lexer::kBetween && !state->nullable &&
         state->first == from.state->first && walk.search.is_idle(from, byte, state);
}

// Whether all that a part reads below a node is such blanks. No value changes that.
bool Repeats::has_only_idle_blanks(TrieIndex index, const Search::Place& place,
                                   const PartWalk& walk) {
  const TrieNode& node = trie_[index];
  if (!node.child_count) return true;
  return only_blanks_.get(place.state, index, [&] {
    work_.descend(4 + node.child_count / 2);
    for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child) {
      const State* state = parser_.after_byte(place.state, trie_.byte(child));
      if (state == parser_.dead()) continue;
      if (!is_idle_blank(trie_.byte(child), place, state, walk) ||
          !has_only_idle_blanks(child, {state, place.cursor, place.length}, walk))
        return false;
    }
    return true;
  });
}

bool Repeats::is_followed(const TrieNode& node, const State* state) const {
  for (uint32_t i = 0; i < node.child_count; ++i)
    if (state->first.has(trie_.byte(node.first_child + i))) return true;
  return state->expects_action;
}

void Repeats::add_below(const TrieNode& node, const Search::Place& place, bool goes_on,
                        PartWalk& walk) {
  work_.descend(2 + node.child_count / 2);
  Search& search = walk.search;
  const Groups telling =
      goes_on && !walk.adds_unfinished ? telling_groups(place.state) : ~Groups{0};
  const bool ends_as_repeat =
      place.state->nullable && is_followed(node, walk.after_part) && !search.can_end(place);
  for (TrieIndex index = node.first_child; index < node.first_child + node.child_count; ++index) {
    if (!(trie_[index].groups & telling)) continue;
    const uint8_t byte = trie_.byte(index);
    if (ends_as_repeat) add_readable(index, walk.after_part, false, walk.found);
    const State* state = parser_.after_byte(place.state, byte);
    if (state == parser_.dead()) continue;
    const Search::Place next = search.after(place, byte, state);
    const bool is_as_before = is_idle_blank(byte, place, state, walk);
    if (is_as_before && goes_on && !walk.adds_unfinished && has_only_idle_blanks(index, next, walk))
      continue;
    const bool goes_further = goes_on && (is_as_before || search.can_go_on(next));
    if (!goes_further && !(goes_on && search.can_end(next))) {
      add_readable(index, place.state, true, walk.found);
    } else if (!next.cursor.is_new() &&
               !(trie_[index].child_count && has_only_safe_digits(index, next, walk))) {
      const TrieNode& child = trie_[index];
      if (walk.adds_unfinished && !search.can_end(next))
        add_all(trie_.tokens_at(child), walk.found);
      if (child.child_count) add_below(child, next, goes_further, walk);
    }
  }
}

// `after_end` follows the stacks of `start`, if that is the state of an enclosing part.
void Repeats::add_from_open_parts(const State* start, const State* after_end, bool adds_unfinished,
                                  std::vector<TokenId>& found) {
  DistinctValues& distinct = parser_.distinct();
  const auto after = [&](const Item* tail, const State* below) {
    const State* then = parser_.relaxed(parser_.push(tail, below));
    return after_end ? distinct.on_top_of(then, after_end) : then;
  };
  const auto add_from = [&](const OpenPart& part, const State* below) {
    if (part.prefix->cursor.is_new() && !part.state->has_values) return;
    const State* then = after(part.tail, below);
    if (part.state->has_values) add_from_open_parts(part.state, then, adds_unfinished, found);
    if (part.prefix->cursor.is_new()) return;
    PartWalk walk{Search(distinct, part), then, adds_unfinished, found};
    const Search::Place& place = walk.search.start();
    add_below(trie_[Trie::kRoot], place, walk.search.can_go_on(place), walk);
  };
  std::vector<const State*> below_start;
  for (size_t i = 0; i <= below_start.size(); ++i) {
    for (const auto [item, parent] : (i ? below_start[i - 1] : start)->edges) {
      work_.descend(4);
      if (item->kind == ItemKind::kDistinct) add_from(OpenPart::of(item), parent);
      if (item->kind == ItemKind::kLimited && item->state()->has_values)
        add_from_open_parts(item->state(), after(item->tail, parent), adds_unfinished, found);
      for (const Call& call : item->closure->calls)
        if (call.distinct && call.then->has_values) add_from(distinct.begin(call), parent);
      if (item->closure->nullable && parent->expects_distinct &&
          !std::ranges::count(below_start, parent))
        below_start.push_back(parent);
    }
  }
}

void Repeats::add_unfinished(const State* state, std::vector<TokenId>& found) {
  if (state->has_values && state->expects_distinct)
    add_from_open_parts(state, nullptr, true, found);
}

void Repeats::add_suspects(const State* state, TokenSetList sets, std::vector<TokenId>& found) {
  for (const TokenSet* set : sets)
    if (set->role == Role::kSuspect || (set->initials & state->initials)) add_all(set->ids, found);
  if (state->has_values && state->expects_distinct)
    add_from_open_parts(state, nullptr, false, found);
}

}  // namespace gramask
