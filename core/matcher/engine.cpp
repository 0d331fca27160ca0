#include "matcher/engine.h"

#include <pthread.h>

#include <unordered_set>

#include "analysis/token_classes.h"
#include "base/spin.h"

namespace gramask {
namespace {

constexpr std::chrono::microseconds kUsualStep(60);

// Leaks tables that are not safe even to free.
void abandon(std::shared_ptr<Epoch>& epoch) { new (&epoch) std::shared_ptr<Epoch>; }

}  // namespace

// After `fork()` only the calling thread lives on. An engine that another thread was in gets a new
// lock, and at its next use a new epoch: the old tables may be half written.
class Engine::Registry {
 public:
  static Registry& instance() {
    static auto* registry = new Registry;  // outlives every engine
    return *registry;
  }

  void add(Engine* engine) {
    std::lock_guard lock(mutex_);
    engines_.insert(engine);
  }

  void remove(Engine* engine) {
    std::lock_guard lock(mutex_);
    engines_.erase(engine);
  }

 private:
  Registry() {
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().mend_in_child(); });
  }

  void mend_in_child() {
    for (Engine* engine : engines_) {
      engine->waiting_ = 0;
      if (engine->holder_ == std::this_thread::get_id()) continue;
      engine->is_torn_ |= !engine->mutex_.try_lock();
      engine->holder_ = std::thread::id();
      new (&engine->mutex_) std::mutex;
    }
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::unordered_set<Engine*> engines_;
};

Engine::Engine(std::shared_ptr<const Vocabulary> vocabulary, const Options& options)
    : vocabulary_(std::move(vocabulary)),
      options_(options),
      epoch_(std::make_shared<Epoch>(*vocabulary_, options_)) {
  Registry::instance().add(this);
  if (options_.runner) host->retain(options_.runner);
}

Engine::~Engine() {
  Registry::instance().remove(this);
  if (options_.runner) host->release(options_.runner);
  if (is_torn_) abandon(epoch_);
}

std::shared_ptr<Epoch> Engine::renew() {
  if (std::exchange(is_torn_, false)) {
    abandon(epoch_);
  } else {
    retired_.hits += epoch_->hits();
    retired_.misses += epoch_->misses();
  }
  ++retired_.evictions;
  return std::exchange(epoch_, std::make_shared<Epoch>(*vocabulary_, options_));
}

Engine::Session::Session(Engine& engine, Caller& caller, bool is_new_request)
    : engine_(engine), lock_(engine.mutex_, std::defer_lock) {
  if (engine.holder_.load(std::memory_order_relaxed) == std::this_thread::get_id())
    throw UsageError("a scoped grammar's function cannot use the engine that is calling it");
  if (!lock_.try_lock()) {
    caller.will_wait();
    ++engine.waiting_;
    const auto is_locked = [&] { return engine.holder_ == std::thread::id() && lock_.try_lock(); };
    if (!spin_until(is_locked, kUsualStep)) lock_.lock();
    --engine.waiting_;
  }
  if (engine.is_torn_ || engine.epoch_->is_full() ||
      (is_new_request && engine.epoch_->is_mostly_garbage())) {
    caller.will_wait();
    retired_ = engine.renew();
  }
  engine.epoch_->work.begin(engine.options_.max_work, &caller);
  engine.holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
}

std::shared_ptr<const Epoch> Engine::Session::release() {
  std::shared_ptr<const Epoch> epoch = engine_.epoch_;
  engine_.holder_.store({}, std::memory_order_relaxed);
  lock_.unlock();
  return epoch;
}

Stats Engine::stats(Caller& caller) {
  Session session(*this, caller);
  Stats stats = retired_;
  stats.hits += session->hits();
  stats.misses += session->misses();
  stats.bytes = session->arena.bytes();
  return stats;
}

void Engine::use_classes(const NodeRef& grammar, const std::vector<uint32_t>& classes,
                         Caller& caller) {
  caller.will_wait();
  vocabulary_->check_grammar(grammar);
  Trie trie = trie_of_classes(classes, *vocabulary_);
  Session session(*this, caller);
  session->admit(grammar);
  if (options_.uses(Optimisation::kClasses)) session->use_classes(std::move(trie));
}

std::pair<bool, uint64_t> Engine::warm(const NodeRef& grammar, std::string_view output,
                                       Caller& caller) {
  caller.will_wait();
  vocabulary_->check_grammar(grammar);
  while (waiting_) std::this_thread::yield();
  Session session(*this, caller);
  session->admit(grammar);
  const State* state = session->parser.after_bytes(session->start(grammar), output);
  session->allowed(state);
  if (session->arena.is_large()) prepare_spare_chunk();
  return {state != session->parser.dead(), session->work.spent()};
}

void Engine::clear(Caller& caller) {
  std::shared_ptr<Epoch> retired;
  Session session(*this, caller);
  retired = renew();
}

}  // namespace gramask
