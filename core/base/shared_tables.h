// What the threads of one cache have in common.
//
// Each thread has a parser, a mask cache and so on of its own, with its own arena and scratch. Only
// the contents of their tables are shared. All threads build those objects in the same order, so
// the nth table that each asks for is the same one.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

namespace gramask {

class SharedTables {
 public:
  // One thread at a time, while it builds its objects.
  template <class T>
  T& at(size_t index) {
    if (index == tables_.size()) tables_.push_back(std::make_shared<T>());
    return *static_cast<T*>(tables_[index].get());
  }

 private:
  std::vector<std::shared_ptr<void>> tables_;
};

}  // namespace gramask
