#include "masks/kernels.h"

namespace gramask {
namespace {

using Masks = std::span<const MaskWord* const>;

using Vector128 = uint64_t __attribute__((vector_size(16)));
using Vector256 = uint64_t __attribute__((vector_size(32)));

template <class Bits>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Bits bits;
};

// One loop for every width: the compiler lowers a lane to the instructions of the calling function.
template <class Lane>
[[gnu::always_inline]] inline void unite_in_lanes(MaskWord* out, Masks masks, size_t words) {
  constexpr size_t kStride = 4 * sizeof(Lane) / sizeof(MaskWord);
  size_t at = 0;
  for (; at + kStride <= words; at += kStride) {
    decltype(Lane::bits) a{}, b{}, c{}, d{};
    for (const MaskWord* mask : masks) {
      const auto* from = reinterpret_cast<const Lane*>(mask + at);
      a |= from[0].bits, b |= from[1].bits, c |= from[2].bits, d |= from[3].bits;
    }
    auto* to = reinterpret_cast<Lane*>(out + at);
    to[0].bits = a, to[1].bits = b, to[2].bits = c, to[3].bits = d;
  }
  for (; at < words; ++at) {
    MaskWord sum = 0;
    for (const MaskWord* mask : masks) sum |= mask[at];
    out[at] = sum;
  }
}

void unite_portable(MaskWord* out, Masks masks, size_t words) {
  unite_in_lanes<Unaligned<uint64_t>>(out, masks, words);
}

// SSE2 or NEON, which every 64-bit x86 or Arm processor has.
void unite_128(MaskWord* out, Masks masks, size_t words) {
  unite_in_lanes<Unaligned<Vector128>>(out, masks, words);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void unite_avx2(MaskWord* out, Masks masks, size_t words) {
  unite_in_lanes<Unaligned<Vector256>>(out, masks, words);
}
#endif

}  // namespace

UniteMasks unite_masks_kernel(bool allow_vectors) {
  if (!allow_vectors) return unite_portable;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return unite_avx2;
#endif
  return unite_128;
}

}  // namespace gramask
