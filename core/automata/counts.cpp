// Compares and changes the counts that remain in a term.
//
// In `(\w{1,30}\s?){1,200}` a word may end after any letter, so a derivative is a union with one
// part for each pair of counts. A part whose ranges contain those of another matches all that the
// other does, so only the antichain is kept. Where minimums stand in the way, parts that differ in
// one range are joined.
#include <functional>

#include "automata/antichain.h"
#include "automata/terms.h"

namespace gramask {
namespace {

using enum TermKind;

const Term* first_of(const Term* term) { return term->kind == kSequence ? term->head : term; }
Count count_of(const Term* term) { return {term->low, term->high}; }

bool repeat_one_body(const Term* a, const Term* b) {
  return a->kind == kRepeat && b->kind == kRepeat && a->head == b->head;
}

bool can_skip(const Term* term) { return term->nullable && !term->looks; }

}  // namespace

const Term* Terms::rest_of(const Term* term) const {
  return term->kind == kSequence ? term->tail : empty_;
}

bool Terms::covers(const Term* a, const Term* b) {
  for (work_.descend(2); a != b; a = rest_of(a)) {
    if (b == empty_) return can_skip(a);
    if (b->kind == kUnion)
      return std::ranges::all_of(b->parts, [&](const Term* part) { return covers(a, part); });
    if (a->kind == kUnion)
      return std::ranges::any_of(a->parts, [&](const Term* part) { return covers(part, b); });
    if (a->kind == kLength && b->kind == kLength)
      return count_of(a).covers(count_of(b)) && covers(a->head, b->head);
    const Term *x = first_of(a), *y = first_of(b);
    if (x == y || (repeat_one_body(x, y) && count_of(x).covers(count_of(y)))) {
      b = rest_of(b);
    } else if (x == empty_ || !can_skip(x)) {
      return false;
    }
  }
  return true;
}

const Term* Terms::joined(const Term* a, const Term* b) {
  work_.descend();
  const Term *x = first_of(a), *y = first_of(b);
  if (a == b) return a;
  if (x == y) {
    const Term* rest = joined(rest_of(a), rest_of(b));
    return rest ? sequence(x, rest) : nullptr;
  }
  if (!repeat_one_body(x, y) || rest_of(a) != rest_of(b)) return nullptr;
  const auto count = count_of(x).joined(count_of(y));
  return count ? sequence(repeat(x->head, count->low, count->high), rest_of(a)) : nullptr;
}

void Terms::prune(Scratch<const Term*>& parts) {
  const auto is_ranged = [](const Term* term) { return term->ranged; };
  if (std::ranges::count_if(parts.values(), is_ranged) < 2) return;
  const auto ranged = std::ranges::partition(parts.values(), std::not_fn(is_ranged));
  std::ranges::sort(ranged, {},
                    [](const Term* t) { return uint64_t{t->shape} << 32 | ~t->serial; });
  keep_antichain(
      parts, parts.size() - ranged.size(), [](const Term* term) { return term->shape; },
      [&](const Term* a, const Term* b) { return covers(a, b); },
      [&](const Term* a, const Term* b) {
        const Term* both = joined(a, b);
        return both && both->kind != kUnion ? std::optional(both) : std::nullopt;
      });
  parts.sort_unique(by_serial);
}

Bounds<Term> Terms::bounds(const Term* term, uint32_t rounds) {
  return bounds(term, rounds, term->exact);
}

// A text that ends in `cut_` passes for a prefix of a match. That holds only where all that follows
// is live, which the caller vouches for with `may_cut`.
Bounds<Term> Terms::bounds(const Term* term, uint32_t rounds, bool may_cut) {
  if (!term->has_count) return {term, term};
  return bounds_.get(term, uint64_t{rounds} << 1 | may_cut, [&]() -> Bounds<Term> {
    work_.descend(8);
    if (term->kind == kSequence) {
      const auto head = bounds(term->head, rounds, may_cut);
      const auto tail = bounds(term->tail, rounds, may_cut);
      return {sequence(head.lower, tail.lower), sequence(head.upper, tail.upper)};
    }
    if (term->kind == kUnion || term->kind == kBoth) {
      std::vector<const Term*> lower, upper;
      for (const Term* part : term->parts) {
        const auto own = bounds(part, rounds, may_cut && term->kind == kUnion);
        lower.push_back(own.lower);
        upper.push_back(own.upper);
      }
      if (term->kind == kBoth) return {both(lower), both(upper)};
      return {either(lower), either(upper)};
    }
    // The widest bounds forget small minimums too, or each tuple of those would cost a walk. That
    // leaves few tokens undecided if few outlast a round.
    if (term->kind == kRepeat && may_cut && rounds == kFewRounds && term->low > 0 &&
        term->high > rounds && term->head->shortest < term->head->longest)
      return {sequence(repeat(term->head, 0, rounds), cut_), repeat(term->head, 0, kUnbounded)};
    if (term->kind == kRepeat && term->low > rounds && may_cut)
      return {sequence(repeat(term->head, 0, rounds), cut_),
              repeat(term->head, rounds + 1, kUnbounded)};
    if (term->kind == kRepeat && term->low <= rounds && term->high > rounds)
      return {repeat(term->head, term->low, rounds), repeat(term->head, term->low, kUnbounded)};
    if (term->kind == kLength && term->low == 0) return length_bounds(term, rounds, may_cut);
    return {term, term};
  });
}

Bounds<Term> Terms::length_bounds(const Term* term, uint32_t rounds, bool may_cut) {
  constexpr uint32_t kFewestChars = 16;  // with fewer, most tokens would lie between the bounds
  const uint64_t chars = std::max(4 * rounds, kFewestChars), enough = chars + term->head->shortest;
  const auto head = bounds(term->head, rounds, may_cut && term->high >= enough + term->head->worst);
  if (term->high <= enough)
    return {bounded(head.lower, 0, term->high), bounded(head.upper, 0, term->high)};
  return {bounded(head.lower, 0, std::min(enough, chars + head.lower->shortest)), head.upper};
}

}  // namespace gramask
