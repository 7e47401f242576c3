// The quick forms of single-precision maths: `native` is whatever the hardware has, and
// `half_precision` keeps at least ten bits.
#pragma once

#include <sycl/math_functions.hpp>
#include <tandem/abi/builtins.h>

namespace sycl {
namespace native {

#define TANDEM_NATIVE(name, parameters, value)                                                     \
  TANDEM_SCALAR_FUNCTION float name parameters noexcept { return value; }                          \
  TANDEM_VECTOR_FUNCTION(floating_vector, name)
TANDEM_NATIVE(exp2, (float x), __tandem_approximate(TANDEM_APPROXIMATE_EXP2, x))
TANDEM_NATIVE(log2, (float x), __tandem_approximate(TANDEM_APPROXIMATE_LOG2, x))
TANDEM_NATIVE(recip, (float x), __tandem_approximate(TANDEM_APPROXIMATE_RECIPROCAL, x))
TANDEM_NATIVE(sqrt, (float x), __tandem_approximate(TANDEM_APPROXIMATE_SQRT, x))
TANDEM_NATIVE(rsqrt, (float x), __tandem_approximate(TANDEM_APPROXIMATE_RSQRT, x))
TANDEM_NATIVE(sin, (float x), __tandem_approximate(TANDEM_APPROXIMATE_SIN, x))
TANDEM_NATIVE(cos, (float x), __tandem_approximate(TANDEM_APPROXIMATE_COS, x))
TANDEM_NATIVE(divide, (float x, float y), recip(y) * x)
TANDEM_NATIVE(tan, (float x), divide(sin(x), cos(x)))
TANDEM_NATIVE(exp, (float x), exp2(1.442695041F * x))
TANDEM_NATIVE(exp10, (float x), exp2(3.321928095F * x))
TANDEM_NATIVE(log, (float x), 0.693147181F * log2(x))
TANDEM_NATIVE(log10, (float x), 0.301029996F * log2(x))
TANDEM_NATIVE(powr, (float x, float y), exp2(log2(x) * y))
#undef TANDEM_NATIVE

} // namespace native

namespace half_precision {

using native::exp;
using native::exp10;
using native::exp2;
using native::rsqrt;
using native::sqrt;

// The hardware's forms of these lose every bit near a zero, or far from the origin.
using sycl::cos;
using sycl::log;
using sycl::log10;
using sycl::log2;
using sycl::powr;
using sycl::sin;
using sycl::tan;

TANDEM_SCALAR_FUNCTION float divide(float x, float y) noexcept { return x / y; }
TANDEM_VECTOR_FUNCTION(floating_vector, divide)
TANDEM_SCALAR_FUNCTION float recip(float x) noexcept { return 1 / x; }
TANDEM_VECTOR_FUNCTION(floating_vector, recip)

} // namespace half_precision
} // namespace sycl
