// Bulk operations on masks, in the widest instructions that this processor has.
#pragma once

#include <cstddef>
#include <span>

#include "vocabulary/vocabulary.h"

namespace gramask {

// Writes the union of one or more masks in a single pass. `out` may be one of them.
using UniteMasks = void (*)(MaskWord* out, std::span<const MaskWord* const> masks, size_t words);

UniteMasks unite_masks_kernel(bool allow_vectors);

}  // namespace gramask
