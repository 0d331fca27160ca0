// A checked view of the caller's mask array.
#pragma once

#include <nanobind/ndarray.h>

#include <string>

#include "bindings/bindings.h"
#include "vocabulary/vocabulary.h"

namespace gramask {

// Made and destroyed with the GIL held. It keeps the memory from being freed or resized.
class MaskView {
 public:
  MaskView(nb::handle mask, size_t min_words) {
    if (PyObject_CheckBuffer(mask.ptr())) {
      read_buffer(mask);
    } else {
      read_tensor(mask);
    }
    if (words_ >= min_words && reinterpret_cast<uintptr_t>(data_) % 4 == 0 && row_bytes_ % 4 == 0)
      return;
    release();
    throw UsageError(
        "the mask must be a writable int32 array on the CPU, with contiguous rows of " +
        std::to_string(min_words) + " words or more; make it with allocate_mask");
  }
  MaskView(const MaskView&) = delete;
  ~MaskView() { release(); }

  size_t words() const { return words_; }

  MaskWord* row(int64_t index) const {
    if (index < 0 || size_t(index) >= rows_)
      throw UsageError("row " + std::to_string(index) + " is outside the mask's " +
                       std::to_string(rows_) + " rows");
    return reinterpret_cast<MaskWord*>(data_ + index * row_bytes_);
  }

 private:
  // The buffer protocol is several times quicker than DLPack. What does not fit leaves no words.
  void read_buffer(nb::handle mask) {
    if (PyObject_GetBuffer(mask.ptr(), &buffer_, PyBUF_RECORDS) != 0) return PyErr_Clear();
    const int last = buffer_.ndim - 1;
    const std::string_view format = buffer_.format;
    const bool is_integer = format == "i" || format == "I" || format == "l" || format == "L";
    if (!is_integer || buffer_.itemsize != 4 || last < 0 || last > 1) return;
    if (buffer_.strides[last] != 4 && buffer_.shape[last] > 1) return;
    data_ = static_cast<char*>(buffer_.buf);
    rows_ = last ? buffer_.shape[0] : 1;
    row_bytes_ = last ? buffer_.strides[0] : 0;
    words_ = buffer_.shape[last];
  }

  void read_tensor(nb::handle mask) {
    if (!nb::try_cast(mask, tensor_, false) || tensor_.ndim() < 1 || tensor_.ndim() > 2) return;
    const size_t last = tensor_.ndim() - 1;
    if (tensor_.stride(last) != 1 && tensor_.shape(last) > 1) return;
    data_ = reinterpret_cast<char*>(tensor_.data());
    rows_ = last ? tensor_.shape(0) : 1;
    row_bytes_ = last ? 4 * tensor_.stride(0) : 0;
    words_ = tensor_.shape(last);
  }

  void release() {
    if (buffer_.obj) PyBuffer_Release(&buffer_);
  }

  Py_buffer buffer_{};
  nb::ndarray<int32_t, nb::device::cpu> tensor_;
  char* data_ = nullptr;
  size_t rows_ = 0, words_ = 0;
  ptrdiff_t row_bytes_ = 0;
};

}  // namespace gramask
