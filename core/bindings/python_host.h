// Implements `Host` with Python: the core calls the functions of actions through it.
#pragma once

#include "bindings/bindings.h"
#include "nodes/actions.h"

namespace gramask {

// Makes Python the core's host.
void install_python_host();

// Drops the references that the core has released. Needs the GIL, and none of the core's locks.
void drop_released_objects();

inline nb::handle object_of(Foreign object) {
  return object ? static_cast<PyObject*>(object) : Py_None;
}

}  // namespace gramask
