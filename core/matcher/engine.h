// An engine owns the caches for one vocabulary, and serves any number of threads.
//
// Everything cached lives in the append-only tables of the current epoch. When those are full, a
// new, empty epoch begins. A matcher notices the change at its next call and replays its tokens. A
// long history is replayed in stages, and the old epoch kept at most until the new is half full.
#pragma once

#include <atomic>
#include <mutex>

#include "matcher/epoch.h"

namespace gramask {

struct Stats {
  uint64_t hits = 0, misses = 0, bytes = 0, evictions = 0;
};

class Engine {
  // Holds a lease between calls, so that a call takes no lock and counts no reference.
  struct alignas(64) Seat {
    std::atomic<bool> is_taken = true;
    Epoch::Lease lease;
    Seat* next;
  };

 public:
  Engine(std::shared_ptr<const Vocabulary> vocabulary, const Options& options);
  ~Engine();

  // The use of a worker of the current epoch, for one call.
  class Session {
   public:
    // Freeing garbage can wait for a new request, which servers begin off their decoding thread.
    Session(Engine& engine, Caller& caller, bool is_new_request = false);
    Session(const Session&) = delete;
    ~Session();

    Worker* operator->() const { return seat_.lease.worker(); }
    Worker& operator*() const { return *seat_.lease.worker(); }

   private:
    Engine& engine_;
    Caller& caller_;
    Seat& seat_;
  };

  const Vocabulary& vocabulary() const { return *vocabulary_; }
  const Options& options() const { return options_; }

  Stats stats(Caller& caller);
  void clear(bool may_take_long = true);
  // Has no worker if that epoch is gone.
  Epoch::Lease lease_of(const Handover& handover);

  // From now until an eviction, this grammar's masks walk one token for each class.
  void use_classes(const NodeRef& grammar, const std::vector<uint32_t>& classes, Caller& caller);
  // Builds the mask that follows `output`. Gives whether anything can, and the work done.
  std::pair<bool, uint64_t> warm(const NodeRef& grammar, std::string_view output, Caller& caller);

 private:
  class Registry;

  Seat& take_seat();
  void refresh(Seat& seat, Caller& caller, bool is_new_request);
  void renew(uint32_t number, bool may_take_long);
  void begin_epoch();
  void forget_threads();

  const std::shared_ptr<const Vocabulary> vocabulary_;
  const Options options_;
  uint64_t id_;  // unique in the process; a thread remembers its last seat by it
  std::atomic<Seat*> seats_ = nullptr;
  std::atomic<uint32_t> epoch_number_ = 0;
  std::atomic<bool> keeps_last_epoch_ = false;

  std::mutex mutex_;  // guards the rest, and is never held for long
  std::shared_ptr<Epoch> epoch_;
  std::shared_ptr<Handover> handover_;
  std::weak_ptr<Handover> last_handover_;
  Stats retired_;
};

}  // namespace gramask
