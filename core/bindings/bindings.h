// What the bindings share: the handling of the GIL, and the parts of the module.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include "base/work.h"

namespace gramask {

namespace nb = nanobind;

// While Python exits, it ends a daemon thread that wants the GIL by unwinding its stack. Our frames
// would then use Python without the GIL, so such a thread sleeps instead. `call` must throw no
// exception of its own.
auto or_sleep(auto call) noexcept {
  try {
    return call();
  } catch (...) {
    for (;;) pause();
  }
}

// Keeps the GIL through a quick call, and gives it up for the rest of one that waits or runs long.
// The core's locks are all released before this takes the GIL back, so the two cannot deadlock.
class PythonCaller final : public Caller {
 public:
  PythonCaller() = default;
  PythonCaller(const PythonCaller&) = delete;
  ~PythonCaller() {
    if (saved_) or_sleep([&] { PyEval_RestoreThread(saved_); });
  }

  void will_wait() override {
    if (!saved_) saved_ = PyEval_SaveThread();
  }

 private:
  PyThreadState* saved_ = nullptr;
};

void bind_nodes(nb::module_& module);
void bind_describe(nb::module_& module);
void bind_measures(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_logits(nb::module_& module);

}  // namespace gramask
