// Maths on a bfloat16, computed in float.
#pragma once

#include <sycl/ext/oneapi/bfloat16.hpp>
#include <sycl/math_functions.hpp>

namespace sycl::detail {
template <typename T> using if_bfloat16 = require<std::is_same_v<T, ext::oneapi::bfloat16>>;
} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

#define TANDEM_BFLOAT_FUNCTION(name)                                                               \
  template <typename T, typename... Others, sycl::detail::if_bfloat16<T> = 0>                      \
  T name(T x, Others... others) noexcept {                                                         \
    return sycl::name(float(x), float(others)...);                                                 \
  }
TANDEM_BFLOAT_FUNCTION(ceil)
TANDEM_BFLOAT_FUNCTION(cos)
TANDEM_BFLOAT_FUNCTION(exp)
TANDEM_BFLOAT_FUNCTION(exp10)
TANDEM_BFLOAT_FUNCTION(exp2)
TANDEM_BFLOAT_FUNCTION(fabs)
TANDEM_BFLOAT_FUNCTION(floor)
TANDEM_BFLOAT_FUNCTION(fma)
TANDEM_BFLOAT_FUNCTION(fmax)
TANDEM_BFLOAT_FUNCTION(fmin)
TANDEM_BFLOAT_FUNCTION(log)
TANDEM_BFLOAT_FUNCTION(log10)
TANDEM_BFLOAT_FUNCTION(log2)
TANDEM_BFLOAT_FUNCTION(rint)
TANDEM_BFLOAT_FUNCTION(rsqrt)
TANDEM_BFLOAT_FUNCTION(sin)
TANDEM_BFLOAT_FUNCTION(sqrt)
TANDEM_BFLOAT_FUNCTION(tanh)
TANDEM_BFLOAT_FUNCTION(trunc)
#undef TANDEM_BFLOAT_FUNCTION

template <typename T, sycl::detail::if_bfloat16<T> = 0> bool isnan(T x) noexcept {
  return __builtin_isnan(float(x));
}

} // namespace sycl::ext::oneapi::experimental
