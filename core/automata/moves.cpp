// Derivatives by all characters at once.
#include <array>

#include <ranges>

#include "automata/terms.h"
#include "base/unicode.h"
#include "nodes/automaton.h"

namespace gramask {
namespace {

using enum TermKind;

// Appends a move, joining it to the last one where it continues that.
void add_move(Scratch<Move>& moves, uint32_t first, uint32_t last, const Term* target) {
  if (target->kind == kNothing) return;
  if (!moves.empty()) {
    Move& previous = moves[moves.size() - 1];
    if (previous.target == target && previous.last + 1 == first) {
      previous.last = last;
      return;
    }
  }
  moves.push({first, last, target});
}

}  // namespace

Move Terms::move_on(const Term* term, uint32_t code) {
  if (is_lazy(term)) return single_moves_.get(term, code, [&] { return derive(term, code); });
  const auto move = move_from(term, code);
  const bool is_last = move == term->moves.end();
  if (!is_last && move->first <= code) return *move;
  return {move == term->moves.begin() ? 0 : move[-1].last + 1,
          is_last ? kLastChar : move->first - 1, nothing_};
}

// One move of what `expand` gives, maybe on a narrower range. The term has no pending lookahead.
Move Terms::derive(const Term* term, uint32_t code) {
  work_.descend(10);
  Move result{0, kLastChar, nullptr};
  const auto next = [&](const Term* part) {
    const Move move = move_on(part, code);
    result.first = std::max(result.first, move.first);
    result.last = std::min(result.last, move.last);
    return move.target;
  };
  const uint32_t low = decremented(term->low), high = decremented(term->high);
  if (term->kind == kSequence) {
    const Term* within = then(next(term->head), term->tail);
    result.target = term->head->nullable ? either(std::array{within, next(term->tail)}) : within;
  } else if (term->kind == kRepeat) {
    result.target = then(next(term->head), repeat(term->head, low, high));
  } else if (term->kind == kLength) {
    result.target = both(std::array{next(term->head), repeat(any_char_, low, high)});
  } else if (term->kind == kNot) {
    result.target = negate(next(term->head));
  } else {
    std::vector<const Term*> targets(term->parts.size());
    std::ranges::transform(term->parts, targets.begin(), next);
    result.target = term->kind == kUnion ? either(targets) : both(targets);
  }
  return result;
}

const Term* Terms::after(const Term* term, uint32_t code) {
  const bool is_surrogate = code >= kHighSurrogate && code <= kLastSurrogate;
  const Term* target = is_surrogate || code > kLastChar ? nothing_ : move_on(term, code).target;
  return is_live(target) ? target : nothing_;
}

// Of a literal or words.
const Term* Terms::words_after(const Term* term, std::string_view text) {
  const Node* node = term->node;
  if (term->kind == kLiteral) {
    const bool matches = std::string_view(node->text).substr(term->depth).starts_with(text);
    return matches ? literal(node, term->depth + text.size()) : nothing_;
  }
  const auto next_bytes = [&](uint32_t i) {
    return node->word(i).substr(term->depth, text.size());
  };
  const auto all = std::views::iota(term->low, term->high);
  const auto found = std::ranges::equal_range(all, text, {}, next_bytes);
  if (found.empty()) return nothing_;
  return words(node, found.front(), found.back() + 1, term->depth + text.size());
}

const Term* Terms::after(const Term* term, std::string_view ascii) {
  if (const Term* excluded = term->excluded_words()) return negate(words_after(excluded, ascii));
  if (term->kind == kRepeat && term->head == any_char_ && ascii.size() <= term->high) {
    const auto count = uint32_t(ascii.size());
    if (term->low == 0 && term->high == kUnbounded) return term;
    return repeat(any_char_, term->low - std::min(term->low, count),
                  term->high - (term->high == kUnbounded ? 0 : count));
  }
  for (size_t i = 0; i < ascii.size() && term != nothing_; ++i)
    term = after(term, uint32_t(ascii[i]));
  return term;
}

// The moves of `term`, each led to `target(its own target)`.
template <class Target>
List<Move> Terms::mapped(const Term* term, Target target) {
  const List<Move> source = moves(term);
  work_.spend(source.size());
  Scratch result(move_stack_);
  const Term *from = nullptr, *to = nullptr;
  for (const Move& move : source) {
    if (move.target != from) to = target(from = move.target);
    add_move(result, move.first, move.last, to);
  }
  return arena_.copy<Move>(result.values());
}

// Cuts the alphabet into ranges on which no term's move changes. For each range, `target` gets the
// derivative of every term.
template <class Target>
List<Move> Terms::combined(Parts terms, Target target) {
  std::vector<List<Move>> pending;
  for (const Term* term : terms) pending.push_back(moves(term));
  std::vector<const Term*> targets(terms.size());
  // A class such as \p{L} has hundreds of ranges, on which the derivatives alternate.
  const bool remembers = std::ranges::any_of(terms, [](const Term* term) { return term->nested; });
  std::array<std::pair<std::vector<const Term*>, const Term*>, 2> recent;
  const auto remembered = [&] {
    std::swap(recent[0], recent[1]);
    if (recent[0].first != targets)
      recent[0].first = targets, recent[0].second = target(Parts(targets));
    return recent[0].second;
  };
  Scratch result(move_stack_);
  for (uint32_t first = 0; first <= kLastChar;) {
    work_.spend(terms.size());
    uint32_t last = first < kHighSurrogate ? kHighSurrogate - 1 : kLastChar;
    for (size_t i = 0; i < terms.size(); ++i) {
      List<Move>& remaining = pending[i];
      if (!remaining.empty() && remaining[0].last < first) remaining = remaining.subspan(1);
      const bool inside = !remaining.empty() && remaining[0].first <= first;
      targets[i] = inside ? remaining[0].target : nothing_;
      if (!remaining.empty())
        last = std::min(last, inside ? remaining[0].last : remaining[0].first - 1);
    }
    add_move(result, first, last, remembers ? remembered() : target(Parts(targets)));
    first = last + 1 == kHighSurrogate ? kLastSurrogate + 1 : last + 1;
  }
  return arena_.copy<Move>(result.values());
}

// What the rest of the text must match for `term` to match the empty text here.
const Term* Terms::condition(const Term* term) {
  if (!term->looks) return term->nullable ? any_text_ : nothing_;
  if (term->kind == kLook) return term->head;
  return conditions_.get(term, 0, [&] {
    work_.descend(4);
    if (term->kind == kRepeat) return term->low ? condition(term->head) : any_text_;
    if (term->kind == kSequence)
      return both(std::array{condition(term->head), condition(term->tail)});
    std::vector<const Term*> parts;
    for (const Term* part : term->parts) parts.push_back(condition(part));
    return either(parts);
  });
}

List<Move> Terms::leaf_moves(const Term* term) {
  const Node* node = term->node;
  Scratch result(move_stack_);
  if (term->kind == kChars) {
    for (size_t i = 0; i < node->data.size(); i += 2)
      result.push({node->data[i], node->data[i + 1], empty_});
  } else if (term->kind == kLiteral) {
    const char* text = node->text.data() + term->depth;
    const uint32_t code = decode_char(text);
    result.push({code, code, literal(node, term->depth + sequence_length(uint8_t(*text)))});
  } else if (term->kind == kWords) {
    for (uint32_t low = term->low + term->nullable, high; low < term->high; low = high) {
      const char* text = node->word(low).data() + term->depth;
      const uint32_t code = decode_char(text), length = sequence_length(uint8_t(*text));
      for (high = low + 1; high < term->high; ++high)
        if (decode_char(node->word(high).data() + term->depth) != code) break;
      result.push({code, code, words(node, low, high, term->depth + length)});
    }
    work_.spend(term->high - term->low);
  } else {
    const auto edges = AutomatonView(node).edges(term->low);
    for (size_t i = 0; i < edges.size(); i += 3) {
      const Term* target = intern({.kind = kAutomaton, .low = edges[i + 2], .node = node});
      add_move(result, edges[i], edges[i + 1], target);
    }
  }
  work_.spend(result.size());
  return arena_.copy<Move>(result.values());
}

List<Move> Terms::sequence_moves(const Term* term) {
  const Term *tail = term->tail, *passed = condition(term->head);
  if (passed == nothing_) return mapped(term->head, [&](const Term* t) { return then(t, tail); });
  return combined(std::array{term->head, passed, tail}, [&](Parts t) {
    return either(std::array{then(t[0], tail), then(look(t[1]), t[2])});
  });
}

List<Move> Terms::repeat_moves(const Term* term) {
  const Term* body = term->head;
  const Term* others = repeat(body, decremented(term->low), decremented(term->high));
  if (!body->looks || term->low < 2)
    return mapped(body, [&](const Term* t) { return then(t, others); });
  // Where the body's condition holds, empty rounds make up the minimum count.
  const Term* optional = repeat(body, 0, decremented(term->high));
  return combined(std::array{body, condition(body)}, [&](Parts t) {
    return either(std::array{then(t[0], others), then(look(t[1]), then(t[0], optional))});
  });
}

List<Move> Terms::expand(const Term* term) {
  work_.descend(10);
  List<Move> result;
  switch (term->kind) {
    case kNothing:
    case kEmpty:
    case kLook:
    case kCut:
      break;
    case kChars:
    case kLiteral:
    case kWords:
    case kAutomaton:
      result = leaf_moves(term);
      break;
    case kSequence:
      result = sequence_moves(term);
      break;
    case kRepeat:
      result = repeat_moves(term);
      break;
    case kUnion:
      result = combined(term->parts, [&](Parts t) { return either(t); });
      break;
    case kBoth:
      result = combined(term->parts, [&](Parts t) { return both(t); });
      break;
    case kNot:
      result = combined({&term->head, 1}, [&](Parts t) { return negate(t[0]); });
      break;
    case kLength: {
      const Term* length = repeat(any_char_, decremented(term->low), decremented(term->high));
      result = mapped(term->head, [&](const Term* t) { return both(std::array{t, length}); });
      break;
    }
  }
  return term->moves.set_once(result);
}

}  // namespace gramask
