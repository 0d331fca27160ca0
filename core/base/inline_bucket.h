// A hash table whose buckets are stored inside the objects that its keys name.
//
// Most keys name one object that is new and appears in few other keys. A large hash table would
// miss the CPU cache for each of them, so the first few entries go in a bucket inside that object.
// If more come, all of them move to an ordinary table. A key must always use the same bucket.
#pragma once

#include "base/table.h"

namespace gramask {

class InlineBucket {
  template <class T>
  friend class InlineTable;

  uintptr_t newest_ = 0;  // an entry, with the number of entries in the low bits
};

template <class T>
class InlineTable {
 public:
  explicit InlineTable(Arena& arena) : arena_(arena), table_(arena) {}

  template <class Equal>
  T* find(const InlineBucket& bucket, uint64_t hash, Equal equal) const {
    if (bucket.newest_ == kMoved) return table_.find(hash, equal);
    for (Entry* entry = newest(bucket); entry; entry = entry->next)
      if (entry->hash == hash && equal(entry->value)) return &entry->value;
    return nullptr;
  }

  T* insert(InlineBucket& bucket, uint64_t hash, const T& value) {
    if (count(bucket) == kCapacity) {
      for (Entry* entry = newest(bucket); entry; entry = entry->next)
        table_.adopt(entry->hash, &entry->value);
      bucket.newest_ = kMoved;
    }
    if (bucket.newest_ == kMoved) return table_.insert(hash, value);
    Entry* entry = arena_.make(Entry{newest(bucket), hash, value});
    bucket.newest_ = reinterpret_cast<uintptr_t>(entry) + count(bucket) + 1;
    return &entry->value;
  }

 private:
  static constexpr uintptr_t kCapacity = 4, kMoved = 7;

  struct Entry {
    Entry* next;
    uint64_t hash;
    T value;
  };

  static uintptr_t count(const InlineBucket& bucket) { return bucket.newest_ & 7; }
  static Entry* newest(const InlineBucket& bucket) {
    return reinterpret_cast<Entry*>(bucket.newest_ & ~uintptr_t{7});
  }

  Arena& arena_;
  Table<T> table_;
};

// The results of a function of two interned objects; the bucket belongs to one of them.
template <class Value>
class InlineMemo {
 public:
  explicit InlineMemo(Arena& arena) : table_(arena) {}

  template <class Compute>
  const Value& get(InlineBucket& bucket, const void* a, const void* b, Compute compute) {
    const uint64_t hash = mix(mix(0, a), b);
    const Entry* known =
        table_.find(bucket, hash, [&](const Entry& e) { return e.a == a && e.b == b; });
    return (known ? known : table_.insert(bucket, hash, {a, b, compute()}))->value;
  }

 private:
  struct Entry {
    const void *a, *b;
    Value value;
  };

  InlineTable<Entry> table_;
};

}  // namespace gramask
