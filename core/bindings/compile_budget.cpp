#include "bindings/compile_budget.h"

#include "automata/decide.h"

namespace gramask {
namespace {

// Python counts about one unit a microsecond. A search fills new memory, so its units are slow.
constexpr uint64_t kWorkPerUnit = 64;
constexpr uint64_t kWorkPerCall = 16, kWorkPerPayment = 16 * kWorkPerUnit;

// These live as long as the process.
nb::handle current_budget, spend_name, left_name, matcher_name;

// Most matches cost a fraction of a unit, so their work is gathered here.
struct BudgetedMatcher {
  TextMatcher matcher;
  uint64_t unpaid = 0;
  bool is_busy = false;
};

}  // namespace

CompileBudget::CompileBudget() {
  PyObject* value = nullptr;
  if (PyContextVar_Get(current_budget.ptr(), nullptr, &value) < 0) throw nb::python_error();
  budget_ = nb::steal(value);
}

uint64_t CompileBudget::work_left() const {
  if (budget_.is_none()) return UINT64_MAX;
  const auto left = nb::cast<int64_t>(nb::getattr(budget_, left_name));
  return std::clamp<int64_t>(left, 0, UINT32_MAX) * kWorkPerUnit;
}

void CompileBudget::spend(uint64_t work) {
  if (!budget_.is_none()) budget_.attr(spend_name)(1 + work / kWorkPerUnit);
}

bool CompileBudget::matches(const NodeRef& regular, std::string_view text) {
  if (budget_.is_none()) {
    PythonCaller caller;
    return gramask::matches(regular, text, caller);
  }
  nb::object held = nb::getattr(budget_, matcher_name);
  // A copy of the context may be matching on another thread.
  if (held.is_none() || nb::inst_ptr<BudgetedMatcher>(held)->is_busy) {
    held = nb::cast(new BudgetedMatcher, nb::rv_policy::take_ownership);
    nb::setattr(budget_, matcher_name, held);
  }
  BudgetedMatcher& own = *nb::inst_ptr<BudgetedMatcher>(held);
  Allowance allowance{.spent = own.unpaid + kWorkPerCall};
  bool answer;
  own.is_busy = true;  // and so it stays, if this throws
  try {
    PythonCaller caller;
    allowance.caller = &caller;
    answer = own.matcher.matches(regular, text, allowance);
  } catch (const LimitError&) {
    spend(allowance.spent);
    throw;
  }
  own.is_busy = false;
  own.unpaid = allowance.spent % kWorkPerPayment;
  if (const uint64_t due = allowance.spent - own.unpaid)
    budget_.attr(spend_name)(due / kWorkPerUnit);
  return answer;
}

void bind_compile_budget(nb::module_& module) {
  spend_name = PyUnicode_InternFromString("spend");
  left_name = PyUnicode_InternFromString("left");
  matcher_name = PyUnicode_InternFromString("text_matcher");
  current_budget = PyContextVar_New("compile budget", Py_None);
  module.attr("compile_budget") = current_budget;
  nb::class_<BudgetedMatcher>(module, "_TextMatcher", nb::is_final());
}

}  // namespace gramask
