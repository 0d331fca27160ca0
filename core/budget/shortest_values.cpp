#include "budget/shortest_values.h"

#include <unordered_set>

#include "budget/completion_check.h"

namespace gramask {
namespace {

using Search = DistinctValues::Search;

// Numbers have long spellings in plenty. So many repeats are taken to show that no value is left.
constexpr size_t kMaxRepeatsListed = 20'000;
constexpr size_t kMaxFailures = 500;  // in nested scopes, since the last ending

// Whether a hex escape has gone where the character also has a shorter spelling.
bool is_needless_escape(const Lexer& before, int byte, const Quoting& quoting) {
  if (before.phase != Lexer::kInHex) return false;
  const uint32_t least = (before.unit << 4 | hex_value(byte)) << 4 * (3 - before.digits);
  return least >= 0x80 || (before.digits == 3 && !quoting.forbidden[least]);
}

bool is_in_escape(const Lexer& lexer) {
  return lexer.phase == Lexer::kInEscape || lexer.phase == Lexer::kInHex || lexer.high;
}

// How many earlier values the open parts of a state may still repeat.
size_t rivals_in(const State* state) {
  size_t rivals = 0;
  for (const Edge& edge : state->edges) {
    if (edge.item->kind != ItemKind::kDistinct) continue;
    const OpenPart part = OpenPart::of(edge.item);
    rivals += (part.prefix->cursor.is_new() ? 0 : part.prefix->set->size) + rivals_in(part.state);
  }
  return rivals;
}

}  // namespace

ShortestValues::ShortestValues(ParserTables& tables, Lengths& lengths)
    : tables_(tables), lengths_(lengths), endings_(tables.arena), costs_(tables.arena) {}

// Iterative deepening. `visit(search, place, text)` says whether to stop. Control bytes come last:
// some vocabularies lack them. An escape that the output has begun is never needless.
//
// Where the part holds scopes of its own, each byte leads to a new state, and `lengths_` promises
// too much. But bytes that the relaxed state reads alike differ only in the value that they spell.
// Once more of them have failed than there are values to repeat, the rest are left out.
// False if the search failed too often even so, and gave up.
template <class Visit>
bool ShortestValues::for_each_ending(const OpenPart& part, Visit visit) {
  Parser& parser = tables_.parser;
  const Quoting& quoting = ValueSyntax::of(part.prefix->part).quoting;
  Search search(parser.distinct(), part);
  const size_t own_values = part.prefix->set->size;
  size_t endings = 0, all_failures = 0;
  std::string text;
  Length length = std::max<Length>(lengths_.of(part.state), 1), next_length = kEndless;
  const auto descend = [&](const auto& self, const Search::Place& place,
                           bool in_begun_escape) -> bool {
    in_begun_escape = in_begun_escape && is_in_escape(place.cursor.lexer);
    tables_.work.descend(30);
    const State *relaxed = parser.relaxed(place.state), *hopeless = parser.dead(), *last = nullptr;
    size_t failures = 0;  // of the bytes that lead to `last`
    for (int i = 0; i < 256; ++i) {
      const uint8_t byte = i + ' ';
      const State* loose = parser.relaxed(parser.after_byte(relaxed, byte));
      if (loose == parser.dead() || loose == hopeless ||
          (!in_begun_escape && is_needless_escape(place.cursor.lexer, byte, quoting)))
        continue;
      const State* state = parser.after_byte(place.state, byte);
      if (state == parser.dead() || search.is_idle(place, byte, state)) continue;
      if (const Length least = text.size() + 1 + lengths_.of(state); least > length) {
        next_length = std::min(next_length, least);
        if (lengths_.of(loose) == lengths_.of(state)) hopeless = loose;
        continue;
      }
      const Search::Place next = search.after(place, byte, state);
      text += char(byte);
      if (text.size() == length) {
        ++endings, all_failures = 0;
        if (visit(search, next, text)) return true;
        if (!state->edges.empty()) next_length = std::min(next_length, length + 1);
      } else if (const size_t endings_before = endings; search.can_go_on(next)) {
        if (self(self, next, in_begun_escape)) return true;
        if (std::exchange(last, loose) != loose) failures = 0;
        if (state->has_values && endings == endings_before) {
          if (++all_failures > kMaxFailures) return true;
          if (++failures > 1 + rivals_in(state) + (next.cursor.is_new() ? 0 : own_values))
            hopeless = loose;
        }
      }
      text.pop_back();
    }
    return false;
  };
  while (length < kEndless && !descend(descend, search.start(), true))
    length = std::exchange(next_length, kEndless);
  return all_failures <= kMaxFailures;
}

// Depth first, with the bytes that leave the least to write first. No branch is in vain, but the
// endings may be longer than they need be.
template <class Visit>
void ShortestValues::for_each_greedy_ending(const OpenPart& part, Visit visit) {
  Parser& parser = tables_.parser;
  Search search(parser.distinct(), part);
  std::string text;
  const auto descend = [&](const auto& self, const Search::Place& place) -> bool {
    tables_.work.descend(100);
    std::vector<std::pair<Length, uint8_t>> choices;
    for (int i = 0; i < 256; ++i) {
      const State* loose = parser.after_byte(parser.relaxed(place.state), i + ' ');
      if (loose != parser.dead()) choices.emplace_back(lengths_.of(parser.relaxed(loose)), i);
    }
    std::ranges::sort(choices);
    for (const auto& [_, i] : choices) {
      const uint8_t byte = i + ' ';
      const State* state = parser.after_byte(place.state, byte);
      if (state == parser.dead() || search.is_idle(place, byte, state)) continue;
      const Search::Place next = search.after(place, byte, state);
      text += char(byte);
      if ((state->nullable && visit(search, next, text)) ||
          (search.can_go_on(next) && self(self, next)))
        return true;
      text.pop_back();
    }
    return false;
  };
  descend(descend, search.start());
}

std::string_view ShortestValues::ending(const OpenPart& part) {
  const Item* key = tables_.parser.distinct().item_of(part);
  return endings_.get(key, 0, [&] {
    List<char> found;
    const auto take = [&](Search& search, const Search::Place& place, const std::string& text) {
      if (search.can_end(place)) found = tables_.arena.copy<char>(text);
      return !found.empty();
    };
    if (!for_each_ending(part, take)) for_each_greedy_ending(part, take);
    return std::string_view(found.data(), found.size());
  });
}

Length ShortestValues::cost(const Node* part, uint32_t count) {
  return costs_.get(part, count, [&] {
    const Item* done = tables_.items.done();
    std::unordered_set<std::string> values;
    size_t repeats = 0;
    Length most = 1;
    const auto add = [&](Search& search, const Search::Place& place, const std::string& text) {
      if (!values.insert(search.value(place)).second) return ++repeats > kMaxRepeatsListed;
      most = std::max<Length>(most, fewest_tokens(text, tables_.vocabulary.ordinary())[0]);
      return values.size() == count;
    };
    const OpenPart start =
        tables_.parser.distinct().begin({tables_.items.at(part->child(), done), done, part});
    if (for_each_ending(start, add)) return most;
    // In bytes, which bound a shortest ending's tokens too.
    values.clear();
    for_each_greedy_ending(
        start, [&](Search& search, const Search::Place& place, const std::string& text) {
          most = std::max<Length>(most, text.size());
          return add(search, place, text);
        });
    return most;
  });
}

}  // namespace gramask
