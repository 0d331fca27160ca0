// Most keys hold one object that is new and in few other keys. A large hash table would miss the
// CPU cache for each of them, so the first few entries hang on that object itself. If more come,
// all of them move to the table. A key must always name the same shelf.
#pragma once

#include "base/table.h"

namespace gramask {

class Shelf {
  template <class T>
  friend class ShelvedTable;

  uintptr_t newest_ = 0;  // an entry, with the number of entries in the low bits
};

template <class T>
class ShelvedTable {
 public:
  explicit ShelvedTable(Arena& arena) : arena_(arena), table_(arena) {}

  template <class Equal>
  T* find(const Shelf& shelf, uint64_t hash, Equal equal) const {
    if (shelf.newest_ == kMoved) return table_.find(hash, equal);
    for (Entry* entry = newest(shelf); entry; entry = entry->next)
      if (entry->hash == hash && equal(entry->value)) return &entry->value;
    return nullptr;
  }

  T* insert(Shelf& shelf, uint64_t hash, const T& value) {
    if (count(shelf) == kCapacity) {
      for (Entry* entry = newest(shelf); entry; entry = entry->next)
        table_.adopt(entry->hash, &entry->value);
      shelf.newest_ = kMoved;
    }
    if (shelf.newest_ == kMoved) return table_.insert(hash, value);
    Entry* entry = arena_.make(Entry{newest(shelf), hash, value});
    shelf.newest_ = reinterpret_cast<uintptr_t>(entry) + count(shelf) + 1;
    return &entry->value;
  }

 private:
  static constexpr uintptr_t kCapacity = 4, kMoved = 7;

  struct Entry {
    Entry* next;
    uint64_t hash;
    T value;
  };

  static uintptr_t count(const Shelf& shelf) { return shelf.newest_ & 7; }
  static Entry* newest(const Shelf& shelf) {
    return reinterpret_cast<Entry*>(shelf.newest_ & ~uintptr_t{7});
  }

  Arena& arena_;
  Table<T> table_;
};

// The results of a function of two interned objects; the shelf belongs to one of them.
template <class Value>
class ShelvedMemo {
 public:
  explicit ShelvedMemo(Arena& arena) : table_(arena) {}

  template <class Compute>
  const Value& get(Shelf& shelf, const void* a, const void* b, Compute compute) {
    const uint64_t hash = mix(mix(0, a), b);
    const Entry* known =
        table_.find(shelf, hash, [&](const Entry& e) { return e.a == a && e.b == b; });
    return (known ? known : table_.insert(shelf, hash, {a, b, compute()}))->value;
  }

 private:
  struct Entry {
    const void *a, *b;
    Value value;
  };

  ShelvedTable<Entry> table_;
};

}  // namespace gramask
