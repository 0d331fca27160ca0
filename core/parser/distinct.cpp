#include "parser/distinct.h"

#include "parser/builder.h"

namespace gramask {
namespace {

constexpr ValueSet kNoValues;

}  // namespace

std::string normal_form_of(const ValuePrefix* prefix) {
  size_t size = 0;
  for (const ValuePrefix* at = prefix; at; at = at->before) size += at->piece.size();
  std::string normal(size, 0);
  for (const ValuePrefix* at = prefix; at; at = at->before)
    at->piece.copy(&normal[size -= at->piece.size()], at->piece.size());
  return normal;
}

Groups initials_in(const Item* item) {
  Groups all = item->has_state() ? item->state()->initials : 0;
  for (; item->has_values; item = item->tail) {
    if ((item->kind != ItemKind::kDistinct && item->kind != ItemKind::kScopeEnd) || !item->detail)
      continue;
    const auto* value = static_cast<const ValuePrefix*>(item->detail);
    all |= value->earlier_initials | (value->initial ? value->initial : ~Groups{0});
  }
  return all;
}

std::string finished_value(std::string normal, const Lexer& lexer, const ValueSyntax& syntax) {
  if (lexer.has_open_word()) normal += char(mark::kEnd);
  return canonical(normal, syntax);
}

DistinctValues::DistinctValues(Arena& arena, Work& work, Items& items, Parser& parser)
    : arena_(arena),
      work_(work),
      items_(items),
      parser_(parser),
      prefixes_(arena),
      scarce_sets_(arena),
      supplies_(arena),
      finishable_(arena),
      idle_(arena),
      read_alike_(arena),
      verdicts_(arena),
      stacked_(arena) {}

const Item* DistinctValues::scope_of(const Item* item) {
  while (item && item->kind != ItemKind::kScopeEnd) item = item->tail;
  return item;
}

const ValuePrefix* DistinctValues::intern(const ValuePrefix& prefix) {
  const ValuePrefix* newest = prefix.before ? prefix.before : prefix.earlier;
  const InlineBucket& bucket = newest ? newest->pieces : InlineBucket::none();
  const uint64_t hash = mix(mix(mix(hash_values(std::span(prefix.piece)), newest), prefix.part),
                            hash_bytes(&prefix.cursor.lexer, sizeof(Lexer)));
  const auto equal = [&](const ValuePrefix& other) {
    return other.before == prefix.before && other.earlier == prefix.earlier &&
           other.part == prefix.part && other.set == prefix.set && other.piece == prefix.piece &&
           other.cursor.lexer == prefix.cursor.lexer;
  };
  return prefixes_.intern(bucket, hash, equal, [&] {
    ValuePrefix stored = prefix;
    stored.piece = {arena_.copy<char>(prefix.piece).data(), prefix.piece.size()};
    stored.initial = prefix.before ? prefix.before->initial : 0;
    if (!stored.initial) stored.initial = initial_of(normal_form_of(&stored));
    if (const ValuePrefix* last = prefix.earlier)
      stored.earlier_initials =
          last->earlier_initials | (last->initial ? last->initial : ~Groups{0});
    return stored;
  });
}

// A number could end at each of its digits, so a value joins the set only once that is read.
const ValueSet* DistinctValues::values_in(const Item* scope, const ValueSyntax& syntax) {
  if (const ValuePrefix* last = last_value_in(scope)) {
    if (last->set_after) return last->set_after;
    const std::string value =
        finished_value(normal_form_of(last), last->cursor.lexer, ValueSyntax::of(last->part));
    work_.spend(40 + value.size());
    return last->set_after.set_once(arena_.make(last->set->with(value, true, arena_)));
  }
  if (!has_scarce_values(scope)) return &kNoValues;
  return &scarce_sets_.get(scope->node(), &syntax, [&] {
    ValueSet set;
    for (size_t i = 0; i < scope->node()->word_count(); ++i) {
      std::string normal;
      Lexer lexer = Lexer::start(syntax, normal);
      for (const uint8_t byte : scope->node()->word(i)) lexer.read(byte, syntax, normal);
      work_.spend(40 + normal.size());
      set = set.with(finished_value(normal, lexer, syntax), false, arena_);
    }
    return set;
  });
}

OpenPart DistinctValues::begin(const Call& call) {
  const ValueSyntax& syntax = ValueSyntax::of(call.distinct);
  const Item* scope = scope_of(call.then);
  const ValueSet* set = values_in(scope, syntax);
  piece_.clear();
  const Cursor cursor = Cursor::start(*set, syntax, piece_);
  return {parser_.start(call.start),
          intern({nullptr, last_value_in(scope), call.distinct, set, piece_, cursor}), call.then};
}

const ValuePrefix* DistinctValues::extended(const ValuePrefix* prefix, std::string_view bytes) {
  Cursor cursor = prefix->cursor;
  piece_.clear();
  for (const uint8_t byte : bytes)
    cursor.read(byte, *prefix->set, ValueSyntax::of(prefix->part), piece_);
  if (piece_.empty() && cursor == prefix->cursor) return prefix;
  return intern({prefix, prefix->earlier, prefix->part, prefix->set, piece_, cursor});
}

const Item* DistinctValues::with_value(const Item* tail, const ValuePrefix* value) {
  if (tail->is_done()) return tail;
  work_.descend(4);
  ItemKey key = *tail;
  if (key.kind == ItemKind::kScopeEnd) {
    key.detail = value;
  } else {
    key.tail = with_value(key.tail, value);
  }
  return items_.intern(key);
}

DistinctValues::Outcome DistinctValues::read(const OpenPart& part, std::string_view bytes,
                                             const State* state) {
  if (state == parser_.dead()) return {};
  bool goes_on = !state->edges.empty(), ends = state->nullable;
  if (!part.prefix->cursor.is_new() || has_scarce_values(scope_of(part.tail))) {
    // An enclosing scope's search may be reading these bytes. The parser keeps the outcome, so that
    // search's places must not count here.
    const ReachedPlaces none(reached_, nullptr);
    Search search(*this, part);
    Search::Place place = search.start();
    for (const uint8_t byte : bytes) place = search.after(place, byte, state);
    ends = ends && search.can_end(place);
    goes_on = goes_on && search.can_go_on(place);
    if (!goes_on && !ends) return {};  // a mask may try thousands of repeats, so they store nothing
  }
  const OpenPart next{state, extended(part.prefix, bytes), part.tail};
  return {goes_on ? item_of(next) : nullptr, ends ? with_value(part.tail, next.prefix) : nullptr};
}

const Item* DistinctValues::forget(const Item* item) {
  if (!item->has_values) return item;
  work_.descend(4);
  ItemKey key = *item;
  if (key.kind == ItemKind::kScopeEnd) key.detail = nullptr;
  key.tail = forget(key.tail);
  return items_.intern(key);
}

const State* DistinctValues::on_top_of(const State* state, const State* below) {
  if (state->edges.empty()) return state->has_empty_stack ? below : state;
  const InlineBucket& bucket = (state->serial > below->serial ? state : below)->stacked;
  return stacked_.get(bucket, state, below, [&] {
    work_.descend(8);
    Parser::Builder stacked(parser_);
    for (const auto [item, parent] : state->edges) stacked.add(item, on_top_of(parent, below));
    if (state->has_empty_stack) stacked.add(below);
    return stacked.finish();
  });
}

const State* DistinctValues::forget(const State* state) {
  if (state->relaxed) return state->relaxed;
  work_.descend(8);
  Parser::Builder forgotten(parser_);
  for (const auto [item, parent] : state->edges) {
    if (!item->has_state()) {
      forgotten.add(forget(item), relaxed(parent));
      continue;
    }
    const State* below = parser_.push(forget(item->tail), relaxed(parent));
    for (const Edge& edge : relaxed(item->state())->edges)
      forgotten.add(edge.item, on_top_of(edge.parent, below));
  }
  if (state->has_empty_stack) forgotten.add(parser_.start(items_.done()));
  return state->relaxed = forgotten.finish();
}

}  // namespace gramask
