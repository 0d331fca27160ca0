#include "matcher/engine.h"

#include <pthread.h>

#include <unordered_set>

#include "analysis/token_classes.h"

namespace gramask {
namespace {

std::atomic<uint64_t> engines{0};

}  // namespace

// After `fork()` only the calling thread lives on, so each engine must forget the others.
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
    for (Engine* engine : engines_) engine->forget_threads();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::unordered_set<Engine*> engines_;
};

Engine::Engine(std::shared_ptr<const Vocabulary> vocabulary, const Options& options)
    : vocabulary_(std::move(vocabulary)), options_(options), id_(++engines) {
  begin_epoch();
  Registry::instance().add(this);
  if (options_.runner) host->retain(options_.runner);
}

Engine::~Engine() {
  Registry::instance().remove(this);
  for (Seat* seat = seats_; seat;) delete std::exchange(seat, seat->next);
  if (options_.runner) host->release(options_.runner);
}

void Engine::begin_epoch() {
  handover_ = std::make_shared<Handover>();
  epoch_ = std::make_shared<Epoch>(*vocabulary_, options_, handover_);
  epoch_number_ = epoch_->number;
}

// What another thread was using may be half written, and is not safe even to free.
void Engine::forget_threads() {
  bool is_torn = !mutex_.try_lock();
  new (&mutex_) std::mutex;
  for (Seat* seat = seats_; seat; seat = seat->next) is_torn |= seat->is_taken;
  if (!is_torn) return;
  id_ = ++engines;
  seats_ = nullptr;
  new (&epoch_) std::shared_ptr<Epoch>;
  new (&handover_) std::shared_ptr<Handover>;
  if (const auto last = last_handover_.lock()) new (&last->epoch) std::shared_ptr<Epoch>;
  begin_epoch();
}

// Does nothing if another thread has ended that epoch already.
void Engine::renew(uint32_t number, bool may_take_long) {
  std::shared_ptr<Epoch> before_last, ended;  // all are freed after the lock is
  std::shared_ptr<Handover> handover;
  {
    const std::lock_guard lock(mutex_);
    if (epoch_->number != number) return;
    const auto [hits, misses] = epoch_->hits_and_misses();
    retired_.hits += hits, retired_.misses += misses, ++retired_.evictions;
    if (const auto last = last_handover_.lock()) before_last = std::move(last->epoch);
    last_handover_ = handover = handover_;
    handover->epoch = epoch_;
    keeps_last_epoch_ = true;
    begin_epoch();
  }
  for (Seat* seat = seats_; seat; seat = seat->next) {
    if (seat->is_taken.exchange(true, std::memory_order_acquire)) continue;
    const Epoch::Lease stale = std::move(seat->lease);
    seat->is_taken.store(false, std::memory_order_release);
  }
  let_go_of(std::move(before_last));
  const std::lock_guard lock(mutex_);
  if (may_take_long && handover.use_count() == 1) ended = std::move(handover->epoch);
}

Epoch::Lease Engine::lease_of(const Handover& handover) {
  const std::lock_guard lock(mutex_);
  return handover.epoch ? Epoch::Lease(handover.epoch) : Epoch::Lease();
}

Engine::Seat& Engine::take_seat() {
  thread_local std::pair<uint64_t, Seat*> last;
  const auto take = [](Seat* seat) {
    return !seat->is_taken.exchange(true, std::memory_order_acquire);
  };
  if (last.first == id_ && take(last.second)) return *last.second;
  Seat* seat = seats_;
  while (seat && !take(seat)) seat = seat->next;
  if (!seat) {
    seat = new Seat{.next = seats_};
    while (!seats_.compare_exchange_weak(seat->next, seat)) continue;
  }
  last = {id_, seat};
  return *seat;
}

// Gives the seat a worker of the current epoch, and ends that epoch first if its time has come.
void Engine::refresh(Seat& seat, Caller& caller, bool is_new_request) {
  const auto follow_the_engine = [&] {
    if (seat.lease.worker() && seat.lease.epoch()->number == epoch_number_) return;
    if (seat.lease.worker()) caller.will_wait();
    const Epoch::Lease ended = std::move(seat.lease);
    const std::lock_guard lock(mutex_);
    seat.lease = Epoch::Lease(epoch_);
  };
  follow_the_engine();
  Epoch& epoch = *seat.lease.epoch();
  if (epoch.bytes() > epoch.capacity() || (is_new_request && epoch.is_mostly_garbage())) {
    caller.will_wait();
    const uint32_t number = epoch.number;
    seat.lease = {};
    renew(number, is_new_request);
    follow_the_engine();
  } else if (keeps_last_epoch_ && epoch.bytes() > epoch.capacity() / 2) {
    const std::lock_guard lock(mutex_);
    if (const auto last = last_handover_.lock()) let_go_of(std::move(last->epoch));
    keeps_last_epoch_ = false;
  }
}

Engine::Session::Session(Engine& engine, Caller& caller, bool is_new_request)
    : engine_(engine), caller_(caller), seat_(engine.take_seat()) {
  try {
    engine.refresh(seat_, caller, is_new_request);
  } catch (...) {
    seat_.is_taken.store(false, std::memory_order_release);
    throw;
  }
  (*this)->work.begin(Work::kNoLimit, &caller);
}

Engine::Session::~Session() {
  (*this)->settle_account();
  if (seat_.lease.epoch()->number != engine_.epoch_number_) [[unlikely]] {
    caller_.will_wait();
    seat_.lease = {};
  }
  seat_.is_taken.store(false, std::memory_order_release);
}

Stats Engine::stats(Caller& caller) {
  const Session evicts_if_full(*this, caller);
  const std::lock_guard lock(mutex_);
  const auto [hits, misses] = epoch_->hits_and_misses();
  return {retired_.hits + hits, retired_.misses + misses, epoch_->bytes(), retired_.evictions};
}

void Engine::clear(bool may_take_long) { renew(epoch_number_, may_take_long); }

void Engine::use_classes(const NodeRef& grammar, const std::vector<uint32_t>& classes,
                         Caller& caller) {
  caller.will_wait();
  vocabulary_->check_grammar(grammar);
  Trie trie = trie_of_classes(classes, *vocabulary_);
  const Session session(*this, caller);
  GrammarEntry& entry = session->epoch.admit(grammar, *session);
  if (options_.uses(Optimisation::kClasses))
    session->epoch.use_classes(entry, std::move(trie), *session);
}

std::pair<bool, uint64_t> Engine::warm(const NodeRef& grammar, std::string_view output,
                                       Caller& caller) {
  caller.will_wait();
  vocabulary_->check_grammar(grammar);
  const Session session(*this, caller);
  session->epoch.admit(grammar, *session);
  session->work.set_limit(options_.max_work);
  Parser& parser = session->parser;
  const State* state = parser.after_bytes(session->start(grammar), output);
  session->mask(state);
  if (session->arena.is_large() && !has_spare_chunk()) prepare_spare_chunk();
  return {state != parser.dead(), session->work.spent()};
}

}  // namespace gramask
