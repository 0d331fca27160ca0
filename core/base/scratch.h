// A temporary list on top of a shared stack, so that recursive code allocates nothing.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace gramask {

// Only the newest Scratch on a stack may grow. Growth invalidates every `values()` of that stack.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::vector<T>& stack) : stack_(stack), base_(stack.size()) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { truncate(0); }

  void push(const T& value) { stack_.push_back(value); }
  void append(std::span<const T> values) {
    for (const T& value : values) stack_.push_back(value);
  }
  T pop() {
    T last = stack_.back();
    stack_.pop_back();
    return last;
  }
  void truncate(size_t size) { stack_.erase(stack_.begin() + base_ + size, stack_.end()); }

  size_t size() const { return stack_.size() - base_; }
  bool empty() const { return size() == 0; }
  T& operator[](size_t index) { return stack_[base_ + index]; }
  std::span<T> values() { return {stack_.data() + base_, size()}; }

  template <class Key>
  void sort_unique(Key key) {
    if (size() < 2) return;
    std::ranges::sort(values(), {}, key);
    truncate(size() - std::ranges::unique(values(), {}, key).size());
  }

 private:
  std::vector<T>& stack_;
  const size_t base_;
};

// Interned objects are ordered by when they were made, which unlike an address is repeatable.
inline constexpr auto by_serial = [](const auto* object) { return object->serial; };

}  // namespace gramask
