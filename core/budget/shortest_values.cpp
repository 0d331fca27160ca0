#include "budget/shortest_values.h"

#include <unordered_set>

#include "budget/completion_check.h"

namespace gramask {
namespace {

using Search = DistinctValues::Search;

// Numbers have long spellings in plenty. So many repeats are taken to show that no value is left.
constexpr size_t kMaxRepeatsListed = 20'000;

// Whether a hex escape has gone where the character also has a shorter spelling.
bool is_needless_escape(const Lexer& before, int byte, const Quoting& quoting) {
  if (before.phase != Lexer::kInHex) return false;
  const uint32_t least = (before.unit << 4 | hex_value(byte)) << 4 * (3 - before.digits);
  return least >= 0x80 || (before.digits == 3 && !quoting.forbidden[least]);
}

bool is_in_escape(const Lexer& lexer) {
  return lexer.phase == Lexer::kInEscape || lexer.phase == Lexer::kInHex || lexer.high;
}

}  // namespace

ShortestValues::ShortestValues(ParserTables& tables, Lengths& lengths)
    : tables_(tables), lengths_(lengths), endings_(tables.arena), costs_(tables.arena) {}

// Iterative deepening. `visit(search, place, text)` says whether to stop. Control bytes come last:
// some vocabularies lack them. An escape that the output has begun is never needless.
template <class Visit>
void ShortestValues::for_each_ending(const OpenPart& part, Visit visit) {
  Parser& parser = tables_.parser;
  const Quoting& quoting = ValueSyntax::of(part.prefix->part).quoting;
  Search search(parser.distinct(), part);
  std::string text;
  Length length = std::max<Length>(lengths_.of(part.state), 1), next_length = kEndless;
  const auto descend = [&](const auto& self, const Search::Place& place,
                           bool in_begun_escape) -> bool {
    in_begun_escape = in_begun_escape && is_in_escape(place.cursor.lexer);
    tables_.work.descend(30);
    const State* too_far = parser.dead();
    for (int i = 0; i < 256; ++i) {
      const uint8_t byte = i + ' ';
      const State* state = parser.after_byte(place.state, byte);
      if (state == parser.dead() || state == too_far || search.is_idle(place, byte, state) ||
          (!in_begun_escape && is_needless_escape(place.cursor.lexer, byte, quoting)))
        continue;
      if (const Length least = text.size() + 1 + lengths_.of(state); least > length) {
        next_length = std::min(next_length, least), too_far = state;
        continue;
      }
      const Search::Place next = search.after(place, byte, state);
      text += char(byte);
      if (text.size() == length ? visit(search, next, text)
                                : search.can_go_on(next) && self(self, next, in_begun_escape))
        return true;
      if (text.size() == length && !state->edges.empty())
        next_length = std::min(next_length, length + 1);
      text.pop_back();
    }
    return false;
  };
  while (length < kEndless && !descend(descend, search.start(), true))
    length = std::exchange(next_length, kEndless);
}

std::string_view ShortestValues::ending(const OpenPart& part) {
  const Item* key = tables_.parser.distinct().item_of(part);
  return endings_.get(key, 0, [&] {
    List<char> found;
    for_each_ending(part, [&](Search& search, const Search::Place& place, const std::string& text) {
      if (search.can_end(place)) found = tables_.arena.copy<char>(text);
      return !found.empty();
    });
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
    for_each_ending(
        tables_.parser.distinct().begin({tables_.items.at(part->child(), done), done, part}), add);
    return most;
  });
}

}  // namespace gramask
