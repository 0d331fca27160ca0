// Hashes only choose a bucket: every table also compares contents.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace gramask {

inline uint64_t mix(uint64_t hash, uint64_t value) {
  const auto product =
      static_cast<__uint128_t>(hash ^ value ^ 0x2545f4914f6cdd1dULL) * 0x9e3779b97f4a7c15ULL;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint64_t mix(uint64_t hash, const void* pointer) {
  return mix(hash, reinterpret_cast<uintptr_t>(pointer));
}

inline uint64_t hash_bytes(const void* data, size_t size) {
  const char* at = static_cast<const char*>(data);
  const auto load = [](const char* from) {
    uint64_t word;
    std::memcpy(&word, from, 8);
    return word;
  };
  uint64_t hash = size;
  if (size >= 64) {  // independent lanes keep the multiplier busy
    uint64_t lanes[4] = {1, 2, 3, 4};
    for (; size >= 32; at += 32, size -= 32)
      for (int i = 0; i < 4; ++i) lanes[i] = mix(lanes[i], load(at + 8 * i));
    for (uint64_t lane : lanes) hash = mix(hash, lane);
  }
  for (; size >= 8; at += 8, size -= 8) hash = mix(hash, load(at));
  uint64_t last = 0;
  for (size_t i = 0; i < size; ++i) last = last << 8 | static_cast<uint8_t>(at[i]);
  return mix(hash, last);
}

template <class T>
uint64_t hash_values(std::span<T> values) {
  return hash_bytes(values.data(), values.size_bytes());
}

}  // namespace gramask
