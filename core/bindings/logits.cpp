#include "masks/logits.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "bindings/bindings.h"

namespace gramask {
namespace {

using Matrix = nb::ndarray<nb::ndim<2>, nb::device::cpu>;
using Mask = nb::ndarray<nb::ro, int32_t, nb::ndim<2>, nb::device::cpu>;

constexpr size_t kMinLogitsToReleaseTheGil = 1 << 19;

// Zero for a format that is not known.
uint64_t minus_infinity(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  if (type.code == uint8_t(Code::Bfloat)) return type.bits == 16 ? 0xFF80 : 0;
  if (type.code != uint8_t(Code::Float)) return 0;
  return type.bits == 16   ? 0xFC00
         : type.bits == 32 ? 0xFF800000
         : type.bits == 64 ? 0xFFFull << 52
                           : 0;
}

bool can_copy(const Matrix& from, const Matrix& to) {
  return from.dtype() == to.dtype() && from.shape(0) == to.shape(0) &&
         from.shape(1) == to.shape(1) && from.stride(1) == 1 && to.stride(1) == 1;
}

bool apply(nb::handle logits_object, nb::handle mask_object,
           const std::optional<std::vector<size_t>>& rows, nb::handle source_object) {
  Matrix logits;
  Mask mask;
  if (!nb::try_cast(logits_object, logits, false) || !nb::try_cast(mask_object, mask, false))
    return false;
  Matrix source = logits;
  if (!source_object.is_none() &&
      (!nb::try_cast(source_object, source, false) || !can_copy(source, logits)))
    return false;
  const uint64_t barred = minus_infinity(logits.dtype());
  if (!barred || (mask.stride(1) != 1 && mask.shape(1) > 1)) return false;
  if (reinterpret_cast<uintptr_t>(mask.data()) % sizeof(MaskWord)) return false;
  const size_t shared = std::min(logits.shape(0), mask.shape(0)),
               count = rows ? rows->size() : shared;
  if (rows && std::ranges::any_of(*rows, [&](size_t row) { return row >= shared; })) return false;

  PythonCaller caller;
  if (count * logits.shape(1) >= kMinLogitsToReleaseTheGil) caller.will_wait();
  const ptrdiff_t size = logits.itemsize();
  for (size_t i = 0; i < count; ++i) {
    const ptrdiff_t row = rows ? (*rows)[i] : i;
    apply_mask(
        {static_cast<char*>(logits.data()) + row * logits.stride(0) * size,
         static_cast<char*>(source.data()) + row * source.stride(0) * size, logits.shape(1),
         size_t(size), logits.stride(1) * size, barred},
        {reinterpret_cast<const MaskWord*>(mask.data() + row * mask.stride(0)), mask.shape(1)});
  }
  return true;
}

}  // namespace

void bind_logits(nb::module_& module) {
  using namespace nb::literals;
  module.def("apply_mask", apply, "logits"_a, "mask"_a, "rows"_a.none(), "source"_a = nb::none());
}

}  // namespace gramask
