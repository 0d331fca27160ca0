// An epoch is an engine's caches between two evictions: append-only, shared by all grammars and all
// threads, and freed as a whole.
//
// No call holds a lock while it works. Tables are read without one, and two threads that miss the
// same entry both compute it. The epoch's own lock covers only its lists of grammars and workers.
#pragma once

#include <mutex>

#include "matcher/worker.h"

namespace gramask {

// Keeps an epoch that has ended, for the matchers whose histories are too long to replay at once.
// Those matchers own it. The engine's lock guards it.
struct Handover {
  std::shared_ptr<Epoch> epoch;

  ~Handover();
};

// Freeing a large epoch takes longer than a step may, so another thread does it.
void let_go_of(std::shared_ptr<Epoch> epoch);

class Epoch : public std::enable_shared_from_this<Epoch> {
 public:
  // Sole use of one worker. It keeps the epoch alive.
  class Lease {
   public:
    Lease() = default;
    explicit Lease(std::shared_ptr<Epoch> epoch);
    Lease(Lease&& other) noexcept { *this = std::move(other); }
    Lease& operator=(Lease&& other) noexcept {
      epoch_.swap(other.epoch_), std::swap(worker_, other.worker_);
      return *this;
    }
    ~Lease();

    Worker* worker() const { return worker_; }
    const std::shared_ptr<Epoch>& epoch() const { return epoch_; }

   private:
    std::shared_ptr<Epoch> epoch_;
    Worker* worker_ = nullptr;
  };

  Epoch(const Vocabulary& vocabulary, const Options& options,
        std::weak_ptr<Handover> handover = {});

  // The worker then serves this grammar.
  GrammarEntry& admit(const NodeRef& grammar, Worker& worker);
  void use_classes(GrammarEntry& entry, Trie representatives, Worker& worker);

  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  // Memory that live matchers need is no reason to evict, or they would replay at every step.
  size_t capacity() const {
    return std::max(options_.cache_bytes, 2 * carried_bytes.load(std::memory_order_relaxed));
  }
  bool is_mostly_garbage() { return bytes() > next_review_ && review(); }
  std::pair<uint64_t, uint64_t> hits_and_misses();

  const uint32_t number;  // unique in the process, and never 0
  const std::weak_ptr<Handover> handover;
  std::atomic<size_t> carried_bytes = 0;  // built by replaying live matchers

 private:
  friend class Worker;

  bool review();

  const Vocabulary& vocabulary_;
  const Options options_;
  SharedTables tables_;
  std::atomic<size_t> next_review_ = 0;
  std::mutex mutex_;
  std::unordered_map<const Node*, GrammarEntry> entries_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Worker*> idle_;
  uint64_t admissions_ = 0;
  alignas(64) std::atomic<size_t> bytes_ = 0;
  std::atomic<uint32_t> serials_ = 0;
};

}  // namespace gramask
