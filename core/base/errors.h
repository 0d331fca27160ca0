// The bindings turn each of these into the Python exception of the same name.
#pragma once

#include <stdexcept>
#include <string>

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
  explicit LimitError(const std::string& message, const char* limit = nullptr)
      : runtime_error(message), limit(limit) {}

  const char* limit;  // the field of Python's `Limits`; null for a bound that cannot be set
};

}  // namespace gramask
