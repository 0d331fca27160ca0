// Most words of a mask allow all their tokens or none, and need no load. The others are blended.
#include "masks/logits.h"

#include <bit>
#include <cstring>

namespace gramask {
namespace {

// One loop for every width: the compiler lowers a vector to the instructions of its caller.
template <class Bits, size_t kVectorBytes>
[[gnu::always_inline]] inline void apply_in_vectors(char* data, const char* source,
                                                    std::span<const MaskWord> mask, Bits barred) {
  typedef Bits Vector __attribute__((vector_size(kVectorBytes)));
  constexpr size_t kLanes = kVectorBytes / sizeof(Bits);
  Vector bit_of_lane{}, all_barred{};
  for (size_t i = 0; i < kLanes; ++i) bit_of_lane[i] = Bits{1} << i, all_barred[i] = barred;
  for (const MaskWord word : mask) {
    char* const begin = std::exchange(data, data + 32 * sizeof(Bits));
    const char* const from = std::exchange(source, source + 32 * sizeof(Bits));
    if (word == ~MaskWord{0} && from == begin) continue;
    for (size_t first = 0; first < 32; first += kLanes) {
      Vector values = all_barred;
      if (word) {
        std::memcpy(&values, from + first * sizeof(Bits), kVectorBytes);
        const Bits bits = word >> first;
        values = (bit_of_lane & bits) != 0 ? values : all_barred;
      }
      std::memcpy(begin + first * sizeof(Bits), &values, kVectorBytes);
    }
  }
}

#if defined(__x86_64__)
template <class Bits>
[[gnu::target("avx2")]] void apply_avx2(char* data, const char* source,
                                        std::span<const MaskWord> mask, Bits barred) {
  apply_in_vectors<Bits, 32>(data, source, mask, barred);
}
#endif

template <class Bits>
void apply_to_whole_words(char* data, const char* source, std::span<const MaskWord> mask,
                          Bits barred) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return apply_avx2(data, source, mask, barred);
#endif
  apply_in_vectors<Bits, 16>(data, source, mask, barred);
}

template <class Bits>
void apply_as(const Logits& logits, std::span<const MaskWord> mask) {
  const Bits barred = logits.minus_infinity;
  const size_t whole = logits.stride == sizeof(Bits) ? std::min(mask.size(), logits.count / 32) : 0;
  apply_to_whole_words(logits.data, logits.source, mask.first(whole), barred);
  if (const size_t done = 32 * whole * sizeof(Bits); logits.source != logits.data)
    std::memmove(logits.data + done, logits.source + done, logits.count * sizeof(Bits) - done);
  for (size_t word = whole; 32 * word < logits.count; ++word) {
    for (MaskWord bits = ~(word < mask.size() ? mask[word] : 0); bits; bits &= bits - 1) {
      const size_t token = 32 * word + std::countr_zero(bits);
      if (token >= logits.count) return;
      std::memcpy(logits.data + ptrdiff_t(token) * logits.stride, &barred, sizeof barred);
    }
  }
}

}  // namespace

void apply_mask(const Logits& logits, std::span<const MaskWord> mask) {
  if (logits.logit_bytes == 2) return apply_as<uint16_t>(logits, mask);
  logits.logit_bytes == 4 ? apply_as<uint32_t>(logits, mask) : apply_as<uint64_t>(logits, mask);
}

}  // namespace gramask
