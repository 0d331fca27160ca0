// Applies a mask to one row of logits.
#pragma once

#include <cstddef>

#include "vocabulary/vocabulary.h"

namespace gramask {

// Floats of any format, seen as bits.
struct Logits {
  char* data;
  const char* source;         // `data` itself, or contiguous logits to copy the allowed ones from
  size_t count, logit_bytes;  // 2, 4 or 8
  ptrdiff_t stride;           // in bytes
  uint64_t minus_infinity;
};

// Logits past the mask's end are barred too.
void apply_mask(const Logits& logits, std::span<const MaskWord> mask);

}  // namespace gramask
