// Sets and ranges of bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace gramask {

// An inclusive range of bytes that something treats alike.
struct ByteRange {
  int first = 0, last = 255;

  void narrow(int from, int to) {
    first = std::max(first, from);
    last = std::min(last, to);
  }

  // Keeps the side of `pivot` on which `byte` lies, or `byte` alone if they are equal.
  void split_at(int pivot, int byte) {
    narrow(pivot < byte    ? pivot + 1
           : pivot == byte ? byte
                           : 0,
           pivot > byte    ? pivot - 1
           : pivot == byte ? byte
                           : 255);
  }
};

class ByteSet {
 public:
  bool has(unsigned byte) const { return words_[byte >> 6] >> (byte & 63) & 1; }
  void add(unsigned byte) { words_[byte >> 6] |= uint64_t{1} << (byte & 63); }

  void add(unsigned first, unsigned last) {
    for (unsigned w = first >> 6; w <= last >> 6; ++w) {
      const uint64_t from = w == first >> 6 ? ~uint64_t{0} << (first & 63) : ~uint64_t{0};
      words_[w] |= w == last >> 6 ? from & ~uint64_t{0} >> (63 - (last & 63)) : from;
    }
  }

  void operator|=(const ByteSet& other) {
    for (int w = 0; w < 4; ++w) words_[w] |= other.words_[w];
  }

  void operator&=(const ByteSet& other) {
    for (int w = 0; w < 4; ++w) words_[w] &= other.words_[w];
  }

  bool operator==(const ByteSet&) const = default;
  bool meets(const ByteSet& other) const {
    uint64_t common = 0;
    for (int w = 0; w < 4; ++w) common |= words_[w] & other.words_[w];
    return common;
  }

  // The least member from `byte` on, or 256.
  int next(int byte) const {
    for (; byte < 256; byte = (byte | 63) + 1)
      if (const uint64_t above = words_[byte >> 6] >> (byte & 63))
        return byte + std::countr_zero(above);
    return 256;
  }

  // The greatest member up to `byte`, or -1.
  int previous(int byte) const {
    for (; byte >= 0; byte = (byte & ~63) - 1)
      if (const uint64_t below = words_[byte >> 6] << (63 - (byte & 63)))
        return byte - std::countl_zero(below);
    return -1;
  }

  // Narrows `range` to the bytes around `byte` that, like it, are not members.
  void narrow_to_gap(int byte, ByteRange& range) const {
    range.narrow(previous(byte) + 1, next(byte) - 1);
  }

 private:
  std::array<uint64_t, 4> words_{};
};

}  // namespace gramask
