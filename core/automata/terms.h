// Lazy DFAs over code points, by Brzozowski derivatives.
//
// A term is a regular expression. Reading a character replaces it with its derivative: the
// expression for what may follow. Terms are interned and normalised (unions and intersections are
// sorted sets, sequences nest to the right), so finitely many arise, and they are the DFA's states.
// A move is a transition on a range of characters; `moves` finds all of a term's at once. Counts
// are decremented, never unrolled. A term is live if it matches some text. Under intersection,
// complement and lookahead its structure may not show that, so `is_live` searches.
#pragma once

#include <vector>

#include "base/inline_bucket.h"
#include "base/max_token_length.h"
#include "base/scratch.h"
#include "base/work.h"
#include "nodes/node.h"

namespace gramask {

struct Term;

struct Move {
  uint32_t first, last;
  const Term* target;
};

enum class TermKind : uint8_t {
  kNothing,
  kEmpty,
  kChars,      // node
  kLiteral,    // node, from byte `depth` on
  kWords,      // node's words [low, high), which agree on their first `depth` bytes
  kAutomaton,  // node, in state `low`
  kSequence,   // head, tail; the head is no sequence
  kUnion,      // parts
  kRepeat,     // head, low to high times
  kBoth,       // parts; also a single part, to end what its lookaheads see
  kNot,        // head
  kLength,     // head, in low to high characters
  kLook,       // head
  kCut,        // live, but reads nothing; ends a lower bound
};

// Counts up to this make too few terms to be worth bounding.
inline constexpr uint32_t kFewRounds = 2;

enum class Liveness : uint8_t { kUnknown, kLive, kDead };

struct TermKey {
  TermKind kind;
  uint32_t low = 0, high = 0, depth = 0;
  const Node* node = nullptr;
  const Term *head = nullptr, *tail = nullptr;
  List<const Term*> parts;
};

struct Term : TermKey {
  uint32_t serial;
  bool nullable;
  bool looks;     // has a lookahead that sees past its end
  bool exact;     // is known to match a text of length `shortest`
  bool open;      // every text is the prefix of a match
  bool counted;   // `clamp` may change it
  bool cofinite;  // all but finitely many texts match

  bool has_count : 1;  // a count above kFewRounds, however deep
  bool nested : 1;     // repeats a count, or counts a body of varying length
  bool ranged : 1;     // is nested, or has a finite range of counts: it may cover a similar term
  uint32_t shape;      // a hash of what is left without repeats and optional parts

  uint32_t shortest, longest;  // bounds on the length of a match
  uint32_t worst;              // no live derivative has a longer shortest match

  Published<Liveness> liveness;
  PublishedList<Move> moves;
  Published<const Term*> clamped;
  InlineBucket terms, items;

  // The literal or the words, if this is any text but those.
  const Term* excluded_words() const {
    const bool is_finite = kind == TermKind::kNot &&
                           (head->kind == TermKind::kWords || head->kind == TermKind::kLiteral);
    return is_finite ? head : nullptr;
  }
};

// `lower` reads no text that `upper` does not, and can end only where that can.
template <class T>
struct Bounds {
  const T *lower, *upper;
};

// One for each thread. The nodes that it imports must outlive it.
class Terms {
 public:
  Terms(Arena& arena, Work& work, MaxTokenLength max_token_length = {}, bool prunes = true);

  const MaxTokenLength& max_token_length() const { return max_token_length_; }

  const Term* nothing() const { return nothing_; }
  const Term* empty() const { return empty_; }
  const Term* any_text() const { return any_text_; }
  const Term* cut() const { return cut_; }

  const Term* some_text() { return negate(empty_); }
  const Term* of(const Node* regular);
  const Term* both(const Term* a, const Term* b) { return both(std::array{a, b}); }

  // Sorted, disjoint, and none to `nothing()`; a target may still be dead.
  List<Move> moves(const Term* term) { return term->moves.is_set() ? term->moves : expand(term); }

  // The first move that ends at or after `code`, or the end of the moves.
  const Move* move_from(const Term* term, uint32_t code) {
    const List<Move> all = moves(term);
    return std::to_address(std::ranges::lower_bound(all, code, {}, &Move::last));
  }

  // A move on this character, or one to `nothing()` on a range around it.
  Move move_on(const Term* term, uint32_t code);

  // Moves on every character that the term can read, and maybe more.
  List<Move> first_moves(const Term* term) {
    return moves(is_lazy(term) ? bounds(term, kFewRounds).upper : term);
  }

  // The derivative by one character, or `nothing()` if that is dead.
  const Term* after(const Term* term, uint32_t code);

  // The derivative by ASCII text.
  const Term* after(const Term* term, std::string_view ascii);

  bool is_live(const Term* term) {
    if (term->liveness == Liveness::kUnknown) decide_liveness(term);
    return term->liveness == Liveness::kLive;
  }

  // Drops the counts that are too large for one token to reach, so that more terms share a cached
  // mask. Within one token, the result is live and nullable exactly when this term is.
  const Term* clamp(const Term* term);

  // Whether the structure shows that `a` matches all that `b` does.
  bool covers(const Term* a, const Term* b);

  // The union of two terms that differ in one range of counts, with no gap between. Otherwise null.
  const Term* joined(const Term* a, const Term* b);

  // Terms on either side of this one, whose remaining counts are at most `rounds` or unbounded.
  Bounds<Term> bounds(const Term* term, uint32_t rounds);

 private:
  using Parts = List<const Term*>;

  // terms.cpp
  const Term* intern(const TermKey& key);
  const Term* import(const Node* regular);
  const Term* literal(const Node* node, uint32_t depth);
  const Term* words(const Node* node, uint32_t low, uint32_t high, uint32_t depth);
  const Term* sequence(const Term* head, const Term* tail);
  const Term* then(const Term* head, const Term* tail);
  const Term* either(Parts parts);
  const Term* both(Parts parts);
  const Term* repeat(const Term* body, uint32_t at_least, uint32_t at_most);
  const Term* negate(const Term* term);
  const Term* bounded(const Term* term, uint32_t at_least, uint32_t at_most);
  const Term* look(const Term* term);
  const Term* closed(const Term* term);

  // counts.cpp
  const Term* rest_of(const Term* term) const;
  void prune(Scratch<const Term*>& parts);
  Bounds<Term> bounds(const Term* term, uint32_t rounds, bool may_cut);
  Bounds<Term> length_bounds(const Term* term, uint32_t rounds, bool may_cut);

  // measures.cpp
  void measure(Term& term) const;
  uint32_t max_rounds(const Term* body) const;

  // moves.cpp
  List<Move> expand(const Term* term);
  const Term* condition(const Term* term);
  template <class Target>
  List<Move> mapped(const Term* term, Target target);
  template <class Target>
  List<Move> combined(Parts terms, Target target);
  // Nested counts give many terms that each read just one character, so their moves are found
  // singly.
  bool is_lazy(const Term* term) const {
    return prunes_ && !term->moves.is_set() && term->nested && !term->looks;
  }
  Move derive(const Term* term, uint32_t code);
  const Term* words_after(const Term* words, std::string_view text);
  List<Move> leaf_moves(const Term* term);
  List<Move> sequence_moves(const Term* term);
  List<Move> repeat_moves(const Term* term);

  // liveness.cpp
  void decide_liveness(const Term* term);
  void search(const Term* start);

  Arena& arena_;
  Work& work_;
  const MaxTokenLength max_token_length_;
  const bool prunes_;
  InlineTable<Term> table_;
  Memo<const Term*> imported_, conditions_;
  Memo<Bounds<Term>> bounds_;
  Memo<Move> single_moves_;
  std::vector<const Term*> term_stack_;
  std::vector<Move> move_stack_;
  const Term *nothing_ = nullptr, *empty_ = nullptr, *any_char_ = nullptr, *any_text_ = nullptr;
  const Term* cut_ = nullptr;
};

// One fewer of a count that may be unbounded or already zero.
inline uint32_t decremented(uint32_t count) {
  return count == 0 || count == kUnbounded ? count : count - 1;
}

}  // namespace gramask
