// What a term's structure alone tells about its texts. Every bound errs on the safe side.
#include "automata/terms.h"
#include "base/unicode.h"
#include "nodes/automaton.h"

namespace gramask {
namespace {

using enum TermKind;

uint32_t saturated(uint64_t value) { return std::min<uint64_t>(value, kUnbounded); }
uint32_t sum(uint32_t a, uint32_t b) { return saturated(uint64_t{a} + b); }
uint32_t product(uint32_t a, uint32_t b) { return saturated(uint64_t{a} * b); }

uint32_t char_count(std::string_view text) {
  return std::ranges::count_if(text, [](uint8_t byte) { return !is_continuation(byte); });
}

void measure_sequence(Term& term) {
  const Term &head = *term.head, &tail = *term.tail;
  term.nullable = head.nullable && tail.nullable;
  term.looks = head.looks || tail.looks;
  term.exact = head.exact && tail.exact;
  term.open = head.open && tail.exact;
  term.shortest = sum(head.shortest, tail.shortest);
  term.longest = sum(head.longest, tail.longest);
  term.worst = std::max(sum(head.worst, tail.shortest), tail.worst);
  if (!term.exact) term.worst = kUnbounded;
  term.counted = head.counted || tail.counted;
}

void measure_union(Term& term) {
  term.exact = true;
  term.shortest = kUnbounded;
  for (const Term* part : term.parts) {
    term.nullable |= part->nullable;
    term.looks |= part->looks;
    term.exact &= part->exact;
    term.open |= part->open;
    term.cofinite |= part->cofinite;
    term.shortest = std::min(term.shortest, part->shortest);
    term.longest = std::max(term.longest, part->longest);
    term.worst = std::max(term.worst, part->worst);
    term.counted |= part->counted;
  }
}

void measure_repeat(Term& term, bool of_any_char, uint32_t max_rounds) {
  const Term& body = *term.head;
  term.nullable = term.low == 0 || body.nullable;
  term.looks = body.looks;
  term.exact = body.exact;
  term.open = term.cofinite = of_any_char && term.high == kUnbounded;
  term.shortest = product(body.shortest, term.low);
  term.longest = product(body.longest, term.high);
  term.worst =
      std::max(term.shortest, sum(body.worst, product(body.shortest, decremented(term.low))));
  if (body.kind == kChars) term.worst = term.low;
  if (!term.exact) term.worst = kUnbounded;
  term.counted = body.counted || (term.high == kUnbounded ? term.low : term.high) > max_rounds;
}

void measure_intersection(Term& term) {
  size_t open = 0, cofinite = 0;
  term.nullable = true;
  term.longest = term.worst = kUnbounded;
  for (const Term* part : term.parts) {
    term.nullable &= part->nullable;
    term.shortest = std::max(term.shortest, part->shortest);
    term.longest = std::min(term.longest, part->longest);
    open += part->open;
    cofinite += part->cofinite;
  }
  term.cofinite = cofinite == term.parts.size();
  term.open = open == term.parts.size() && cofinite + 1 >= open;
}

void measure_length(Term& term) {
  const Term& body = *term.head;
  term.nullable = term.low == 0 && body.nullable;
  term.exact = term.low == 0 && body.exact;  // `bounded` has checked that the shortest match fits
  term.open = body.open && term.high == kUnbounded;
  term.cofinite = body.cofinite && term.high == kUnbounded;
  term.shortest = std::max(term.low, body.shortest);
  term.longest = std::min(term.high, body.longest);
  term.worst = term.low == 0 ? body.worst : kUnbounded;
  term.counted = true;
}

void measure_counts(Term& term) {
  const auto inherit = [&](const Term* part) {
    term.has_count |= part->has_count;
    term.nested |= part->nested;
    term.ranged |= part->ranged;
  };
  for (const Term* part : term.parts) inherit(part);
  if (term.head) inherit(term.head);
  if (term.tail) inherit(term.tail);
  if (term.kind == kRepeat) {
    const Term& body = *term.head;
    const bool is_counted = (term.high == kUnbounded ? term.low : term.high) > kFewRounds;
    term.has_count |= is_counted;
    term.nested |=
        (term.high > 1 && body.has_count) || (is_counted && body.shortest < body.longest);
    term.ranged |=
        term.nested || (term.low < term.high && term.high > 1 && term.high != kUnbounded);
  }
  term.has_count |= term.kind == kLength;
  term.shape = term.kind == kSequence                  ? term.head->shape + term.tail->shape
               : term.kind == kRepeat || term.nullable ? 0
                                                       : mix(0, uint64_t{term.serial});
}

}  // namespace

// How many rounds of a repeat one token can begin.
uint32_t Terms::max_rounds(const Term* body) const {
  const bool is_digit =
      body->kind == kChars && body->node->data.front() >= '0' && body->node->data.back() <= '9';
  return is_digit ? max_token_length_.digits : max_token_length_.chars;
}

void Terms::measure(Term& term) const {
  switch (term.kind) {
    case kNothing:
      term.shortest = kUnbounded;
      term.liveness = Liveness::kDead;
      return;
    case kEmpty:
      term.nullable = term.exact = true;
      break;
    case kChars:
    case kCut:
      term.exact = true;
      term.shortest = term.longest = term.worst = 1;
      break;
    case kLiteral:
      term.exact = true;
      term.shortest = char_count(std::string_view(term.node->text).substr(term.depth));
      term.longest = term.worst = term.shortest;
      break;
    case kWords:
      term.exact = true;
      term.shortest = kUnbounded;
      for (uint32_t i = term.low; i < term.high; ++i) {
        const uint32_t length = char_count(term.node->word(i).substr(term.depth));
        term.shortest = std::min(term.shortest, length);
        term.worst = term.longest = std::max(term.longest, length);
      }
      term.nullable = term.shortest == 0;
      break;
    case kAutomaton:
      term.exact = true;
      term.shortest = AutomatonView(term.node).distance(term.low);
      term.nullable = term.shortest == 0;
      term.longest = kUnbounded;
      term.worst = term.node->at_most;
      break;
    case kSequence:
      measure_sequence(term);
      break;
    case kUnion:
      measure_union(term);
      break;
    case kRepeat:
      measure_repeat(term, term.head == any_char_, max_rounds(term.head));
      break;
    case kBoth:
      measure_intersection(term);
      break;
    case kNot:
      term.nullable = !term.head->nullable;
      term.open = term.cofinite = term.head->longest != kUnbounded;
      term.shortest = !term.nullable;
      term.longest = kUnbounded;
      term.worst = sum(term.head->longest, 1);
      break;
    case kLength:
      measure_length(term);
      break;
    case kLook:
      term.nullable = term.head->nullable;
      term.looks = true;
      break;
  }
  measure_counts(term);
  term.worst = std::min(term.worst, term.longest);
  if (term.exact || term.open || term.nullable) term.liveness = Liveness::kLive;
}

}  // namespace gramask
