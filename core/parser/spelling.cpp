// Reads the bytes that spell a term's characters: UTF-8, and the escapes of a quoting.
//
// In the middle of a character the item is a partial: `low` holds the bits read so far and `digits`
// how many digits (continuation bytes or hex digits) are missing. It exists only while some
// character that it can still become leads to a live term. Once all of them lead to the same term
// it is `settled`: it holds that term and forgets the bits, so that it is shared.
#include "base/unicode.h"
#include "parser/items.h"

namespace gramask {
namespace {

enum Phase : uint8_t {
  kEscape,   // after the escape byte
  kHex,      // in the four digits of a UTF-16 unit
  kUtf8Of2,  // kUtf8Of2 to kUtf8Of4 equal the length of the sequence
  kUtf8Of3,
  kUtf8Of4,
  kLowEscape,  // after a high surrogate, which `high` holds from here on
  kLowMarker,
  kLowHex,
};

bool is_utf8(uint8_t phase) { return phase >= kUtf8Of2 && phase <= kUtf8Of4; }

// The values that the digits of a partial can still come to.
std::pair<uint32_t, uint32_t> span_of(const ItemKey& key) {
  const int missing_bits = key.digits * (is_utf8(key.phase) ? 6 : 4);
  return {key.low << missing_bits, ((key.low + 1) << missing_bits) - 1};
}

// Whether `test(first, last)` holds for some range of the characters that a partial can become.
template <class Test>
bool any_candidates(const ItemKey& key, Test test) {
  const Quoting& quoting = key.quoting();
  auto [first, last] = span_of(key);
  const auto within = [&](uint32_t from, uint32_t to) { return from <= to && test(from, to); };
  if (is_utf8(key.phase))
    return within(std::max(first, kMinOfLength[key.phase]),
                  std::min(last, kMaxOfLength[key.phase]));
  if (key.phase >= kLowEscape) {
    first = std::max(first, kLowSurrogate), last = std::min(last, kLastSurrogate);
    return first <= last && test(paired(key.high, first), paired(key.high, last));
  }
  if (!quoting.has_hex())
    return std::ranges::any_of(quoting.unescaped, [&](uint8_t meaning) {
      return meaning != Quoting::kNone && test(meaning, meaning);
    });
  const uint32_t low_high = std::max(first, kHighSurrogate);
  const uint32_t top_high = std::min(last, kLowSurrogate - 1);
  if (within(quoting.minimal ? std::max(first, 0x80u) : first, last)) return true;
  if (low_high <= top_high &&
      test(paired(low_high, kLowSurrogate), paired(top_high, kLastSurrogate)))
    return true;
  for (uint32_t code = first; code <= last && code < 0x80; ++code) {
    if (quoting.minimal && quoting.forbidden[code] && test(code, code)) return true;
    const uint8_t meaning = quoting.unescaped[code];
    if (key.phase == kEscape && meaning != Quoting::kNone && test(meaning, meaning)) return true;
  }
  return false;
}

}  // namespace

const Item* Items::read_char(const Item* scan, uint32_t code) {
  const Term* next = terms_.after(scan->term(), code);
  return next == terms_.nothing() ? nullptr : text(next, scan->quoting(), scan->quota, scan->tail);
}

const Item* Items::partial(ItemKey key) {
  key.kind = ItemKind::kPartial;
  const Term* term = key.term();
  const bool is_viable = any_candidates(key, [&](uint32_t first, uint32_t last) {
    auto move = terms_.move_from(term, first);
    for (; move != term->moves.end() && move->first <= last; ++move)
      if (terms_.is_live(move->target)) return true;
    return false;
  });
  if (!is_viable) return nullptr;

  const auto [first, last] = span_of(key);
  const uint32_t minimum = is_utf8(key.phase) ? kMinOfLength[key.phase] : 0x80;
  if ((is_utf8(key.phase) || key.phase == kHex) && first >= minimum) {
    const auto move = terms_.move_from(term, first);  // no move holds a surrogate
    if (move != term->moves.end() && move->first <= first && move->last >= last) {
      key.phase = is_utf8(key.phase) ? kUtf8Of2 : kHex;
      key.settled = true;
      key.subject = move->target;
      key.low = 0;
    }
  }
  const Move& top = term->moves.end()[-1];
  if (!key.settled && !is_utf8(key.phase) && top.first <= kFirstAstral && top.last == kLastChar) {
    // All surrogate pairs lead to one term, so the first pair stands for them all.
    const uint32_t unit = key.phase >= kLowEscape ? kLowSurrogate : kHighSurrogate;
    if (key.phase >= kLowEscape) key.high = kHighSurrogate;
    if (first >= unit && last < unit + 0x400) key.low = unit >> 4 * key.digits;
  }
  return intern(key);
}

const Item* Items::read_text(const Item* scan, int byte, ByteRange& alike) {
  const Quoting& quoting = scan->quoting();
  const Term* term = scan->term();
  ItemKey key = *scan;
  if (byte >= 0x80) {
    if (byte < 0xC2) return alike.narrow(0x80, 0xC1), nullptr;
    alike.narrow(byte, byte);
    key.phase = sequence_length(byte);
    if (!key.phase) return nullptr;
    key.digits = key.phase - 1;
    key.low = lead_bits(byte);
    return partial(key);
  }
  if (quoting.forbidden[byte]) {
    alike.narrow(byte, byte);
    if (byte == quoting.closer) return term->nullable ? scan->tail : nullptr;
    key.phase = kEscape;
    key.digits = 4;
    return byte == quoting.escape ? partial(key) : nullptr;
  }

  alike.narrow(0, 0x7F);
  const Move move = terms_.move_on(term, byte);
  alike.narrow(move.first, move.last);
  if (quoting.is_quoted()) {
    int first = byte, last = byte;
    while (first > alike.first && !quoting.forbidden[first - 1]) --first;
    while (last < alike.last && !quoting.forbidden[last + 1]) ++last;
    alike.narrow(first, last);
  }
  return read_char(scan, byte);
}

const Item* Items::read_partial(const Item* scan, int byte, ByteRange& alike) {
  const Quoting& quoting = scan->quoting();
  ItemKey key = *scan;
  const bool utf8 = is_utf8(key.phase);
  if (utf8 && key.settled && is_continuation(byte)) {
    alike.narrow(0x80, 0xBF);
  } else {
    alike.narrow(byte, byte);
  }

  if (key.phase == kEscape && (byte != quoting.hex_marker || !quoting.has_hex())) {
    const bool is_short = byte < 0x80 && quoting.unescaped[byte] != Quoting::kNone;
    return is_short ? read_char(scan, quoting.unescaped[byte]) : nullptr;
  }
  if (key.phase == kEscape || key.phase == kLowEscape || key.phase == kLowMarker) {
    if (byte != (key.phase == kLowEscape ? quoting.escape : quoting.hex_marker)) return nullptr;
    ++key.phase;
    return partial(key);
  }

  const int digit = !utf8 ? hex_value(byte) : is_continuation(byte) ? byte & 0x3F : -1;
  if (digit < 0) return nullptr;
  --key.digits;
  if (key.settled) return key.digits ? intern(key) : text(key.term(), quoting, key.quota, key.tail);
  key.low = key.low << (utf8 ? 6 : 4) | digit;
  if (key.digits) return partial(key);

  // Earlier digits have ruled out overlong forms and a second unit that is no low surrogate.
  if (key.phase == kLowHex) return read_char(scan, paired(key.high, key.low));
  if (key.phase == kHex && key.low >= kHighSurrogate && key.low < kLowSurrogate) {
    key.phase = kLowEscape;
    key.high = std::exchange(key.low, 0);
    key.digits = 4;
    return partial(key);
  }
  const bool must_be_bare = quoting.minimal && key.low < 0x80 && !quoting.forbidden[key.low];
  return must_be_bare ? nullptr : read_char(scan, key.low);
}

void Items::add_first_of_text(const Item* scan, ByteSet& first) {
  const Quoting& quoting = scan->quoting();
  if (scan->kind == ItemKind::kPartial)
    return is_utf8(scan->phase) ? first.add(0x80, 0xBF) : first.add(0, 0x7F);
  if (scan->term()->excluded_words()) return first.add(0, 0x7F), first.add(0xC2, 0xF4);
  const List<Move> moves = terms_.first_moves(scan->term());
  for (const Move& move : moves) {
    if (move.first < 0x80) first.add(move.first, std::min(move.last, 0x7Fu));
    if (move.last < 0x80) continue;
    first.add(lead_byte(std::max(move.first, 0x80u)), lead_byte(moves.back().last));
    break;
  }
  if (!quoting.is_quoted()) return;
  if (!moves.empty()) first.add(quoting.escape);
  if (scan->term()->nullable) first.add(quoting.closer);
}

}  // namespace gramask
