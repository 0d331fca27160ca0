// Fields of shared objects that are filled in later, and read without a lock.
//
// A store releases and a load acquires, so whoever sees a pointer sees the finished object. Two
// threads may compute one field at once; either result serves.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

namespace gramask {

// Unlike std::atomic it can be copied, as long as no other thread sees it yet.
template <class T>
class Published {
 public:
  constexpr Published(T value = {}) : value_(value) {}

  operator T() const { return __atomic_load_n(&value_, __ATOMIC_ACQUIRE); }
  T operator->() const { return *this; }
  T operator=(T value) const { return __atomic_store_n(&value_, value, __ATOMIC_RELEASE), value; }
  T operator=(T value) { return std::as_const(*this) = value; }

  // False if the value is not `expected`, which then becomes that value.
  bool replace(T& expected, T value) const {
    return __atomic_compare_exchange_n(&value_, &expected, value, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
  }
  // For where all threads must agree on one result: gives the first that was set.
  T set_once(T value) const {
    T first{};
    return replace(first, value) ? value : first;
  }

 private:
  mutable T value_;
};

// A list that is set once. Every thread that sets it gives one of the same length.
template <class T>
class PublishedList {
 public:
  bool is_set() const { return data_; }
  std::span<const T> set_once(std::span<const T> list) const {
    static constexpr T kNowhere{};
    size_ = uint32_t(list.size());
    return {data_.set_once(list.empty() ? &kNowhere : list.data()), list.size()};
  }

  const T* begin() const { return data_; }
  const T* end() const { return begin() + size_; }
  operator std::span<const T>() const { return {begin(), size_t{size_}}; }

 private:
  Published<const T*> data_;
  Published<uint32_t> size_;
};

}  // namespace gramask
