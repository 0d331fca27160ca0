// One spelling for each value.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "values/lexer.h"

namespace gramask {
namespace {

// `digits` times ten to the `exponent`. The digits have no zero at either end.
struct Decimal {
  bool is_negative = false, is_bare = true;
  std::string digits;
  int64_t exponent = 0;

  explicit Decimal(std::string_view text) {
    const size_t e = text.find_first_of("eE");
    for (const char c : text.substr(0, e)) {
      is_negative |= c == '-';
      is_bare &= c != '.';
      if (c < '0' || c > '9') continue;
      exponent -= !is_bare;
      if (c != '0' || !digits.empty()) digits += c;
    }
    if (e != text.npos) {
      constexpr long long kFarOutOfRange = 1LL << 60;
      const long long power = std::strtoll(std::string(text.substr(e + 1)).c_str(), nullptr, 10);
      exponent += std::clamp(power, -kFarOutOfRange, kFarOutOfRange);
      is_bare = false;
    }
    for (; !digits.empty() && digits.back() == '0'; digits.pop_back()) ++exponent;
  }

  // Has no decimal point, which `strtod` would read by the locale.
  std::string text() const {
    return digits.empty() ? "0"
                          : (is_negative ? "-" : "") + digits + 'e' + std::to_string(exponent);
  }
};

// As most readers have it, a bare integer is exact and any other number is a double.
std::string canonical_number(std::string_view text, const ValueSyntax& syntax) {
  const Decimal number(text);
  const bool is_small_integer =
      number.exponent >= 0 && number.digits.size() + number.exponent <= 15;
  if (number.is_bare || is_small_integer || syntax.numbers == ValueSyntax::kAsDecimals)
    return number.text();
  const double value = std::strtod(number.text().c_str(), nullptr);
  if (!std::isfinite(value) || value != std::floor(value))
    return 'x' + std::to_string(std::bit_cast<uint64_t>(value));
  char whole[400];
  return Decimal({whole, size_t(std::snprintf(whole, sizeof whole, "%.0f", value))}).text();
}

struct Container {
  uint8_t opener;
  std::vector<std::string> members;  // those that are finished
  std::string last;

  std::string text() {
    if (opener == mark::kMap) std::ranges::sort(members);
    std::string joined(1, char(opener));
    for (const std::string& member : members) (joined += member) += char(mark::kSeparator);
    return joined + last;
  }
};

}  // namespace

std::string canonical(std::string_view normal, const ValueSyntax& syntax) {
  std::string whole;
  std::vector<Container> open;
  const auto current = [&]() -> std::string& { return open.empty() ? whole : open.back().last; };
  for (size_t i = 0; i < normal.size(); ++i) {
    const uint8_t byte = normal[i];
    const size_t end = byte == mark::kNumber ? normal.find(char(mark::kEnd), i) : normal.npos;
    if (end != normal.npos) {
      (current() += char(byte)) += canonical_number(normal.substr(i + 1, end - i - 1), syntax);
      i = end - 1;
    } else if (byte == mark::kList || byte == mark::kMap) {
      open.push_back({byte});
    } else if (!open.empty() && (byte == mark::kSeparator || byte == mark::kClose)) {
      open.back().members.push_back(std::exchange(open.back().last, {}));
      if (byte == mark::kSeparator) continue;
      const std::string closed = open.back().text();
      open.pop_back();
      (current() += closed) += char(byte);
    } else {
      current() += char(byte);
    }
  }
  for (Container& container : open) whole += container.text();
  return whole;
}

}  // namespace gramask
