// Append-only memory with stable addresses, freed all at once and counted in bytes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace gramask {

// A read-only array in an arena.
template <class T>
using List = std::span<const T>;

// Sees that a spare chunk is mapped and touched, so that a large arena's next step does not wait
// for its pages. Thread-safe.
void prepare_spare_chunk();

class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  ~Arena();

  template <class T>
  T* make(const T& value) {
    return new (allocate<T>(1)) T(value);
  }

  template <class T>
  T* allocate(size_t count, size_t alignment = alignof(T)) {
    static_assert(std::is_trivially_destructible_v<T>);
    const size_t size = count * sizeof(T);
    if (at_ + size + alignment > end_) [[unlikely]]
      add_chunk(size + alignment);
    const uintptr_t start = (at_ + alignment - 1) & ~(alignment - 1);
    bytes_ += start + size - at_;
    at_ = start + size;
    return reinterpret_cast<T*>(start);
  }

  template <class T>
  List<T> copy(List<T> values) {
    if (values.empty()) return {};
    T* stored = allocate<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), stored);
    return {stored, values.size()};
  }

  // Zeroed blocks of 2^power bytes, which growing tables hand on to each other.
  void* take_block(int power);
  void return_block(void* block, int power);

  bool is_large() const;

  // Counts memory that lives elsewhere but as long as the arena.
  void charge(size_t bytes) { bytes_ += bytes; }
  size_t bytes() const { return bytes_; }

  // Numbers objects of every kind in the order that they are made.
  uint32_t next_serial() { return serials_++; }

 private:
  void add_chunk(size_t needed);

  std::vector<std::span<char>> chunks_;
  std::array<void*, 48> spare_blocks_{};  // lists linked through each block's first word
  uintptr_t at_ = 0, end_ = 0;
  size_t bytes_ = 0;
  uint32_t serials_ = 0;
};

}  // namespace gramask
