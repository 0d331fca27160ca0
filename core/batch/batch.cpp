#include "batch/batch.h"

#include "batch/pool.h"

namespace gramask {
namespace {

constexpr size_t kMinEntriesForAThread = 12;  // fewer are done before it has woken

// The entries of one engine.
struct alignas(64) Queue {
  const Engine* engine;
  std::vector<uint32_t> entries;
  size_t next = 0;
};

struct Worker final : Caller {};

}  // namespace

Failures for_each_matcher(List<Matcher*> matchers, Caller& caller,
                          const std::function<void(size_t, Caller&)>& visit) {
  std::vector<Queue> queues;
  size_t threads = 1;
  for (size_t i = 0; i < matchers.size(); ++i) {
    if (!matchers[i]) continue;
    const Engine* engine = &matchers[i]->engine();
    auto queue = std::ranges::find(queues, engine, &Queue::engine);
    if (queue == queues.end()) queue = queues.insert(queue, {engine});
    queue->entries.push_back(i);
    threads = std::max<size_t>(threads, engine->options().threads);
  }
  std::ranges::sort(queues, {}, &Queue::engine);  // so that a thread keeps meeting the same caches
  threads = std::min(threads, matchers.size() / kMinEntriesForAThread);
  if (matchers.size() >= kMinEntriesForAThread) caller.will_wait();

  Failures failures;
  std::mutex failures_mutex;
  run_together(threads, [&](size_t seat) {
    Worker worker;
    const size_t first = seat ? std::max(seat, seat * queues.size() / threads) : 0;
    for (size_t turn = 0; turn < queues.size(); ++turn) {
      Queue& queue = queues[(first + turn) % queues.size()];
      for (size_t at;
           (at = __atomic_fetch_add(&queue.next, 1, __ATOMIC_RELAXED)) < queue.entries.size();) {
        try {
          visit(queue.entries[at], seat ? worker : caller);
        } catch (const std::exception&) {
          std::lock_guard lock(failures_mutex);
          failures.emplace_back(queue.entries[at], std::current_exception());
        }
      }
    }
  });
  std::ranges::sort(failures, {}, &Failures::value_type::first);
  return failures;
}

std::vector<bool> fill_draft_masks(Matcher& matcher, List<TokenId> drafts, List<int64_t> parents,
                                   List<MaskWord*> masks, Caller& caller) {
  std::vector<std::vector<size_t>> children(drafts.size() + 1);  // by mask, as is `path`
  for (size_t i = drafts.size(); i--;) children[parents[i] + 1].push_back(i);
  std::vector<bool> allowed(drafts.size());
  std::vector<size_t> path{0};
  matcher.fill_mask(masks[0], caller);
  try {
    while (path.size() > 1 || !children[0].empty()) {
      std::vector<size_t>& untried = children[path.back()];
      if (untried.empty()) {
        matcher.rollback(1, caller);
        path.pop_back();
        continue;
      }
      const size_t draft = untried.back();
      untried.pop_back();
      if (!(allowed[draft] = matcher.accept(drafts[draft], caller))) continue;
      path.push_back(draft + 1);
      matcher.fill_mask(masks[draft + 1], caller);
    }
  } catch (const std::exception&) {
    matcher.rollback(path.size() - 1, caller);
    throw;
  }
  return allowed;
}

}  // namespace gramask
