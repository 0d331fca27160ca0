#include "bindings/python_host.h"

namespace gramask {
namespace {

nb::object error_class(const char* name) {
  return nb::module_::import_("gramask.errors").attr(name);
}

void raise_in_python(const char* type, const std::exception& error) {
  PyErr_SetString(error_class(type).ptr(), error.what());
}

void raise_in_python(const LimitError& error) {
  const nb::object raised = error_class("LimitError")(error.what());
  if (error.limit) raised.attr("limit") = error.limit;
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const GrammarError& error) {
    raise_in_python("GrammarError", error);
  } catch (const VocabularyError& error) {
    raise_in_python("VocabularyError", error);
  } catch (const UsageError& error) {
    raise_in_python("UsageError", error);
  } catch (const LimitError& error) {
    raise_in_python(error);
  }
}

}  // namespace
}  // namespace gramask

NB_MODULE(_core, module) {
  nanobind::set_leak_warnings(false);  // front ends keep nodes in module-level caches
  nanobind::register_exception_translator(gramask::translate);
  gramask::install_python_host();
  gramask::PythonCaller::find_main_thread();
  gramask::bind_compile_budget(module);
  gramask::bind_nodes(module);
  gramask::bind_describe(module);
  gramask::bind_measures(module);
  gramask::bind_engine(module);
  gramask::bind_batch(module);
  gramask::bind_logits(module);
}
