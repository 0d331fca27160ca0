// Insert-only hash tables over objects in an arena.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/arena.h"
#include "base/hash.h"

namespace gramask {

// Open addressing, in shards that grow one at a time so that no insertion pauses for long.
template <class T>
class Table {
 public:
  explicit Table(Arena& arena) : arena_(arena) {}

  template <class Equal>
  T* find(uint64_t hash, Equal equal) const {
    const Shard& shard = shards_[hash >> (64 - kShardBits)];
    if (!shard.slots) return nullptr;
    const auto tag = static_cast<uint32_t>(hash);
    for (uint32_t i = tag & shard.mask; shard.slots[i].item; i = (i + 1) & shard.mask)
      if (shard.slots[i].tag == tag && equal(*shard.slots[i].item)) return shard.slots[i].item;
    return nullptr;
  }

  T* insert(uint64_t hash, const T& value) {
    Shard& shard = shards_[hash >> (64 - kShardBits)];
    if (shard.count >= shard.mask - shard.mask / 3) grow(shard);
    T* item = arena_.make(value);
    place(shard, {item, static_cast<uint32_t>(hash)});
    ++shard.count;
    ++size_;
    return item;
  }

  uint32_t size() const { return size_; }

 private:
  static constexpr int kShardBits = 6;

  struct [[gnu::packed]] Slot {
    T* item;
    uint32_t tag;
  };

  struct Shard {
    std::unique_ptr<Slot[]> slots;
    uint32_t mask = 0, count = 0;
  };

  static void place(Shard& shard, Slot slot) {
    uint32_t i = slot.tag & shard.mask;
    while (shard.slots[i].item) i = (i + 1) & shard.mask;
    shard.slots[i] = slot;
  }

  void grow(Shard& shard) {
    const uint32_t before = shard.slots ? shard.mask + 1 : 0, after = before ? 2 * before : 8;
    Shard grown{std::make_unique<Slot[]>(after), after - 1, shard.count};
    for (uint32_t i = 0; i < before; ++i)
      if (shard.slots[i].item) place(grown, shard.slots[i]);
    shard = std::move(grown);
    arena_.charge((after - before) * sizeof(Slot));
  }

  Arena& arena_;
  std::array<Shard, 1 << kShardBits> shards_;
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
