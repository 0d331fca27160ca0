#include "matcher/engine.h"

#include <thread>

#include "analysis/token_classes.h"

namespace gramask {

Engine::Engine(std::shared_ptr<const Vocabulary> vocabulary, const Options& options)
    : vocabulary_(std::move(vocabulary)),
      options_(options),
      generation_(std::make_shared<Generation>(*vocabulary_, options_)) {}

std::shared_ptr<Generation> Engine::renew() {
  retired_.hits += generation_->hits();
  retired_.misses += generation_->misses();
  ++retired_.evictions;
  return std::exchange(generation_, std::make_shared<Generation>(*vocabulary_, options_));
}

Engine::Session::Session(Engine& engine, Caller& caller)
    : engine_(engine), lock_(engine.mutex_, std::try_to_lock) {
  if (!lock_) {
    caller.will_wait();
    ++engine.waiting_;
    lock_.lock();
    --engine.waiting_;
  }
  if (engine.generation_->is_full()) {
    caller.will_wait();
    retired_ = engine.renew();
  }
  engine.generation_->work.begin(engine.options_.max_work, &caller);
}

std::shared_ptr<const Generation> Engine::Session::release() {
  std::shared_ptr<const Generation> generation = engine_.generation_;
  lock_.unlock();
  return generation;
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

bool Engine::warm(const NodeRef& grammar, std::string_view output, Caller& caller) {
  caller.will_wait();
  vocabulary_->check_grammar(grammar);
  while (waiting_) std::this_thread::yield();
  Session session(*this, caller);
  session->admit(grammar);
  const State* state = session->parser.after_bytes(session->start(grammar), output);
  session->allowed(state);
  session->arena.prepare_chunk();
  return state != session->parser.dead();
}

void Engine::clear(Caller& caller) {
  std::shared_ptr<Generation> retired;
  Session session(*this, caller);
  retired = renew();
}

}  // namespace gramask
