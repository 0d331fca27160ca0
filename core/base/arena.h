// Append-only memory with stable addresses, freed all at once and counted in bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/shared_tables.h"

namespace gramask {

// A read-only array in an arena.
template <class T>
using List = std::span<const T>;

// Maps and touches a chunk, so that a large arena's next step does not wait for its pages. Both are
// thread-safe.
void prepare_spare_chunk();
bool has_spare_chunk();

// One thread at a time.
class Arena {
 public:
  // The arenas of one cache share its tables, and draw serials from one counter.
  explicit Arena(SharedTables* tables = nullptr, std::atomic<uint32_t>* serials = nullptr)
      : tables_(tables), serials_(serials) {}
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
    bytes_ += size;  // without the padding, which depends on addresses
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

  // The contents of the next table that this arena's owner builds.
  template <class T>
  T& next_table() {
    return tables_ ? tables_->at<T>(tables_taken_++) : *new (allocate<T>(1)) T();
  }
  // From now on, tables come from another collection.
  void share(SharedTables* tables) { tables_ = tables, tables_taken_ = 0; }

  bool is_large() const;

  // Counts memory that lives elsewhere but as long as the arena.
  void charge(size_t bytes) { bytes_ += bytes; }
  size_t bytes() const { return bytes_; }

  // Numbers objects of every kind in about the order that they are made.
  uint32_t next_serial() {
    constexpr uint32_t kAtOnce = 256;
    if (serials_ && serial_ % kAtOnce == 0)
      serial_ = serials_->fetch_add(kAtOnce, std::memory_order_relaxed);
    return serial_++;
  }

 private:
  void add_chunk(size_t needed);

  std::vector<std::span<char>> chunks_;
  uintptr_t at_ = 0, end_ = 0;
  size_t bytes_ = 0;
  SharedTables* tables_;
  size_t tables_taken_ = 0;
  std::atomic<uint32_t>* serials_;
  uint32_t serial_ = 0;
};

}  // namespace gramask
