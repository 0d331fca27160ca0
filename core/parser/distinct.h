// Distinct values: within one scope, no two parts may denote the same value.
//
// A scope ends in an item that holds the values so far, so those belong to one parse and are shared
// by forks like the rest of a state. A part that is being read is one item. It holds a parser state
// of its own and the part's text, and exists only while the part can still end as a new value.
//
// Such states seldom recur. Masks are therefore made for the relaxed state, which has forgotten all
// values, and masks/repeats.h finds the few tokens to take out.
#pragma once

#include <optional>
#include <set>

#include "parser/state.h"
#include "values/value_set.h"
#include "vocabulary/byte_groups.h"

namespace gramask {

class Parser;

// The normal form of a part's text so far, as a list of pieces. Once the part has ended, its prefix
// also stands for the scope's values: its own and the earlier ones.
struct ValuePrefix {
  const ValuePrefix* before;   // the previous piece
  const ValuePrefix* earlier;  // the scope's previous value
  const Node* part;
  const ValueSet* set;  // what this value must differ from
  std::string_view piece;
  Cursor cursor;
  Groups initial;  // of this value; none while that is not known
  Groups earlier_initials;
  Published<const ValueSet*> set_after;
  InlineBucket pieces;
};

// Sorts values coarsely: a string by its first byte, and all others together. None for a normal
// form that does not tell yet.
inline Groups initial_of(std::string_view normal) {
  if (normal.empty() || uint8_t(normal[0]) != mark::kString)
    return normal.empty() ? 0 : kContinuationBytes;
  return normal.size() > 1 ? group_of(normal[1]) : 0;
}
// Those of the values that an item holds, the one in progress among them.
Groups initials_in(const Item* item);

std::string normal_form_of(const ValuePrefix* prefix);
// The canonical text of a value that ends here.
std::string finished_value(std::string normal, const Lexer& lexer, const ValueSyntax& syntax);

// A part in progress, and what follows it in its rule.
struct OpenPart {
  const State* state;
  const ValuePrefix* prefix;
  const Item* tail;

  static OpenPart of(const Item* item) {
    return {static_cast<const State*>(item->subject), static_cast<const ValuePrefix*>(item->detail),
            item->tail};
  }
};

// One for each thread.
class DistinctValues {
 public:
  // Looks ahead from an open part, without making parser states for the text that it tries.
  class Search;

  // After some bytes: the part if it can go on, and the rest of its rule if it can end.
  struct Outcome {
    const Item *goes_on = nullptr, *ends = nullptr;
  };

  // No output holds this many values.
  static constexpr uint32_t kPlenty = 1 << 24;

  DistinctValues(Arena& arena, Work& work, Items& items, Parser& parser);

  OpenPart begin(const Call& call);
  // `state` is the part's own after these bytes. It could not end before the last of them.
  Outcome read(const OpenPart& part, std::string_view bytes, const State* state);
  // A lower bound on the values that a part can still become, up to `kPlenty`.
  uint32_t supply(const State* state, Lexer lexer, const ValueSyntax& syntax);
  // The state in which no value has been written, and an open part, distinct or token-limited,
  // is an ordinary call.
  const State* relaxed(const State* state) { return state->has_values ? forget(state) : state; }

  // The stacks of `state`, each continued by those of `below`.
  const State* on_top_of(const State* state, const State* below);
  const Item* item_of(const OpenPart& part) {
    return items_.intern({.kind = ItemKind::kDistinct,
                          .subject = part.state,
                          .detail = part.prefix,
                          .tail = part.tail});
  }
  const ValueSet* values_in(const Item* scope, const ValueSyntax& syntax);

  // The end of the scope that an item lies in; null if its rule has none.
  static const Item* scope_of(const Item* item);
  static const ValuePrefix* last_value_in(const Item* scope) {
    return scope ? static_cast<const ValuePrefix*>(scope->detail) : nullptr;
  }
  // Whether a value that is new may yet be barred, since a later part needs it.
  static bool has_scarce_values(const Item* scope) { return scope && scope->node()->word_count(); }

 private:
  struct Verdict {
    const State* state;
    Cursor cursor;
    const ValueSyntax* syntax;
    bool can_go_on;
  };

  // Items of a scope, each with the values before it.
  using Places = std::set<std::pair<const Item*, std::set<std::string>>>;

  // Replaces `reached_` for as long as it lives.
  struct ReachedPlaces {
    ReachedPlaces(Places*& field, Places* now) : field(field), before(std::exchange(field, now)) {}
    ~ReachedPlaces() { field = before; }
    Places *&field, *before;
  };

  const ValuePrefix* intern(const ValuePrefix& prefix);
  const ValuePrefix* extended(const ValuePrefix* prefix, std::string_view bytes);
  const Item* with_value(const Item* tail, const ValuePrefix* value);
  bool can_finish_scope(const Item* item);
  bool search_scope(const Item* item);
  bool adds_nothing(const State* from, const State* state, const ValueSyntax& syntax, bool is_zero);
  const Item* forget(const Item* item);
  const State* forget(const State* state);

  Arena& arena_;
  Work& work_;
  Items& items_;
  Parser& parser_;
  InlineTable<ValuePrefix> prefixes_;
  Memo<ValueSet> scarce_sets_;
  Memo<uint32_t> supplies_;
  Memo<bool> finishable_, idle_, read_alike_;
  Table<Verdict> verdicts_;
  InlineMemo<const State*> stacked_;
  std::string piece_;
  Places* reached_ = nullptr;  // while a scope is searched
};

class DistinctValues::Search {
 public:
  Search(DistinctValues& owner, const OpenPart& part);

  // Where the part stands after the text that is being tried.
  struct Place {
    const State* state;
    Cursor cursor;
    size_t length;  // of the normal form
    // Once more digits hardly change a number, only the least and the greatest are tried.
    enum Digits : uint8_t { kAll, kLeast, kGreatest } digits = kAll;
  };

  const Place& start() const { return start_; }
  // Tries one more byte. Places further on than `from` become invalid.
  Place after(const Place& from, uint8_t byte, const State* state);
  // Whether the byte is a blank or a final zero that gives the part no value that it lacked before.
  bool is_idle(const Place& from, uint8_t byte, const State* state) const;

  // The canonical text of the part, if it ends here.
  std::string value(const Place& place) {
    return finished_value(normal_form(place), place.cursor.lexer, syntax_);
  }
  const ValueSyntax& syntax() const { return syntax_; }
  // Whether so many values are more than are taken or scarce.
  bool is_plenty(uint32_t supply) const { return supply > ruled_out_; }
  bool has_spare_value(const Place& place) {
    return is_plenty(owner_.supply(place.state, place.cursor.lexer, syntax_));
  }
  // Each asks for a new value, after which the scope can still be finished.
  bool can_end(const Place& place);
  bool can_go_on(const Place& place);

 private:
  const State* unspelled(const State* state) const;
  bool has_settled_number(const Place& place);
  bool try_bytes(const Place& place);
  std::string normal_form(const Place& place);

  DistinctValues& owner_;
  const OpenPart part_;
  const ValueSyntax& syntax_;
  const ValueSet& set_;
  const bool is_scarce_;
  const size_t ruled_out_;
  std::optional<std::string> written_;
  std::string normal_;
  const Place start_;
  std::set<std::pair<const State*, std::string>> failed_;
};

}  // namespace gramask
