#pragma once

#include <cstdint>

namespace gramask {

// The length of the vocabulary's longest token, which is how far ahead one mask can see. Most
// vocabularies spell numbers in short tokens, so runs of digits have a smaller bound of their own.
struct MaxTokenLength {
  uint32_t chars = UINT32_MAX - 1;
  uint32_t digits = chars;
};

}  // namespace gramask
