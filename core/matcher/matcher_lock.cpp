#include "matcher/matcher_lock.h"

#include <pthread.h>

#include <thread>

#include "base/spin.h"

namespace gramask {
namespace {

constexpr std::chrono::microseconds kUsualStep(60), kNap(200);

// Threads are numbered as they come. After `fork()`, the earlier ones are gone but for one.
std::atomic<uint64_t> threads{0};
thread_local const uint64_t own_number = ++threads;
uint64_t last_before_fork = 0, survivor = 0;
[[maybe_unused]] const int registered =
    pthread_atfork(nullptr, nullptr, [] { survivor = own_number, last_before_fork = threads; });

}  // namespace

uint64_t MatcherLock::this_thread() { return own_number; }

void MatcherLock::Held::wait(Caller& caller) {
  const uint64_t holder = holder_;
  if (holder == own_number)
    throw UsageError("a scoped grammar's function cannot use the matcher that is calling it");
  if (holder && holder <= last_before_fork && holder != survivor)
    throw UsageError("another thread was using this matcher when the process was forked");
  caller.will_wait();
  const auto is_ours = [&] {
    uint64_t none = 0;
    return holder_.compare_exchange_strong(none, own_number, std::memory_order_acquire);
  };
  if (spin_until(is_ours, kUsualStep)) return;
  while (!is_ours()) caller.poll(), std::this_thread::sleep_for(kNap);
}

}  // namespace gramask
