#include "base/work.h"

#include <pthread.h>

#include <algorithm>
#include <string>
#include <utility>

namespace gramask {
namespace {

constexpr uint64_t kLongCall = 5000, kBetweenPolls = 1'000'000;
// A compilation makes thousands of searches, and getting the GIL back can take milliseconds.
constexpr uint64_t kLongSearch = 50'000;
constexpr size_t kMaxBytesPerStep = 256 << 20;
constexpr uintptr_t kStackReserve = 48 << 10, kMaxStack = 64 << 20, kUnknownStack = 128 << 10;

struct Stack {
  uintptr_t low = 0, high = 0;
};

Stack find_thread_stack() {
#ifdef __APPLE__
  const auto high = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
  return {high - pthread_get_stacksize_np(pthread_self()), high};
#else
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
#endif
}

uintptr_t find_stack_floor() {
  thread_local const Stack stack = find_thread_stack();
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (here < stack.low || here > stack.high) return here - kUnknownStack;  // a fiber's own
  return std::max(stack.low + kStackReserve, here - kMaxStack);
}

}  // namespace

void Work::begin(uint64_t limit, Caller* caller) {
  spent_ = polled_at_ = 0;
  checkpoint_ = kLongCall;
  caller_ = caller;
  stack_floor_ = find_stack_floor();
  set_limit(limit);
}

void Work::begin_search(uint64_t limit, Caller* caller) {
  begin(limit, caller);
  checkpoint_ = std::min(limit, kLongSearch);
}

void Work::leave_to_cold_run() {
  std::exchange(cold_run_, nullptr)->check();
  limit_ = kNoLimit;
}

void Work::pass_checkpoint(Caller* to_tell) {
  const size_t bytes = watched_ ? watched_->bytes() - bytes_before_ : 0;
  if (cold_run_ && (spent_ - step_began_ > limit_ || bytes > kMaxBytesPerStep / 8))
    leave_to_cold_run();
  if (spent_ - step_began_ > limit_) {
    throw LimitError("one step needed more than " + std::to_string(limit_) +
                         " units of work; make the grammar simpler or less ambiguous, or raise the "
                         "limit `work`",
                     "work");
  }
  if (bytes > kMaxBytesPerStep && limit_ != kNoLimit)
    throw LimitError("one step needed more than 256 MiB, a fixed bound; make the grammar simpler");
  if (to_tell) to_tell->will_wait();
  if (caller_ && spent_ - polled_at_ >= kBetweenPolls) {
    polled_at_ = spent_;
    caller_->poll();
  }
  checkpoint_ = spent_ + std::min(limit_ - (spent_ - step_began_), kLongCall);
}

}  // namespace gramask
