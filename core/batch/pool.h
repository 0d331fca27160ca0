// The process's worker threads. They start on first use, and sleep between batches.
#pragma once

#include <functional>

namespace gramask {

// Waking takes a while, so a caller can ask for it before its work is ready.
void rouse_workers(size_t threads);

// Calls `work(0)` on this thread, and meanwhile `work(i)` on up to `threads - 1` others that are
// free. So `work(0)` alone must be able to finish the job. `work` must not throw.
void run_together(size_t threads, const std::function<void(size_t)>& work);

}  // namespace gramask
