// An engine's settings.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gramask {

// None of these changes a mask. Tests and ablations switch them off one at a time.
enum class Optimisation {
  kShare,      // keep cached entries from one matcher for the next
  kClamp,      // counts that no token can reach look unbounded to the cache
  kSplit,      // cache each scan and call of an item's closure by itself
  kLoops,      // accept a subtree on which a state loops
  kSlices,     // take runs of one character class from the vocabulary's bit planes
  kDiff,       // walk only where a permissive string differs from an unconstrained one
  kShortcuts,  // read literals and plain text without making a state for each byte
  kMerge,      // merge long or recurring lists of token sets
  kAbsorb,     // two equal starred items on top of a stack count as one
  kVector,     // vector instructions for mask writes
  kAmple,      // skip the token budget's walk when a bound shows that everything fits
  kClasses,    // walk one token for each class, once a grammar's classes are known
  kPrune,      // of alternatives that differ in their counts, keep those that no other covers
  kBounds,     // states that differ in large counts share a walk of their lower and upper bound
  kKeys,       // read the keys of a list through one sorted table
};

struct Options {
  size_t cache_bytes = 0;
  uint64_t max_work = 0;
  uint32_t disabled = 0;  // a bit for each Optimisation
  uint64_t max_states = UINT64_MAX;
  void* runner = nullptr;     // of the host; calls the functions of actions, if there is one
  uint32_t threads = 1;       // that a batch may use
  bool counts_tokens = true;  // if not, a limit on tokens never binds, as when text is matched

  bool uses(Optimisation which) const { return !(disabled >> static_cast<int>(which) & 1); }
};

}  // namespace gramask
