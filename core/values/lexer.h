// Reads the text of a value into its normal form, in which blanks and escapes are gone.
//
// The normal form is made of scalars and marks. A string is kString, its UTF-8 and kEnd. A number
// is kNumber, its text and kEnd. Any other word is its text and kEnd. No mark occurs in UTF-8.
#pragma once

#include <string>

#include "nodes/value_syntax.h"

namespace gramask {

namespace mark {
enum : uint8_t { kString = 0xF8, kNumber, kEnd, kList, kMap, kClose, kSeparator };
}

// It trusts the grammar to admit only well-formed text, but is safe on any. Has no padding.
struct Lexer {
  enum Phase : uint8_t { kBetween, kInWord, kInNumber, kInString, kInEscape, kInHex, kVerbatim };

  uint32_t depth = 0;           // of open lists and maps
  uint16_t unit = 0, high = 0;  // a UTF-16 unit so far, and the high surrogate before it
  uint16_t digits = 0;          // of the number or the unit so far; saturating
  Phase phase = kBetween;
  enum NumberPart : uint8_t { kWhole, kFraction, kExponent } number_part = kWhole;

  // Both append to `normal`.
  static Lexer start(const ValueSyntax& syntax, std::string& normal);
  void read(uint8_t byte, const ValueSyntax& syntax, std::string& normal);

  bool is_outside_strings() const { return phase <= kInNumber; }
  // Whether the text so far ends in a scalar that lacks its kEnd, should no more follow.
  bool has_open_word() const {
    return phase == kInWord || phase == kInNumber || phase == kVerbatim;
  }
  bool operator==(const Lexer&) const = default;

 private:
  void read_outside(uint8_t byte, const ValueSyntax& syntax, std::string& normal);
  void read_hex(uint8_t byte, std::string& normal);
};

// A text that is equal exactly for equal values: numbers are spelled one way, and the members of a
// map are sorted. If `normal` is unfinished, so is the result.
std::string canonical(std::string_view normal, const ValueSyntax& syntax);

}  // namespace gramask
