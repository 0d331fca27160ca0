#include "batch/batch.h"

#include "batch/pool.h"

namespace gramask {
namespace {

constexpr size_t kMinEntriesForAThread = 12;  // fewer are done before it has woken

// A run of entries. Each thread begins with its own, and so meets the same matchers at every step.
struct alignas(64) Share {
  std::atomic<size_t> next;
  size_t end;
};

struct PoolThread final : Caller {};

}  // namespace

size_t threads_for(const Matcher& first, size_t entries) {
  return std::clamp<size_t>(entries / kMinEntriesForAThread, 1, first.engine().options().threads);
}

Failures for_each_matcher(List<Matcher*> matchers, Caller& caller,
                          const std::function<void(size_t, Caller&)>& visit) {
  const auto first = std::ranges::find_if(matchers, std::identity());
  const size_t threads = first == matchers.end() ? 1 : threads_for(**first, matchers.size());
  std::vector<Share> shares(threads);
  for (size_t i = 0; i < threads; ++i)
    shares[i].next = i * matchers.size() / threads,
    shares[i].end = (i + 1) * matchers.size() / threads;
  if (matchers.size() >= kMinEntriesForAThread) caller.will_wait();

  Failures failures;
  std::mutex failures_mutex;
  run_together(threads, [&](size_t seat) {
    PoolThread pool_thread;
    for (size_t turn = 0; turn < threads; ++turn) {
      Share& share = shares[(seat + turn) % threads];
      for (size_t at; (at = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end;) {
        try {
          if (matchers[at]) visit(at, seat ? pool_thread : caller);
        } catch (const std::exception&) {
          std::lock_guard lock(failures_mutex);
          failures.emplace_back(at, std::current_exception());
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
