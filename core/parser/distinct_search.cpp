// Whether an open part can still end as a new value.
//
// The naive search tries every continuation. This one stops as soon as the cursor calls the value
// new, or more values can follow than the set holds. So it goes far only where few values are left.
#include "parser/distinct.h"
#include "parser/parser.h"

namespace gramask {
namespace {

// Numbers that differ within so many digits are different doubles. Further digits seldom matter.
constexpr int kSafeDigits = 15, kTellingDigits = 17, kMaxDigitsTried = 400;
constexpr int kLongestSupplyPath = 64;

bool is_digit(int byte) { return byte >= '0' && byte <= '9'; }

// Whether this byte gives another value than any other such byte in its place.
bool tells_values_apart(const Lexer& lexer, int byte, const ValueSyntax& syntax) {
  if (lexer.phase == Lexer::kVerbatim) return true;
  if (lexer.phase == Lexer::kInString) return !syntax.quoting.forbidden[byte];
  if (!lexer.is_outside_strings() || syntax.role(byte) || byte == syntax.quoting.closer)
    return false;
  if (lexer.phase == Lexer::kInWord || !syntax.numbers) return true;
  return is_digit(byte) && lexer.digits < kSafeDigits && lexer.number_part != Lexer::kExponent;
}

int significant_digits(std::string_view text) {
  return std::ranges::count_if(text.substr(std::min(text.find_first_of("123456789"), text.size())),
                               is_digit);
}

size_t scope_depth(const Item* item) {
  size_t depth = 0;
  for (; item; item = item->tail) depth += item->kind == ItemKind::kScopeEnd;
  return depth;
}

// Whether texts that are one value to `outer` are one to `inner`, where that reads a piece of them.
bool reads_alike(const Node* outer, const Node* inner) {
  const Quoting &a = ValueSyntax::of(outer).quoting, &b = ValueSyntax::of(inner).quoting;
  return outer->text == inner->text ||
         (ValueSyntax::of(inner).starts_quoted && a.closer == b.closer && a.escape == b.escape &&
          a.hex_marker == b.hex_marker && a.unescaped == b.unescaped);
}

bool inner_parts_read_alike(const Node* part, Work& work) {
  std::set<const Node*> seen;
  for (std::vector<const Node*> pending{part}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!node->has_distinct || !seen.insert(node).second) continue;
    work.spend(10 + node->children.size());
    if (node->kind == NodeKind::kDistinct && !reads_alike(part, node)) return false;
    pending.insert(pending.end(), node->children.begin(), node->children.end());
  }
  return true;
}

}  // namespace

// Follows one path, and multiplies the numbers of bytes that lead the same way at each step.
uint32_t DistinctValues::supply(const State* start, Lexer lexer, const ValueSyntax& syntax) {
  if (start->edges.size() == 1 && start->edges[0].item->kind == ItemKind::kText &&
      start->edges[0].item->term()->cofinite && lexer.phase == Lexer::kInString)
    return kPlenty;
  const uint64_t place =
      lexer.phase | lexer.number_part << 3 | std::min<int>(lexer.digits, kSafeDigits) << 5;
  return supplies_.get(start, place << 54 ^ reinterpret_cast<uintptr_t>(&syntax), [&] {
    uint64_t product = 1, before = 1;
    std::string unused;
    const State* state = start;
    for (int steps = 0; steps < kLongestSupplyPath && product < kPlenty; ++steps) {
      if (state->expects_distinct) break;  // there each byte leads another way
      work_.spend(40);
      struct {
        const State* target = nullptr;
        int byte = 0, count = 0, rank = -1;
      } run, best;
      for (int byte = state->first.next(0); byte < 0x80; byte = state->first.next(byte + 1)) {
        const State* target = parser_.after_byte(state, byte);
        if (target == parser_.dead()) continue;
        const bool tells = tells_values_apart(lexer, byte, syntax);
        if (!tells && run.target == target) continue;
        run.count = (run.target == target ? run.count : 0) + tells;
        const ValueSyntax::Role role = syntax.role(byte);
        const int interest = role == ValueSyntax::kBlank ? 0 : role == ValueSyntax::kClose ? 1 : 2;
        run = {target, byte, run.count, interest + run.count};
        if (run.rank > best.rank) best = run;
      }
      if (!best.target) break;
      product *= std::max(best.count, 1);
      lexer.read(best.byte, syntax, unused);
      state = best.target;
      // Members may be each other in another order, and an exponent may round digits away.
      if (syntax.role(best.byte) == ValueSyntax::kSeparator)
        before = std::max(before, std::exchange(product, 1));
      if (lexer.number_part == Lexer::kExponent) product = 1;
    }
    return uint32_t(std::min<uint64_t>(std::max(product, before), kPlenty));
  });
}

bool DistinctValues::can_finish_scope(const Item* start) {
  if (reached_) return search_scope(start);
  return finishable_.get(start, 0, [&] {
    Places reached;
    const ReachedPlaces in_use(reached_, &reached);
    return search_scope(start);
  });
}

// Follows the scope's items to its end. Only a part with no value to spare can bar the way.
bool DistinctValues::search_scope(const Item* start) {
  std::set<std::string> values;
  for (const ValuePrefix* at = last_value_in(scope_of(start)); at; at = at->earlier) {
    work_.spend(20);
    values.insert(finished_value(normal_form_of(at), at->cursor.lexer, ValueSyntax::of(at->part)));
  }
  if (!reached_->emplace(forget(start), std::move(values)).second) return false;
  std::vector<OpenPart> parts;
  std::set<const Item*> seen;
  for (std::vector<const Item*> pending{start}; !pending.empty();) {
    const Item* item = pending.back();
    pending.pop_back();
    if (!seen.insert(item).second) continue;
    work_.descend(10);
    const Closure& closure = items_.closure(item);
    if (closure.nullable || scope_depth(item) < scope_depth(start)) return true;
    for (const Item* scan : closure.scans)
      for (const Item* next :
           scan->kind == ItemKind::kKeys ? items_.each_key(scan) : std::vector{scan->tail})
        pending.push_back(next);
    for (const Call& call : closure.calls) {
      if (call.distinct && scope_depth(call.then) == scope_depth(start)) {
        const OpenPart part = begin(call);
        if (Search search(*this, part); !search.has_spare_value(search.start())) {
          parts.push_back(part);
          continue;
        }
      }
      pending.push_back(call.then);
    }
  }
  return std::ranges::any_of(parts, [&](const OpenPart& part) {
    Search search(*this, part);
    return search.can_go_on(search.start());
  });
}

// Whether all that `state` reads, but for more blanks or zeros, leads where it does from `from`.
bool DistinctValues::adds_nothing(const State* from, const State* state, const ValueSyntax& syntax,
                                  bool is_zero) {
  if (state == from || state == parser_.dead()) return true;
  return idle_.get(from, reinterpret_cast<uintptr_t>(state) + is_zero, [&] {
    work_.descend(20);
    bool goes_on = state->nullable;
    for (int byte = state->first.next(0); byte < 256; byte = state->first.next(byte + 1)) {
      if (is_zero ? byte == '0' : syntax.role(byte) == ValueSyntax::kBlank) continue;
      const State* next = parser_.after_byte(state, byte);
      if (next == parser_.dead()) continue;
      if (next != parser_.after_byte(from, byte) ||
          (is_zero && (is_digit(byte) || (byte | 32) == 'e')))
        return false;
      goes_on = true;
    }
    if (!goes_on || (state->nullable && !from->nullable)) return false;
    return !is_zero || adds_nothing(state, parser_.after_byte(state, '0'), syntax, true);
  });
}

DistinctValues::Search::Search(DistinctValues& owner, const OpenPart& part)
    : owner_(owner),
      part_(part),
      syntax_(ValueSyntax::of(part.prefix->part)),
      set_(*part.prefix->set),
      is_scarce_(has_scarce_values(scope_of(part.tail))),
      ruled_out_(set_.size + (is_scarce_ ? scope_of(part.tail)->node()->word_count() : 0)),
      start_{part.state, part.prefix->cursor, 0} {}

// `normal_` holds only what was tried, since most searches never need the part's earlier text.
std::string DistinctValues::Search::normal_form(const Place& place) {
  if (!written_) written_ = normal_form_of(part_.prefix);
  owner_.work_.spend(10 + (written_->size() + place.length) / 2);
  return *written_ + normal_.substr(0, place.length);
}

DistinctValues::Search::Place DistinctValues::Search::after(const Place& from, uint8_t byte,
                                                            const State* state) {
  Cursor cursor = from.cursor;
  normal_.resize(from.length);
  cursor.read(byte, set_, syntax_, normal_);
  return {state, cursor, normal_.size(),
          cursor.lexer.phase == Lexer::kInNumber && is_digit(byte) ? from.digits : Place::kAll};
}

bool DistinctValues::Search::is_idle(const Place& from, uint8_t byte, const State* state) const {
  const Lexer& lexer = from.cursor.lexer;
  const bool is_zero = byte == '0' && lexer.number_part == Lexer::kFraction;
  const bool is_blank = syntax_.role(byte) == ValueSyntax::kBlank && lexer.is_outside_strings();
  return (is_zero || is_blank) &&
         owner_.adds_nothing(unspelled(from.state), unspelled(state), syntax_, is_zero);
}

// Inner scopes hold their values as they were spelled, so two spellings never meet in one state. If
// the part's own value tells theirs, the relaxed state may stand for it.
const State* DistinctValues::Search::unspelled(const State* state) const {
  const Node* part = part_.prefix->part;
  const auto decide = [&] { return inner_parts_read_alike(part, owner_.work_); };
  return state->has_values && owner_.read_alike_.get(part, 0, decide) ? owner_.forget(state)
                                                                      : state;
}

bool DistinctValues::Search::can_end(const Place& place) {
  if (!place.state->nullable) return false;
  if (place.cursor.is_new()) return !is_scarce_ || owner_.can_finish_scope(part_.tail);
  const std::string normal = normal_form(place);
  if (set_.contains(finished_value(normal, place.cursor.lexer, syntax_))) return false;
  if (!is_scarce_) return true;
  const ValuePrefix& open = *part_.prefix;
  const ValuePrefix* value =
      owner_.intern({nullptr, open.earlier, open.part, open.set, normal, place.cursor});
  return owner_.can_finish_scope(owner_.with_value(part_.tail, value));
}

bool DistinctValues::Search::can_go_on(const Place& place) {
  const State* state = place.state;
  const Cursor& cursor = place.cursor;
  if (state->edges.empty()) return false;
  if (cursor.is_new() || has_spare_value(place))
    return !is_scarce_ || owner_.can_finish_scope(part_.tail);
  if (is_scarce_ || !cursor.is_in_first_word) return try_bytes(place);
  // Later sets share most of this one's tree, and so most of these verdicts.
  const uint64_t hash = mix(mix(hash_bytes(&cursor, sizeof cursor), state), &syntax_);
  const auto equal = [&](const Verdict& other) {
    return other.state == place.state && other.cursor == place.cursor && other.syntax == &syntax_;
  };
  const auto decide = [&] {
    return Verdict{place.state, place.cursor, &syntax_, try_bytes(place)};
  };
  return owner_.verdicts_.intern(hash, equal, decide)->can_go_on;
}

// Whether more digits can move the number only to the next double, if at all.
bool DistinctValues::Search::has_settled_number(const Place& place) {
  const Lexer& lexer = place.cursor.lexer;
  const bool is_in_exponent = lexer.number_part == Lexer::kExponent;
  if (!lexer.number_part || (!is_in_exponent && lexer.digits < kTellingDigits)) return false;
  const std::string normal = normal_form(place);
  const auto number = std::string_view(normal).substr(normal.rfind(char(mark::kNumber)));
  const size_t e = number.find_first_of("eE");
  const int digits = significant_digits(number.substr(0, e));
  if (is_in_exponent && digits == 0) return true;
  return syntax_.numbers == ValueSyntax::kAsDoubles &&
         (is_in_exponent ? significant_digits(number.substr(e)) > 3 : digits >= kTellingDigits);
}

bool DistinctValues::Search::try_bytes(const Place& place) {
  const Lexer& lexer = place.cursor.lexer;
  const State* state = place.state;
  const bool is_settled = place.digits || has_settled_number(place);
  int least = '0', greatest = '9';
  const auto is_refused = [&](int byte) {
    return owner_.parser_.after_byte(state, byte) == owner_.parser_.dead();
  };
  while (is_settled && least < greatest && is_refused(least)) ++least;
  while (is_settled && greatest > least && is_refused(greatest)) --greatest;
  const State* after_blank = nullptr;
  // Downwards, since outputs use the first values first.
  for (int byte = state->first.previous(255); byte >= 0; byte = state->first.previous(byte - 1)) {
    owner_.work_.descend(4);
    const bool is_settled_digit = is_settled && is_digit(byte);
    const bool is_extreme = (byte == least && place.digits != Place::kGreatest) ||
                            (byte == greatest && place.digits != Place::kLeast);
    if ((is_settled_digit && !is_extreme) || (is_digit(byte) && lexer.digits >= kMaxDigitsTried))
      continue;
    const State* next = owner_.parser_.after_byte(state, byte);
    if (next == owner_.parser_.dead()) continue;
    if (lexer.is_outside_strings() && syntax_.role(byte) == ValueSyntax::kBlank &&
        std::exchange(after_blank, next) == next)
      continue;
    Place further = after(place, byte, next);
    if (is_settled_digit && least < greatest)
      further.digits = byte == least ? Place::kLeast : Place::kGreatest;
    if (can_end(further)) return true;
    if (is_idle(place, byte, next) || (is_settled_digit && next == state)) continue;
    // Other spellings and orders of what was read meet again after an escape or a separator.
    const bool may_meet =
        further.cursor.lexer.depth && !further.cursor.is_new() &&
        (lexer.phase > Lexer::kInString ? further.cursor.lexer.phase == Lexer::kInString
                                        : syntax_.role(byte) == ValueSyntax::kSeparator);
    std::pair<const State*, std::string> key;
    if (may_meet &&
        failed_.contains(key = {unspelled(next), canonical(normal_form(further), syntax_)}))
      continue;
    if (can_go_on(further)) return true;
    if (may_meet) failed_.insert(std::move(key));
  }
  return false;
}

}  // namespace gramask
