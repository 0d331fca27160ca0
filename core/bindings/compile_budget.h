// Charges the core's work to the compilation in progress; see `_util/compile_budget.py`.
#pragma once

#include <optional>
#include <string_view>

#include "bindings/bindings.h"
#include "nodes/node.h"

namespace gramask {

// The budget of the calling context. Where there is none, work is unlimited and free.
class CompileBudget {
 public:
  CompileBudget();

  // Runs `search(allowance)`, without the GIL if it is long. A spent budget's error comes before
  // the search's own.
  auto run(auto search) {
    Allowance allowance{.limit = work_left()};
    const auto with_caller = [&] {
      PythonCaller caller;
      allowance.caller = &caller;
      return search(allowance);
    };
    std::optional<decltype(with_caller())> answer;
    try {
      answer = with_caller();
    } catch (const LimitError&) {
      spend(allowance.spent);
      throw;
    }
    spend(allowance.spent);
    return std::move(*answer);
  }

  bool matches(const NodeRef& regular, std::string_view text);

  void spend(uint64_t work);

 private:
  uint64_t work_left() const;

  nb::object budget_;
};

}  // namespace gramask
