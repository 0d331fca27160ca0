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
  return is_digit(byte) && lexer.digits < kSafeDigits && !lexer.is_in_exponent;
}

// The digits of the number that ends `normal`, from the first that is not zero; 0 for an integer.
int significant_digits(std::string_view normal) {
  const std::string_view number = normal.substr(normal.rfind(char(mark::kNumber)));
  const size_t first = number.find_first_of("123456789");
  if (first == number.npos || number.find('.') == number.npos) return 0;
  return std::ranges::count_if(number.substr(first), is_digit);
}

}  // namespace

// Follows one path, and multiplies the numbers of bytes that lead the same way at each step.
uint32_t DistinctValues::supply(const State* start, Lexer lexer, const ValueSyntax& syntax) {
  const uint64_t place =
      lexer.phase | lexer.is_in_exponent << 3 | std::min<int>(lexer.digits, kSafeDigits) << 4;
  return supplies_.get(start, place << 56 ^ reinterpret_cast<uintptr_t>(&syntax), [&] {
    uint64_t product = 1;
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
    }
    return uint32_t(std::min<uint64_t>(product, kPlenty));
  });
}

DistinctValues::Search::Search(DistinctValues& owner, const OpenPart& part)
    : owner_(owner),
      part_(part),
      syntax_(ValueSyntax::of(part.prefix->part)),
      set_(*part.prefix->set),
      is_scarce_(has_scarce_values(scope_of(part.tail))),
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
  return {state, cursor, normal_.size()};
}

// A blank is taken to matter only through the bytes that can come next.
bool DistinctValues::Search::is_idle(const Place& from, uint8_t byte, const State* state) const {
  if (syntax_.role(byte) != ValueSyntax::kBlank || !from.cursor.lexer.is_outside_strings())
    return false;
  bool goes_on = false;
  for (int next = state->first.next(0); next < 256; next = state->first.next(next + 1)) {
    if (syntax_.role(next) == ValueSyntax::kBlank) continue;
    if (!from.state->first.has(next)) return false;
    goes_on = true;
  }
  return goes_on && !state->nullable;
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
  const auto& [state, cursor, _] = place;
  if (state->edges.empty()) return false;
  if (cursor.is_new()) return !is_scarce_ || owner_.can_finish_scope(part_.tail);
  if (is_scarce_) return try_bytes(place);
  if (owner_.supply(state, cursor.lexer, syntax_) > set_.size) return true;
  if (!cursor.is_in_first_word) return try_bytes(place);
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

bool DistinctValues::Search::try_bytes(const Place& place) {
  const Lexer& lexer = place.cursor.lexer;
  const State* state = place.state;
  const bool is_in_number = lexer.phase == Lexer::kInNumber;
  const bool has_all_digits = is_in_number && lexer.digits >= kTellingDigits &&
                              !lexer.is_in_exponent && syntax_.numbers == ValueSyntax::kAsDoubles &&
                              significant_digits(normal_form(place)) >= kTellingDigits;
  bool skips_digits = is_in_number && lexer.digits >= kMaxDigitsTried;
  const State* after_blank = nullptr;
  // Downwards, since outputs use the first values first.
  for (int byte = state->first.previous(255); byte >= 0; byte = state->first.previous(byte - 1)) {
    owner_.work_.descend(4);
    if (skips_digits && is_digit(byte)) continue;
    const State* next = owner_.parser_.after_byte(state, byte);
    if (next == owner_.parser_.dead()) continue;
    skips_digits |= has_all_digits && is_digit(byte);
    if (lexer.is_outside_strings() && syntax_.role(byte) == ValueSyntax::kBlank &&
        (std::exchange(after_blank, next) == next || is_idle(place, byte, next)))
      continue;
    const Place further = after(place, byte, next);
    if (can_end(further)) return true;
    // Other spellings and orders of what was read meet again after an escape or a separator.
    const bool may_meet =
        further.cursor.lexer.depth && !further.cursor.is_new() &&
        (lexer.phase > Lexer::kInString ? further.cursor.lexer.phase == Lexer::kInString
                                        : syntax_.role(byte) == ValueSyntax::kSeparator);
    std::pair<const State*, std::string> key;
    if (may_meet && failed_.contains(key = {next, canonical(normal_form(further), syntax_)}))
      continue;
    if (can_go_on(further)) return true;
    if (may_meet) failed_.insert(std::move(key));
  }
  return false;
}

}  // namespace gramask
