// Bounds the time, the memory and the native stack that one call into the core may use.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/arena.h"
#include "base/errors.h"

namespace gramask {

// Whoever called into the core. The bindings release the GIL in `will_wait`, so that
// quick calls keep it.
class Caller {
 public:
  virtual void will_wait() {}

  // Called about every million units of work. It may throw, which ends the call.
  virtual void poll() {}

 protected:
  ~Caller() = default;
};

// What a search at compile time may spend, and what it has spent, even if it then threw.
struct Allowance {
  Caller* caller = nullptr;
  uint64_t limit = UINT64_MAX, spent = 0;
};

// Decides whether a step is within its limits, by taking it with empty caches. Throws if it is not.
class ColdRun {
 public:
  virtual void check() = 0;

 protected:
  ~ColdRun() = default;
};

// A unit is roughly ten nanoseconds. Tables publish only finished entries, so the LimitError that
// ends a call leaves them sound.
class Work {
 public:
  static constexpr uint64_t kNoLimit = UINT64_MAX;

  // A step may also make `watched` grow by no more than a fixed amount.
  explicit Work(const Arena* watched = nullptr) : watched_(watched) {}

  void begin(uint64_t limit, Caller* caller = nullptr);

  // Runs a search that has a fixed bound of its own, and adds its work to the allowance's.
  auto run(Allowance& allowance, uint64_t bound, auto search) {
    begin_search(std::min(bound, allowance.limit), allowance.caller);
    struct Report {
      uint64_t &total, &spent;
      ~Report() { total += spent; }
    } report{allowance.spent, spent_};
    return search();
  }

  // A cache must not decide whether a step passes its limit. So a step that looks costly, by its
  // own work or by what hits have spared it, is left to `cold_run`, and then has no limit here.
  // A refused step leaves work in the cache, so each of the earlier `refusals` halves what is
  // costly.
  void begin_step(uint64_t limit, uint32_t refusals, ColdRun& cold_run) {
    constexpr uint32_t kShareOfTheLimit = 4;   // as a power of two
    constexpr uint64_t kQuickToRun = 1 << 18;  // under such a limit, every miss counts as costly
    set_limit(limit < kQuickToRun ? 0 : limit >> std::min(kShareOfTheLimit + refusals, 63u));
    cold_run_ = &cold_run;
  }
  void set_limit(uint64_t limit) {
    next_step();
    limit_ = limit, spared_ = 0, cold_run_ = nullptr;
    checkpoint_ = std::min(checkpoint_, spent_ + std::min(limit, kNoLimit / 2));
  }
  // Small hits are left out: counted at each use, they would add up to far more than they cost.
  void spare(uint64_t units) {
    if (units <= limit_ / 4) [[likely]]
      return;
    if ((spared_ += units) / 8 > limit_ && cold_run_) leave_to_cold_run();
  }
  uint64_t spent_or_spared() const { return spent_ + spared_; }

  uint64_t spent() const { return spent_; }  // since `begin`

  // Starts the count again, between the tokens of a call that handles many.
  void next_step() {
    step_began_ = spent_;
    if (watched_) bytes_before_ = watched_->bytes();
  }

  void spend(uint64_t units) {
    spent_ += units;
    if (spent_ > checkpoint_) [[unlikely]]
      pass_checkpoint(caller_);
  }

  // Between steps that may all be hits, so that a long call of them still gives way.
  void tick() {
    set_limit(kNoLimit);
    spend(10);
  }

  // For a call to the host, which needs the GIL: giving that up in between would only cost time.
  void spend_on_host(uint64_t units) {
    spent_ += units;
    pass_checkpoint(nullptr);
  }

  // Every function whose recursion depends on the input calls this.
  void descend(uint64_t units = 1) {
    if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < stack_floor_) [[unlikely]]
      throw LimitError(
          "the grammar or the output is nested too deeply for the thread's stack; flatten the "
          "grammar");
    spend(units);
  }

 private:
  void begin_search(uint64_t limit, Caller* caller);
  void pass_checkpoint(Caller* to_tell);
  void leave_to_cold_run();

  const Arena* watched_;
  uint64_t spent_ = 0, step_began_ = 0, limit_ = UINT64_MAX, checkpoint_ = UINT64_MAX;
  uint64_t spared_ = 0, polled_at_ = 0;
  size_t bytes_before_ = 0;
  uintptr_t stack_floor_ = 0;
  Caller* caller_ = nullptr;
  ColdRun* cold_run_ = nullptr;
};

}  // namespace gramask
