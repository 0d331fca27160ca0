// A hash table whose buckets are stored inside the objects that its keys name.
//
// Most keys name one object that is new and appears in few other keys. A large hash table would
// miss the CPU cache for each of them, so the first few entries go in a bucket inside that object.
// If more come, all of them move to an ordinary table. A key must always use the same bucket.
#pragma once

#include "base/table.h"

namespace gramask {

class InlineBucket {
 public:
  // For the keys that name no object.
  static const InlineBucket& none();
  constexpr InlineBucket() = default;

 private:
  template <class T>
  friend class InlineTable;
  static constexpr uintptr_t kCapacity = 4, kMoved = 7;

  constexpr explicit InlineBucket(uintptr_t newest) : newest_(newest) {}

  Published<uintptr_t> newest_;  // an entry, with the number of entries in the low bits
};

inline const InlineBucket& InlineBucket::none() {
  static const InlineBucket kNone(kMoved);
  return kNone;
}

template <class T>
class InlineTable {
 public:
  explicit InlineTable(Arena& arena) : arena_(arena), table_(arena) {}

  // The one object that is `equal`; if there is none yet, what `make` gives.
  template <class Equal, class Make>
  T* intern(const InlineBucket& bucket, uint64_t hash, Equal equal, Make make) {
    uintptr_t newest = bucket.newest_;
    if (newest == InlineBucket::kMoved) return table_.intern(hash, equal, make);
    if (T* known = find(newest, hash, equal)) return known;
    Entry* entry = new (arena_.allocate<Entry>(1)) Entry{nullptr, hash, make()};
    while ((newest & 7) < InlineBucket::kCapacity) {
      entry->next = entry_at(newest);
      if (bucket.newest_.replace(newest, reinterpret_cast<uintptr_t>(entry) + (newest & 7) + 1))
        return &entry->value;
      if (T* known = find(newest, hash, equal)) return known;
    }
    // A full bucket never changes, so any thread may move its entries, even a second time.
    for (Entry* old = entry_at(newest); old; old = old->next)
      table_.adopt(old->hash, &old->value, [&](const T& other) { return &other == &old->value; });
    bucket.newest_ = InlineBucket::kMoved;
    return table_.adopt(hash, &entry->value, equal);
  }

 private:
  struct Entry {
    Entry* next;
    uint64_t hash;
    T value;
  };

  static Entry* entry_at(uintptr_t newest) {
    return reinterpret_cast<Entry*>(newest & ~uintptr_t{7});
  }

  template <class Equal>
  static T* find(uintptr_t newest, uint64_t hash, Equal equal) {
    for (Entry* entry = entry_at(newest); entry; entry = entry->next)
      if (entry->hash == hash && equal(entry->value)) return &entry->value;
    return nullptr;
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
  const Value& get(const InlineBucket& bucket, const void* a, const void* b, Compute compute) {
    const auto equal = [&](const Entry& e) { return e.a == a && e.b == b; };
    return table_.intern(bucket, mix(mix(0, a), b), equal, [&] { return Entry{a, b, compute()}; })
        ->value;
  }

 private:
  struct Entry {
    const void *a, *b;
    Value value;
  };

  InlineTable<Entry> table_;
};

}  // namespace gramask
