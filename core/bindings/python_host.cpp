// The core calls these with or without the GIL, and under no lock but that of their own matcher.
// Whoever waits for that lock has given up the GIL first, so taking it here cannot deadlock.
#include "bindings/python_host.h"

#include <atomic>

namespace gramask {
namespace {

// A list without a lock, which `fork()` could leave held.
struct Released {
  PyObject* object;
  Released* next;
};

std::atomic<Released*> released{nullptr};

nb::str text_of(std::string_view bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace");
  if (!text) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

NodeRef node_of(const nb::object& answer) {
  if (!nb::isinstance<NodeRef>(answer)) throw GrammarError("a slot's function must give a node");
  return *nb::inst_ptr<NodeRef>(answer);
}

struct Gil {
  const PyGILState_STATE before = or_sleep([] {
    // A worker of the pool keeps its thread state: making one costs more than most calls do.
    if (!PyGILState_GetThisThreadState()) PyGILState_Ensure(), PyEval_SaveThread();
    return PyGILState_Ensure();
  });

  ~Gil() { PyGILState_Release(before); }
};

nb::object invoke(Host::Callback call, nb::handle first, nb::handle second = {}) {
  PyObject* items[] = {object_of(call.runner).ptr(), object_of(call.function).ptr(), first.ptr(),
                       second.ptr()};
  const auto used = std::span(items).first(second ? 4 : 3).subspan(call.runner ? 0 : 1);
  PyObject* result =
      or_sleep([&] { return PyObject_Vectorcall(used[0], &used[1], used.size() - 1, nullptr); });
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

class PythonHost final : public Host {
 public:
  void retain(Foreign object) override { object_of(object).inc_ref(); }

  void release(Foreign object) override {
    auto* entry = new Released{static_cast<PyObject*>(object), nullptr};
    Released* first = released.load();
    do entry->next = first;
    while (!released.compare_exchange_weak(first, entry));
    if (!first && Py_IsInitialized())
      Py_AddPendingCall([](void*) { return drop_released_objects(), 0; }, nullptr);
  }

  bool equal(Foreign a, Foreign b) override {
    const Gil gil;
    PyObject *first = object_of(a).ptr(), *second = object_of(b).ptr();
    if (Py_TYPE(first) != Py_TYPE(second)) return false;
    const int verdict = or_sleep([&] { return PyObject_RichCompareBool(first, second, Py_EQ); });
    if (verdict < 0) throw nb::python_error();
    return verdict;
  }

  Value update(Callback call, Foreign environment, std::string_view text) override {
    const Gil gil;
    nb::object value = invoke(call, object_of(environment), text_of(text));
    if (value.is_none()) return {};
    const Py_hash_t hash = or_sleep([&] { return PyObject_Hash(value.ptr()); });
    if (hash != -1) return {value.release().ptr(), uint64_t(hash)};
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error();
    PyErr_Clear();
    throw GrammarError(std::string("an environment must be immutable and hashable, but an update "
                                   "gave a ") +
                       Py_TYPE(value.ptr())->tp_name + " that is not");
  }

  NodeRef slot(Callback call, Foreign environment) override {
    const Gil gil;
    return node_of(invoke(call, object_of(environment)));
  }
};

}  // namespace

void install_python_host() { host = new PythonHost; }

void drop_released_objects() {
  if (!released.load(std::memory_order_relaxed)) return;
  for (Released* entry = released.exchange(nullptr); entry;
       delete std::exchange(entry, entry->next))
    Py_DECREF(entry->object);
}

}  // namespace gramask
