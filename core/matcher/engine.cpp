#include "matcher/engine.h"

namespace gramask {
namespace {

std::atomic<uint32_t> generations{0};

// The bytes of the nodes that this generation has not counted yet.
size_t uncounted_bytes(const Node* grammar, uint32_t generation) {
  size_t bytes = 0;
  for (std::vector<const Node*> pending{grammar}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->charged_to.load(std::memory_order_relaxed) == generation) continue;
    node->charged_to.store(generation, std::memory_order_relaxed);
    bytes += node->bytes();
    pending.insert(pending.end(), node->children.begin(), node->children.end());
  }
  return bytes;
}

}  // namespace

Generation::Generation(const Vocabulary& vocabulary, const Options& options)
    : number(++generations),
      terms(arena, work),
      positions(arena, work, terms, vocabulary.longest_token()),
      parser(arena, work, terms, positions, vocabulary, options),
      sets(arena, work, vocabulary, options),
      masks(arena, work, terms, positions, parser, sets, vocabulary, vocabulary.ordinary(),
            options),
      closer(arena, work, terms, positions, parser, masks, sets, vocabulary, options) {}

const State* Generation::start(const NodeRef& grammar) {
  if (grammars.try_emplace(grammar, grammar).second) arena.charge(uncounted_bytes(grammar, number));
  return parser.start(positions.at(grammar, positions.done()));
}

Engine::Engine(std::shared_ptr<const Vocabulary> vocabulary, const Options& options)
    : vocabulary_(std::move(vocabulary)),
      options_(options),
      generation_(std::make_shared<Generation>(*vocabulary_, options_)) {}

// What live matchers need is no reason to evict, or they would be read again at every step.
bool Engine::is_full() const {
  return generation_->arena.bytes() >
         std::max(options_.cache_bytes, 2 * generation_->carried_bytes);
}

std::shared_ptr<Generation> Engine::renew() {
  retired_.hits += generation_->masks.step_lookups - generation_->masks.step_misses;
  retired_.misses += generation_->masks.step_misses;
  ++retired_.evictions;
  return std::exchange(generation_, std::make_shared<Generation>(*vocabulary_, options_));
}

Engine::Session::Session(Engine& engine, Caller& caller)
    : engine_(engine), lock_(engine.mutex_, std::try_to_lock) {
  if (!lock_) {
    caller.will_wait();
    lock_.lock();
  }
  if (engine.is_full()) {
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
  stats.hits += session->masks.step_lookups - session->masks.step_misses;
  stats.misses += session->masks.step_misses;
  stats.bytes = session->arena.bytes();
  return stats;
}

void Engine::clear(Caller& caller) {
  std::shared_ptr<Generation> retired;
  Session session(*this, caller);
  retired = renew();
}

}  // namespace gramask
