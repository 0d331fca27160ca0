#pragma once

#include <cstdint>

namespace gramask {

// How far one token can see. Most vocabularies spell numbers in short pieces, so digits have a
// nearer horizon of their own.
struct Horizon {
  uint32_t chars = UINT32_MAX - 1;
  uint32_t digits = chars;
};

}  // namespace gramask
