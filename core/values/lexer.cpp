#include "values/lexer.h"

#include "base/unicode.h"

namespace gramask {

Lexer Lexer::start(const ValueSyntax& syntax, std::string& normal) {
  if (!syntax.starts_quoted) return {};
  normal += char(mark::kString);
  return {.phase = kInString};
}

void Lexer::read(uint8_t byte, const ValueSyntax& syntax, std::string& normal) {
  const Quoting& quoting = syntax.quoting;
  switch (phase) {
    case kVerbatim:
      normal += char(byte);
      return;
    case kInString:
      if (byte == quoting.escape) {
        phase = kInEscape;
      } else if (byte == quoting.closer) {
        phase = kBetween;
        normal += char(mark::kEnd);
      } else {
        normal += char(byte);
      }
      return;
    case kInEscape:
      phase = byte == quoting.hex_marker ? kInHex : kInString;
      if (phase == kInString) normal += char(quoting.unescaped[byte & 0x7F] & 0x7F);
      return;
    case kInHex:
      return read_hex(byte, normal);
    default:
      return read_outside(byte, syntax, normal);
  }
}

void Lexer::read_hex(uint8_t byte, std::string& normal) {
  unit = unit << 4 | (hex_value(byte) & 15);
  if (++digits < 4) return;
  const bool is_high = unit >= kHighSurrogate && unit < kLowSurrogate;
  if (!is_high) append_char(normal, high ? paired(high, unit | kLowSurrogate) & 0x1FFFFF : unit);
  *this = {.depth = depth, .high = is_high ? unit : uint16_t{0}, .phase = kInString};
}

void Lexer::read_outside(uint8_t byte, const ValueSyntax& syntax, std::string& normal) {
  const ValueSyntax::Role role = syntax.role(byte);
  const bool is_digit = byte >= '0' && byte <= '9';
  if (role == ValueSyntax::kLetter && byte != syntax.quoting.closer) {
    if (phase == kBetween) {
      const bool is_number = syntax.numbers && (is_digit || byte == '-');
      phase = syntax.verbatim ? kVerbatim : is_number ? kInNumber : kInWord;
      if (phase == kInNumber) normal += char(mark::kNumber);
    }
    if (phase == kInNumber) {
      digits += is_digit && digits < UINT16_MAX;
      if (byte == '.') number_part = kFraction;
      if ((byte | 32) == 'e') number_part = kExponent;
    }
    normal += char(byte);
    return;
  }
  if (phase != kBetween) normal += char(mark::kEnd);
  *this = {.depth = depth};
  if (role == ValueSyntax::kLetter) {
    phase = kInString;
    normal += char(mark::kString);
  } else if (role == ValueSyntax::kOpenList || role == ValueSyntax::kOpenMap) {
    ++depth;
    normal += char(role == ValueSyntax::kOpenList ? mark::kList : mark::kMap);
  } else if (depth && (role == ValueSyntax::kClose || role == ValueSyntax::kSeparator)) {
    depth -= role == ValueSyntax::kClose;
    normal += char(role == ValueSyntax::kClose ? mark::kClose : mark::kSeparator);
  }
}

}  // namespace gramask
