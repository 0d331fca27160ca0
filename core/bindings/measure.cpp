// Sizes that limits are checked against. Every request pays for these, so they are native.
#include <nanobind/stl/pair.h>

#include <unordered_set>

#include "bindings/bindings.h"
#include "nodes/node.h"

namespace gramask {
namespace {

std::pair<size_t, size_t> measure(nb::handle data, size_t max_size, size_t max_depth) {
  size_t size = 0, deepest = 0;
  std::vector<std::pair<PyObject*, size_t>> pending;  // borrowed: no Python code runs meanwhile
  const auto visit = [&](PyObject* value, size_t depth) {
    if (PyUnicode_Check(value)) size += PyUnicode_GetLength(value);
    if (PyDict_Check(value) || PyList_Check(value) || PyTuple_Check(value))
      pending.emplace_back(value, depth + 1);
  };
  visit(data.ptr(), 0);
  while (!pending.empty() && size <= max_size && deepest <= max_depth) {
    const auto [holder, depth] = pending.back();
    pending.pop_back();
    deepest = std::max(deepest, depth);
    if (PyDict_Check(holder)) {
      PyObject *key, *value;
      for (Py_ssize_t at = 0; PyDict_Next(holder, &at, &key, &value); ++size)
        visit(key, depth), visit(value, depth);
    } else {
      for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(holder); ++i, ++size)
        visit(PySequence_Fast_GET_ITEM(holder, i), depth);
    }
  }
  return {size, deepest};
}

size_t count_colons(nb::handle data) {
  size_t count = 0;
  for (std::vector<PyObject*> pending{data.ptr()}; !pending.empty();) {
    PyObject* next = pending.back();
    pending.pop_back();
    if (PyUnicode_Check(next)) {
      const Py_ssize_t end = PyUnicode_GetLength(next);
      for (Py_ssize_t at = 0; (at = PyUnicode_FindChar(next, ':', at, end, 1)) >= 0; ++at) ++count;
    } else if (PyDict_Check(next)) {
      PyObject *key, *value;
      for (Py_ssize_t at = 0; PyDict_Next(next, &at, &key, &value); ++count)
        pending.push_back(key), pending.push_back(value);
    } else if (PyList_Check(next)) {
      for (Py_ssize_t i = 0; i < PyList_GET_SIZE(next); ++i)
        pending.push_back(PyList_GET_ITEM(next, i));
    }
  }
  return count;
}

bool is_larger(const NodeRef& grammar, uint64_t max) {
  if (grammar->weight <= max && grammar->weight != kUnbounded) return false;
  uint64_t weight = 0;
  std::unordered_set<const Node*> seen{grammar};
  for (std::vector<const Node*> pending{grammar}; !pending.empty() && weight <= max;) {
    const Node* node = pending.back();
    pending.pop_back();
    weight += node->own_weight();
    for (const Node* child : node->children)
      if (seen.insert(child).second) pending.push_back(child);
  }
  return weight > max;
}

}  // namespace

void bind_measures(nb::module_& module) {
  module.def("measure", measure, nb::arg().none(), nb::arg(), nb::arg());
  module.def("count_colons", count_colons, nb::arg().none());
  module.def("is_larger", is_larger);
}

}  // namespace gramask
