// Remembers which masks a device holds, so that one which recurs is neither written nor sent again.
//
// A mask's name is the content of its DeferredMask. Equal names give equal masks, and names are
// compared whole.
#pragma once

#include <unordered_map>

#include "batch/batch.h"

namespace gramask {

// Not thread-safe.
class MaskSlots {
 public:
  explicit MaskSlots(size_t capacity) : slots_(capacity) {}

  struct Placed {
    std::vector<int32_t> slots;  // for each matcher; -1 for a null one
    std::vector<int32_t> fresh;  // the slots whose masks were written to `staging`, in its order
    Failures failures;           // these get a mask of their stop tokens
  };

  size_t capacity() const { return slots_.size(); }

  // There are no more matchers than slots, or than rows of `staging`.
  Placed place(List<Matcher*> matchers, List<MaskWord*> staging, Caller& caller);

 private:
  struct Slot {
    const std::string* name = nullptr;
    uint64_t last_call = 0;
    bool has_recurred = false;
  };

  int32_t free_slot();

  std::unordered_map<std::string, int32_t> by_name_;
  std::vector<Slot> slots_;
  size_t hand_ = 0;
  uint64_t calls_ = 0;
};

}  // namespace gramask
