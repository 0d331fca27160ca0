// Insert-only hash tables over objects in arenas. Any number of threads may use one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <thread>

#include "base/arena.h"
#include "base/hash.h"
#include "base/published.h"

namespace gramask {

// Open addressing, in shards that grow one at a time so that no insertion pauses for long. A cell
// is one word: an address, and some bits of the hash that spare most comparisons. A look-up takes
// no lock. An insertion locks its shard, and leaves outgrown cells to those who still read them.
template <class T>
class Table {
 public:
  explicit Table(Arena& arena) : arena_(arena), shards_(arena.next_table<Shards>()) {}

  template <class Equal>
  T* find(uint64_t hash, Equal equal) const {
    const Cells cells(shards_[hash % kShards].cells);
    if (!cells.first) return nullptr;
    const uint64_t tag = hash >> kAddressBits;
    for (uint32_t i = cells.home(tag);; i = (i + 1) & cells.mask) {
      const uint64_t cell = cells.first[i];
      if (!cell) return nullptr;
      if (cell >> kAddressBits == tag && equal(*object_in(cell))) return object_in(cell);
    }
  }

  // The one object that is `equal`; if there is none yet, what `make` gives.
  template <class Equal, class Make>
  T* intern(uint64_t hash, Equal equal, Make make) {
    if (T* known = find(hash, equal)) return known;
    return insert(hash, make(), equal);
  }

  // Both give an equal object instead, if there is one. `equal` runs under the lock.
  template <class Equal>
  T* insert(uint64_t hash, const T& value, Equal equal) {
    return adopt(hash, new (arena_.allocate<T>(1, std::max(alignof(T), size_t{8}))) T(value),
                 equal);
  }
  template <class Equal>
  T* adopt(uint64_t hash, T* object, Equal equal) {
    Shard& shard = shards_[hash % kShards];
    const Lock lock(shard);
    if (T* known = find(hash, equal)) return known;
    if (const uint32_t mask = Cells(shard.cells).mask; shard.count >= mask - mask / 3) grow(shard);
    Cells(shard.cells)
        .place(reinterpret_cast<uintptr_t>(object) / 8 | hash >> kAddressBits << kAddressBits);
    ++shard.count;
    return object;
  }

 private:
  static constexpr size_t kShards = 64;
  static constexpr int kAddressBits = 45;  // of 48, less 3 for alignment

  struct Shard {
    Published<uintptr_t> cells;  // their address, plus the logarithm of their number
    uint32_t count = 0;
    std::atomic<bool> is_locked = false;
  };
  using Shards = std::array<Shard, kShards>;

  struct Lock {
    explicit Lock(Shard& shard) : is_locked(shard.is_locked) {
      while (is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    }
    ~Lock() { is_locked.store(false, std::memory_order_release); }
    std::atomic<bool>& is_locked;
  };

  struct Cells {
    explicit Cells(uintptr_t packed)
        : first(reinterpret_cast<Published<uint64_t>*>(packed & ~uintptr_t{63})),
          mask((uint64_t{1} << (packed & 63)) - 1) {}
    uint32_t home(uint64_t tag) const { return tag * (uint64_t{mask} + 1) >> (64 - kAddressBits); }
    void place(uint64_t cell) const {
      uint32_t i = home(cell >> kAddressBits);
      while (first[i]) i = (i + 1) & mask;
      first[i] = cell;
    }
    const Published<uint64_t>* first;
    uint32_t mask;
  };

  static T* object_in(uint64_t cell) {
    return reinterpret_cast<T*>(cell << (64 - kAddressBits) >> (61 - kAddressBits));
  }

  void grow(Shard& shard) {
    const Cells old(shard.cells);
    const int power = old.first ? std::countr_one(old.mask) + 1 : 3;
    void* block =
        std::memset(arena_.allocate<uint64_t>(size_t{1} << power, 64), 0, size_t{8} << power);
    const uintptr_t packed = reinterpret_cast<uintptr_t>(block) + power;
    for (uint32_t i = 0; old.first && i <= old.mask; ++i)
      if (const uint64_t cell = old.first[i]) Cells(packed).place(cell);
    shard.cells = packed;
  }

  Arena& arena_;
  Shards& shards_;
};

// The results of a function of two words: pointers to interned objects, or integers.
template <class Value>
class Memo {
 public:
  explicit Memo(Arena& arena) : table_(arena) {}

  template <class A, class B>
  const Value* find(A first, B second) const {
    const uint64_t a = (uint64_t)first, b = (uint64_t)second;
    const Entry* entry =
        table_.find(hash(a, b), [&](const Entry& e) { return e.a == a && e.b == b; });
    return entry ? &entry->value : nullptr;
  }

  template <class A, class B, class Compute>
  const Value& get(A first, B second, Compute compute) {
    const uint64_t a = (uint64_t)first, b = (uint64_t)second;
    const auto equal = [&](const Entry& e) { return e.a == a && e.b == b; };
    return table_.intern(hash(a, b), equal, [&] { return Entry{a, b, compute()}; })->value;
  }

 private:
  struct Entry {
    uint64_t a, b;
    Value value;
  };

  static uint64_t hash(uint64_t a, uint64_t b) { return mix(mix(0, a), b); }

  Table<Entry> table_;
};

}  // namespace gramask
