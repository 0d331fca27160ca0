// An engine owns the caches for one vocabulary, and serves any number of threads.
//
// Everything cached lives in the append-only tables of the current epoch. When those are full, a
// new, empty epoch begins. A matcher points into an epoch but does not keep it alive: it notices
// the change at its next call and replays its tokens, so an idle matcher pins nothing.
#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "matcher/epoch.h"

namespace gramask {

struct Stats {
  uint64_t hits = 0, misses = 0, bytes = 0, evictions = 0;
};

class Engine {
 public:
  Engine(std::shared_ptr<const Vocabulary> vocabulary, const Options& options);
  ~Engine();

  // Sole use of the engine's tables and of all its matchers, with a fresh work budget.
  class Session {
   public:
    // Freeing garbage can wait for a new request, which servers begin off their decoding thread.
    Session(Engine& engine, Caller& caller, bool is_new_request = false);
    ~Session() {
      if (lock_) engine_.holder_.store({}, std::memory_order_relaxed);
    }

    Epoch* operator->() const { return engine_.epoch_.get(); }
    Epoch& operator*() const { return *engine_.epoch_; }

    // Ends the session early; the tables stay readable while the result is held.
    std::shared_ptr<const Epoch> release();

   private:
    Engine& engine_;
    std::shared_ptr<Epoch> retired_;  // freed after the lock is
    std::unique_lock<std::mutex> lock_;
  };

  const Vocabulary& vocabulary() const { return *vocabulary_; }
  const Options& options() const { return options_; }
  Stats stats(Caller& caller);
  void clear(Caller& caller);

  // From now until an eviction, this grammar's masks walk one token for each class.
  void use_classes(const NodeRef& grammar, const std::vector<uint32_t>& classes, Caller& caller);

  // Builds the mask that follows `output`, once no matcher is waiting. Says whether anything
  // can follow, and how much work that took.
  std::pair<bool, uint64_t> warm(const NodeRef& grammar, std::string_view output, Caller& caller);

 private:
  class Registry;

  std::shared_ptr<Epoch> renew();

  const std::shared_ptr<const Vocabulary> vocabulary_;
  const Options options_;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  std::atomic<int> waiting_ = 0;
  bool is_torn_ = false;  // the process was forked while another thread held the lock
  std::shared_ptr<Epoch> epoch_;
  Stats retired_;
};

}  // namespace gramask
