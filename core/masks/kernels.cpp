#include "masks/kernels.h"

#include <cstring>

namespace gramask {
namespace {

using Masks = std::span<const MaskWord* const>;

// One loop for every width: the compiler lowers `Lane` to the instructions of the calling function.
template <class Lane>
[[gnu::always_inline]] inline void unite_in_lanes(MaskWord* out, Masks masks, size_t words) {
  constexpr size_t kLanes = 4, kLaneWords = sizeof(Lane) / sizeof(MaskWord);
  size_t at = 0;
  for (; at + kLanes * kLaneWords <= words; at += kLanes * kLaneWords) {
    Lane sum[kLanes] = {};
    for (const MaskWord* mask : masks) {
      for (size_t i = 0; i < kLanes; ++i) {
        Lane part;
        std::memcpy(&part, mask + at + i * kLaneWords, sizeof part);
        sum[i] |= part;
      }
    }
    for (size_t i = 0; i < kLanes; ++i)
      std::memcpy(out + at + i * kLaneWords, &sum[i], sizeof(Lane));
  }
  for (; at < words; ++at) {
    MaskWord sum = 0;
    for (const MaskWord* mask : masks) sum |= mask[at];
    out[at] = sum;
  }
}

void unite_portable(MaskWord* out, Masks masks, size_t words) {
  unite_in_lanes<uint64_t>(out, masks, words);
}

// SSE2 or NEON, which every 64-bit x86 or Arm processor has.
void unite_128(MaskWord* out, Masks masks, size_t words) {
  unite_in_lanes<uint64_t __attribute__((vector_size(16)))>(out, masks, words);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void unite_avx2(MaskWord* out, Masks masks, size_t words) {
  unite_in_lanes<uint64_t __attribute__((vector_size(32)))>(out, masks, words);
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
