// Waking a sleeping thread takes as long as tens of masks, so a short wait spins instead.
#pragma once

#include <chrono>

namespace gramask {

// Says whether `is_over()` came true in time.
bool spin_until(auto is_over, std::chrono::microseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!is_over()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return true;
}

}  // namespace gramask
