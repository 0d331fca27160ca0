#include "batch/pool.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/spin.h"

namespace gramask {
namespace {

constexpr std::chrono::microseconds kUntilTheNextCall(200);  // as from a fill to its accept

class Pool {
 public:
  // Never freed, as its threads never end. A forked child has none of them, and starts anew.
  static Pool& instance() {
    static Pool* pool = (pthread_atfork(nullptr, nullptr, [] { pool = new Pool; }), new Pool);
    return *pool;
  }

  void run(size_t threads, const std::function<void(size_t)>& work) {
    if (is_taken_.exchange(true)) return work(0);
    {
      std::lock_guard lock(mutex_);
      start_workers(threads - 1);
      work_ = &work;
      seats_ = threads - 1;
    }
    for (size_t i = 1; i < threads; ++i) wake_.notify_one();
    work(0);
    {
      std::lock_guard lock(mutex_);
      seats_ = 0;
    }
    while (busy_) std::this_thread::yield();  // each has one last entry at most to finish
    is_taken_ = false;
  }

  void rouse(size_t threads) {
    if (is_taken_) return;
    {
      std::lock_guard lock(mutex_);
      roused_ = std::min(workers_, threads - 1);
    }
    for (size_t i = 1; i < threads; ++i) wake_.notify_one();
  }

 private:
  void start_workers(size_t count) {
    try {
      for (; workers_ < count; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // fewer threads only make the batch slower
    }
  }

  void serve() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      wake_.wait(lock, [&] { return seats_ > 0 || roused_ > 0; });
      roused_ -= roused_ > 0;
      if (seats_ == 0) {
        lock.unlock();
        spin_until([&] { return seats_ > 0; }, kUntilTheNextCall);
        continue;
      }
      const size_t seat = seats_--;
      const auto* work = work_;
      ++busy_;
      lock.unlock();
      (*work)(seat);
      --busy_;
      spin_until([&] { return seats_ > 0; }, kUntilTheNextCall);
    }
  }

  std::atomic<bool> is_taken_ = false;
  std::atomic<size_t> busy_ = 0, seats_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  const std::function<void(size_t)>* work_ = nullptr;
  size_t workers_ = 0, roused_ = 0;
};

}  // namespace

void rouse_workers(size_t threads) {
  if (threads > 1) Pool::instance().rouse(threads);
}

void run_together(size_t threads, const std::function<void(size_t)>& work) {
  threads < 2 ? work(0) : Pool::instance().run(threads, work);
}

}  // namespace gramask
