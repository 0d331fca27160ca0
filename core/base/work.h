// Bounds the time and the native stack that one call into the core may use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/errors.h"

namespace gramask {

// Whoever made the call. The bindings release the GIL in `will_wait`, so quick calls keep it.
class Caller {
 public:
  virtual void will_wait() {}

 protected:
  ~Caller() = default;
};

// A unit is roughly ten nanoseconds. Tables publish only finished entries, so the LimitError that
// ends a call leaves them sound.
class Work {
 public:
  void begin(uint64_t limit, Caller* caller = nullptr) {
    spent_ = 0;
    limit_ = limit;
    checkpoint_ = std::min(limit, kLongCall);
    caller_ = caller;
    stack_base_ = stack_position();
  }

  void spend(uint64_t units) {
    spent_ += units;
    if (spent_ > checkpoint_) [[unlikely]]
      pass_checkpoint();
  }

  // Every function whose recursion depends on the input calls this.
  void descend(uint64_t units = 1) {
    if (stack_position() + kStackBytes < stack_base_) [[unlikely]]
      throw LimitError("the grammar or the output is nested too deeply; flatten the grammar");
    spend(units);
  }

  // Starts the count again, between the tokens of a call that handles many.
  void next_step() {
    if (checkpoint_ == limit_) spent_ = 0;
  }

 private:
  static constexpr uint64_t kLongCall = 5000;
  static constexpr uintptr_t kStackBytes = 2 << 20;

  static uintptr_t stack_position() {
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  }

  void pass_checkpoint() {
    if (spent_ > limit_) {
      throw LimitError("one step needed more than " + std::to_string(limit_) +
                       " units of work; make the grammar simpler or less ambiguous, or raise the "
                       "engine's max_work");
    }
    if (caller_) caller_->will_wait();
    checkpoint_ = limit_;
  }

  uint64_t spent_ = 0, limit_ = UINT64_MAX, checkpoint_ = UINT64_MAX;
  uintptr_t stack_base_ = 0;
  Caller* caller_ = nullptr;
};

}  // namespace gramask
