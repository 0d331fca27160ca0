// Append-only memory with stable addresses, freed all at once and counted in bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace gramask {

// A read-only run of items in an arena.
template <class T>
using List = std::span<const T>;

class Arena {
 public:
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
  List<T> copy(List<T> items) {
    if (items.empty()) return {};
    T* stored = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), stored);
    return {stored, items.size()};
  }

  // Counts memory that lives elsewhere but as long as the arena.
  void charge(size_t bytes) { bytes_ += bytes; }
  size_t bytes() const { return bytes_; }

 private:
  void add_chunk(size_t needed) {
    const size_t size = std::max(needed, std::clamp<size_t>(bytes_, 16 << 10, 1 << 20));
    chunks_.emplace_back(new char[size]);
    at_ = reinterpret_cast<uintptr_t>(chunks_.back().get());
    end_ = at_ + size;
  }

  std::vector<std::unique_ptr<char[]>> chunks_;
  uintptr_t at_ = 0, end_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gramask
