// Term constructors, which keep the normal form. No `Parts` argument may lie on `term_stack_`.
#include "automata/terms.h"

#include <array>

#include "nodes/build.h"

namespace gramask {

using enum TermKind;

Terms::Terms(Arena& arena, Work& work, MaxTokenLength max_token_length, bool prunes)
    : arena_(arena),
      work_(work),
      max_token_length_(max_token_length),
      prunes_(prunes),
      table_(arena),
      imported_(arena),
      conditions_(arena),
      bounds_(arena),
      single_moves_(arena) {
  nothing_ = intern({.kind = kNothing});
  empty_ = intern({.kind = kEmpty});
  any_char_ = intern({.kind = kChars, .node = any_char()});
  any_text_ = intern({.kind = kRepeat, .high = kUnbounded, .head = any_char_});
  cut_ = intern({.kind = kCut});
}

const Term* Terms::intern(const TermKey& key) {
  uint64_t hash = mix(uint64_t{key.low} << 32 | key.high, key.node);
  hash = mix(mix(hash + key.depth * 16 + static_cast<int>(key.kind), key.head), key.tail);
  for (const Term* part : key.parts) hash = mix(hash, part);
  const Term* newest = key.parts.empty() ? key.head : key.parts.back();
  if (key.tail && key.tail->serial > newest->serial) newest = key.tail;
  const InlineBucket& bucket = newest ? newest->terms : InlineBucket::none();
  const auto equal = [&](const Term& term) {
    return term.kind == key.kind && term.low == key.low && term.high == key.high &&
           term.depth == key.depth && term.node == key.node && term.head == key.head &&
           term.tail == key.tail && std::ranges::equal(term.parts, key.parts);
  };
  return table_.intern(bucket, hash, equal, [&] {
    Term term{key};
    term.parts = arena_.copy(key.parts);
    term.serial = arena_.next_serial();
    measure(term);
    return term;
  });
}

const Term* Terms::of(const Node* regular) {
  return imported_.get(regular, 0, [&] { return import(regular); });
}

const Term* Terms::import(const Node* node) {
  work_.descend(10);
  std::vector<const Term*> parts;
  for (const Node* child : node->children) parts.push_back(of(child));
  switch (node->kind) {
    case NodeKind::kEmpty:
      return empty_;
    case NodeKind::kLiteral:
      return literal(node, 0);
    case NodeKind::kWords:
      return words(node, 0, node->word_count(), 0);
    case NodeKind::kChars:
      return intern({.kind = kChars, .node = node});
    case NodeKind::kAutomaton:
      return intern({.kind = kAutomaton, .node = node});
    case NodeKind::kSequence: {
      const Term* tail = empty_;
      for (size_t i = parts.size(); i--;) tail = sequence(parts[i], tail);
      return tail;
    }
    case NodeKind::kChoice:
      return either(parts);
    case NodeKind::kRepeat:
      return repeat(parts[0], node->at_least, node->at_most);
    case NodeKind::kIntersection:
      return both(parts);
    case NodeKind::kComplement:
      return negate(parts[0]);
    case NodeKind::kLookahead:
      return look(parts[0]);
    default:
      return nothing_;
  }
}

const Term* Terms::literal(const Node* node, uint32_t depth) {
  if (depth == node->text.size()) return empty_;
  return intern({.kind = kLiteral, .depth = depth, .node = node});
}

const Term* Terms::words(const Node* node, uint32_t low, uint32_t high, uint32_t depth) {
  if (high == low + 1 && node->word(low).size() == depth) return empty_;
  return intern({.kind = kWords, .low = low, .high = high, .depth = depth, .node = node});
}

const Term* Terms::sequence(const Term* head, const Term* tail) {
  if (head == nothing_ || tail == nothing_) return nothing_;
  if (head == empty_) return tail;
  if (tail == empty_ || head == cut_) return head;
  work_.descend(4);
  if (head->kind == kSequence) {
    Scratch firsts(term_stack_);
    for (; head->kind == kSequence; head = head->tail) firsts.push(head->head);
    tail = sequence(head, tail);
    while (!firsts.empty()) tail = sequence(firsts.pop(), tail);
    return tail;
  }
  const bool has_tail = tail->kind == kSequence;
  const Term* next = has_tail ? tail->head : tail;
  if (next == any_text_ && !head->looks) {  // any text swallows what is optional before it
    if (head->nullable) return tail;
    if (head->kind == kRepeat && head->high > head->low)
      return sequence(repeat(head->head, head->low, head->low), tail);
  }
  if (head->kind == kLook) {  // pending lookaheads are kept as one, or they would pile up
    const Term* others = has_tail ? tail->tail : empty_;
    if (next->kind == kLook)
      return sequence(look(both(std::array{head->head, next->head})), others);
  }
  return intern({.kind = kSequence, .head = head, .tail = tail});
}

// A derivative and what follows it, with a union kept outermost so that equal branches meet.
const Term* Terms::then(const Term* head, const Term* tail) {
  const bool split_tail = head->kind == kLook && tail->kind == kUnion;
  if (tail == empty_ || (head->kind != kUnion && !split_tail)) return sequence(head, tail);
  std::vector<const Term*> branches;
  for (const Term* part : (split_tail ? tail : head)->parts)
    branches.push_back(split_tail ? sequence(head, part) : sequence(part, tail));
  return either(branches);
}

const Term* Terms::either(Parts parts) {
  Scratch kept(term_stack_);
  for (const Term* part : parts) {
    if (part == any_text_) return part;
    if (part->kind == kUnion) {
      kept.append(part->parts);
    } else if (part != nothing_) {
      kept.push(part);
    }
  }
  if (kept.size() < 2) return kept.empty() ? nothing_ : kept[0];
  work_.spend(4 + kept.size());
  kept.sort_unique(by_serial);
  if (prunes_) prune(kept);
  return kept.size() == 1 ? kept[0] : intern({.kind = kUnion, .parts = kept.values()});
}

const Term* Terms::both(Parts parts) {
  uint32_t at_least = 0, at_most = kUnbounded;
  Scratch kept(term_stack_);
  for (const Term* part : parts) {
    if (part == nothing_) return part;
    const bool only_length =
        part == empty_ || part == any_char_ || (part->kind == kRepeat && part->head == any_char_);
    if (only_length || part->kind == kLength) {
      at_least = std::max(at_least, only_length ? part->shortest : part->low);
      at_most = std::min(at_most, only_length ? part->longest : part->high);
      if (only_length) continue;
      part = part->head;
    }
    if (part->kind == kBoth) {
      kept.append(part->parts);
    } else {
      kept.push(part);
    }
  }
  work_.spend(4 + kept.size());
  kept.sort_unique(by_serial);
  for (const Term* part : kept.values())
    if (part->kind == kNot && std::ranges::count(kept.values(), part->head)) return nothing_;
  const Term* all = kept.empty()      ? any_text_
                    : kept.size() > 1 ? intern({.kind = kBoth, .parts = kept.values()})
                                      : closed(kept[0]);
  return bounded(all, at_least, at_most);
}

const Term* Terms::closed(const Term* term) {
  return term->looks ? intern({.kind = kBoth, .parts = {&term, 1}}) : term;
}

const Term* Terms::repeat(const Term* body, uint32_t at_least, uint32_t at_most) {
  if (at_most == 0 || body == empty_) return empty_;
  if (body == nothing_) return at_least ? nothing_ : empty_;
  if (at_least == 1 && at_most == 1) return body;
  if (body->nullable && !body->looks) at_least = 0;
  if (body->kind == kRepeat && body->low <= 1 && body->high == kUnbounded && !body->looks)
    return repeat(body->head, body->low ? at_least : 0, kUnbounded);
  return intern({.kind = kRepeat, .low = at_least, .high = at_most, .head = body});
}

const Term* Terms::negate(const Term* term) {
  if (term == nothing_) return any_text_;
  if (term == any_text_) return nothing_;
  if (term == empty_) return repeat(any_char_, 1, kUnbounded);
  if (term->kind == kNot) return closed(term->head);
  return intern({.kind = kNot, .head = term});
}

// `term` has no pending lookahead.
const Term* Terms::bounded(const Term* term, uint32_t at_least, uint32_t at_most) {
  if (std::max(at_least, term->shortest) > std::min(at_most, term->longest)) return nothing_;
  if (at_most == 0) return term->nullable ? empty_ : nothing_;
  if (term->kind == kRepeat && term->head->kind == kChars)
    return repeat(term->head, std::max(at_least, term->low), std::min(at_most, term->high));
  if (at_least <= term->shortest) at_least = 0;
  if (at_most >= term->longest) at_most = kUnbounded;
  if (at_least == 0 && at_most == kUnbounded) return term;
  return intern({.kind = kLength, .low = at_least, .high = at_most, .head = term});
}

const Term* Terms::look(const Term* term) {
  if (term == nothing_) return term;
  return term == any_text_ ? empty_ : intern({.kind = kLook, .head = term});
}

const Term* Terms::clamp(const Term* term) {
  if (!term->counted || term->looks) return term;
  if (term->clamped) return term->clamped;
  work_.descend(4);
  const Term* result = term;
  if (term->kind == kSequence) {
    const Term* head = clamp(term->head);
    result = sequence(head, clamp(term->tail));
  } else if (term->kind == kUnion) {
    std::vector<const Term*> parts;
    for (const Term* part : term->parts) parts.push_back(clamp(part));
    result = either(parts);
  } else if (term->kind == kRepeat) {
    const uint32_t rounds = max_rounds(term->head);
    result = repeat(clamp(term->head), std::min(term->low, rounds + 1),
                    term->high > rounds ? kUnbounded : term->high);
  } else if (term->kind == kLength && term->low == 0 &&
             term->high >= uint64_t{max_token_length_.chars} + term->head->worst) {
    result = clamp(term->head);  // whatever a token leaves unfinished still fits
  }
  return term->clamped = result;
}

}  // namespace gramask
