// Insert-only hash tables over objects in an arena.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/arena.h"
#include "base/hash.h"

namespace gramask {

// Open addressing, in shards that grow one at a time so that no insertion pauses for long. A cell
// is one word: an address, and some bits of the hash that spare most comparisons.
template <class T>
class Table {
 public:
  explicit Table(Arena& arena) : arena_(arena) {}

  template <class Equal>
  T* find(uint64_t hash, Equal equal) const {
    const Shard& shard = shards_[hash % kShards];
    if (!shard.cells) return nullptr;
    const uint64_t tag = hash >> kAddressBits;
    for (uint32_t i = shard.home(tag); shard.cells[i].address; i = (i + 1) & shard.mask)
      if (shard.cells[i].tag == tag && equal(*shard.cells[i].object()))
        return shard.cells[i].object();
    return nullptr;
  }

  T* insert(uint64_t hash, const T& value) {
    return adopt(hash, new (arena_.allocate<T>(1, std::max(alignof(T), size_t{8}))) T(value));
  }

  // Adds an object that is already in the arena.
  T* adopt(uint64_t hash, T* object) {
    Shard& shard = shards_[hash % kShards];
    if (shard.count >= shard.mask - shard.mask / 3) grow(shard);

    place(shard, {reinterpret_cast<uintptr_t>(object) / 8, hash >> kAddressBits});
    ++shard.count;
    ++size_;
    return object;
  }

  uint32_t size() const { return size_; }

 private:
  static constexpr size_t kShards = 64;
  static constexpr int kAddressBits = 45;  // of 48, less 3 for alignment

  struct Cell {
    uint64_t address : kAddressBits, tag : 64 - kAddressBits;

    T* object() const { return reinterpret_cast<T*>(uint64_t{address} * 8); }
  };

  struct Shard {
    Cell* cells = nullptr;
    uint32_t mask = 0, count = 0;

    uint32_t home(uint64_t tag) const { return tag * (uint64_t{mask} + 1) >> (64 - kAddressBits); }
    int block_power() const { return std::countr_one(mask) + 3; }
  };

  static void place(Shard& shard, Cell cell) {
    uint32_t i = shard.home(cell.tag);
    while (shard.cells[i].address) i = (i + 1) & shard.mask;
    shard.cells[i] = cell;
  }

  void grow(Shard& shard) {
    Shard grown{nullptr, (2 * shard.mask + 1) | 7, shard.count};
    grown.cells = static_cast<Cell*>(arena_.take_block(grown.block_power()));
    if (shard.cells) {
      for (const Cell& cell : std::span(shard.cells, shard.mask + 1))
        if (cell.address) place(grown, cell);
      arena_.return_block(shard.cells, shard.block_power());
    }
    shard = grown;
  }

  Arena& arena_;
  std::array<Shard, kShards> shards_;
  uint32_t size_ = 0;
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
    if (const Value* known = find(first, second)) return *known;
    const uint64_t a = (uint64_t)first, b = (uint64_t)second;
    return table_.insert(hash(a, b), {a, b, compute()})->value;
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
