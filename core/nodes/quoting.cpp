#include "nodes/quoting.h"

#include "base/errors.h"

namespace gramask {
namespace {

uint8_t ascii_char(std::string_view text) {
  if (text.size() != 1 || static_cast<uint8_t>(text[0]) >= 0x80)
    throw GrammarError("a quoting is made of single ASCII characters");
  return text[0];
}

}  // namespace

Quoting::Quoting(std::string_view closer_text, std::string_view escape_text,
                 std::string_view forbidden_chars,
                 const std::map<std::string, std::string>& short_escapes,
                 std::string_view hex_marker_text, bool is_minimal)
    : closer(ascii_char(closer_text)),
      escape(ascii_char(escape_text)),
      hex_marker(hex_marker_text.empty() ? kNone : ascii_char(hex_marker_text)),
      minimal(is_minimal) {
  for (size_t i = 0; i < forbidden_chars.size(); ++i)
    forbidden[ascii_char(forbidden_chars.substr(i, 1))] = true;
  unescaped.fill(kNone);
  for (const auto& [letter, meaning] : short_escapes)
    unescaped[ascii_char(letter)] = ascii_char(meaning);
  if (!forbidden[closer] || !forbidden[escape] || closer == escape ||
      (has_hex() && unescaped[hex_marker] != kNone))
    throw GrammarError("a quoting must forbid its closer and its escape, and be unambiguous");
}

const Quoting& Quoting::plain_utf8() {
  static const Quoting plain;
  return plain;
}

const Quoting& Quoting::special_utf8() {
  static const Quoting special = [] {
    Quoting plain;
    plain.admits_specials = true;
    return plain;
  }();
  return special;
}

}  // namespace gramask
