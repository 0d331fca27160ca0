// The bindings turn each of these into the Python exception of the same name.
#pragma once

#include <stdexcept>

namespace gramask {

struct GrammarError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct VocabularyError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct LimitError : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace gramask
