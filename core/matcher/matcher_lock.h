// Lets one call at a time use a matcher. It holds up no other matcher.
#pragma once

#include <atomic>

#include "base/work.h"

namespace gramask {

class MatcherLock {
 public:
  MatcherLock() = default;
  MatcherLock(const MatcherLock&) {}

  class Held {
   public:
    Held(MatcherLock& lock, Caller& caller) : holder_(lock.holder_) {
      if (uint64_t none = 0;
          !holder_.compare_exchange_strong(none, this_thread(), std::memory_order_acquire))
        wait(caller);
    }
    Held(const Held&) = delete;
    ~Held() { holder_.store(0, std::memory_order_release); }

   private:
    void wait(Caller& caller);

    std::atomic<uint64_t>& holder_;
  };

 private:
  static uint64_t this_thread();

  std::atomic<uint64_t> holder_ = 0;
};

}  // namespace gramask
