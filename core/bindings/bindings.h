// What the bindings share: the handling of the GIL, and the parts of the module.
#pragma once

#include <nanobind/nanobind.h>
#include <pthread.h>
#include <unistd.h>

#include <optional>
#include <utility>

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
// Whoever waits for a matcher's lock has given up the GIL first, so the two cannot deadlock.
class PythonCaller final : public Caller {
 public:
  PythonCaller() = default;
  PythonCaller(const PythonCaller&) = delete;
  ~PythonCaller() { take_gil(); }

  void will_wait() override {
    if (!saved_) saved_ = PyEval_SaveThread();
  }

  // Runs the handlers of pending signals, and throws what they raise. Only the main thread has
  // any. Like a call to the host, this may take the GIL under a matcher's lock.
  void poll() override {
    if (PyThread_get_thread_ident() != main_thread) return;
    const bool was_released = saved_;
    take_gil();
    std::optional<nb::python_error> raised;
    if (PyErr_CheckSignals() != 0) raised.emplace();
    if (was_released) will_wait();
    if (raised) throw std::move(*raised);
  }

  static void find_main_thread() {
    main_thread = nb::cast<unsigned long>(
        nb::module_::import_("threading").attr("main_thread")().attr("ident"));
    pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  }

 private:
  void take_gil() {
    if (saved_) or_sleep([&] { PyEval_RestoreThread(std::exchange(saved_, nullptr)); });
  }

  static inline unsigned long main_thread = 0;
  PyThreadState* saved_ = nullptr;
};

// The keywords of a ValueSyntax, in the order of its enums.
inline constexpr const char* kRoleNames[] = {"blanks",       "skipped",     "separators",
                                             "list_openers", "map_openers", "closers"};
inline constexpr const char* kNumberNames[] = {"text", "double", "decimal"};

void bind_compile_budget(nb::module_& module);
void bind_nodes(nb::module_& module);
void bind_describe(nb::module_& module);
void bind_measures(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_logits(nb::module_& module);

}  // namespace gramask
