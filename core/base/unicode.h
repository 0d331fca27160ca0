// Code points and their UTF-8 form. The alphabet of every grammar leaves out the surrogates.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace gramask {

inline constexpr uint32_t kLastChar = 0x10FFFF;
inline constexpr uint32_t kHighSurrogate = 0xD800, kLowSurrogate = 0xDC00, kLastSurrogate = 0xDFFF;
inline constexpr uint32_t kFirstAstral = 0x10000;

// The least and the greatest code point whose UTF-8 form has this many bytes.
inline constexpr uint32_t kMinOfLength[] = {0, 0, 0x80, 0x800, kFirstAstral};
inline constexpr uint32_t kMaxOfLength[] = {0, 0x7F, 0x7FF, 0xFFFF, kLastChar};

constexpr bool is_continuation(unsigned byte) { return (byte & 0xC0) == 0x80; }

// The length of the sequence that this byte begins, or 0 if it begins none.
constexpr int sequence_length(unsigned byte) {
  return byte < 0x80   ? 1
         : byte < 0xC2 ? 0
         : byte < 0xE0 ? 2
         : byte < 0xF0 ? 3
         : byte < 0xF5 ? 4
                       : 0;
}

constexpr unsigned lead_byte(uint32_t code) {
  if (code < 0x80) return code;
  return code < 0x800          ? 0xC0 | code >> 6
         : code < kFirstAstral ? 0xE0 | code >> 12
                               : 0xF0 | code >> 18;
}

// The bits of the code point that the first byte of a sequence of several carries.
constexpr uint32_t lead_bits(unsigned byte) { return byte & (0x7F >> sequence_length(byte)); }

// Calls `each(first, last)` for the parts of a range that hold no surrogate.
template <class Each>
void without_surrogates(uint32_t first, uint32_t last, Each each) {
  if (first < kHighSurrogate) each(first, std::min(last, kHighSurrogate - 1));
  if (last > kLastSurrogate) each(std::max(first, kLastSurrogate + 1), last);
}

// -1 if the byte is no hex digit.
constexpr int hex_value(int byte) {
  if (byte >= '0' && byte <= '9') return byte - '0';
  return (byte | 32) >= 'a' && (byte | 32) <= 'f' ? (byte | 32) - 'a' + 10 : -1;
}

constexpr uint32_t paired(uint32_t high, uint32_t low) {
  return kFirstAstral + ((high - kHighSurrogate) << 10) + (low - kLowSurrogate);
}

// Decodes one character of well-formed text.
inline uint32_t decode_char(const char* text) {
  const auto lead = static_cast<uint8_t>(*text);
  if (lead < 0x80) return lead;
  uint32_t code = lead_bits(lead);
  for (int i = 1; i < sequence_length(lead); ++i) code = code << 6 | (text[i] & 0x3F);
  return code;
}

inline void append_char(std::string& text, uint32_t code) {
  const unsigned lead = lead_byte(code);
  text += char(lead);
  for (int i = sequence_length(lead) - 1; i-- > 0;) text += char(0x80 | (code >> 6 * i & 0x3F));
}

}  // namespace gramask
