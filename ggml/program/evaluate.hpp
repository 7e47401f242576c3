// What the functions of single elements compute, in a kernel.
#pragma once

#include "program/functions.hpp"

#include <sycl/sycl.hpp>

namespace tandem::ggml {

inline float sigmoid(float x) { return 1 / (1 + sycl::exp(-x)); }

inline float limit(float x, float low, float high) { return sycl::fmax(sycl::fmin(x, high), low); }

inline float hard_sigmoid(float x) { return limit((x + 3) / 6, 0, 1); }

// The usual approximation, using (1 + tanh(u)) / 2 = sigmoid(2u).
inline float gelu(float x) {
  constexpr float factor = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return x * sigmoid(factor * x * (1 + 0.044715F * x * x));
}

/// x times the normal distribution, whose tail is a fit to within 2e-7 of itself. The library's erf
/// branches four ways.
inline float exact_gelu(float x) {
  constexpr float terms[] = {0.276698917F,  -1.41620874F, 2.82860756F, -2.54610324F, 0.795098066F,
                             -0.267053276F, 0.538132608F, 1.43833637F, -2.64750814F};
  const float t = sycl::native::recip(1 + 0.4F * sycl::fabs(x));
  float power = 0;
#pragma unroll
  for (const float term : terms)
    power = power * t + term;
  const float tail = t * sycl::native::exp2(power - x * x * (std::numbers::log2e_v<float> / 2));
  return x * (x > 0 ? 1 - tail : tail);
}

/// Within a few units in the last place. The library's log1p waits for tables in memory.
inline float softplus(float x) {
  // log(1 + e) = 2 atanh(ratio), whose series is short, as the ratio is at most a third.
  const float e = sycl::exp(-sycl::fabs(x)), ratio = e * sycl::native::recip(2 + e);
  float series = 0;
#pragma unroll
  for (int power = 13; power > 0; power -= 2)
    series = series * (ratio * ratio) + 2 / static_cast<float>(power);
  return (x > 0 ? x : 0) + series * ratio;
}

inline float apply(unary_function function, float x, const function_constants &constants) {
  switch (function) {
  case unary_function::identity:
    break;
  case unary_function::abs:
    return sycl::fabs(x);
  case unary_function::affine:
    return x * constants[0] + constants[1];
  case unary_function::ceil:
    return sycl::ceil(x);
  case unary_function::clamp:
    return limit(x, constants[0], constants[1]);
  case unary_function::cos:
    return sycl::cos(x);
  case unary_function::elu:
    return x > 0 ? x : sycl::expm1(x);
  case unary_function::exp:
    return sycl::exp(x);
  case unary_function::expm1:
    return sycl::expm1(x);
  case unary_function::floor:
    return sycl::floor(x);
  case unary_function::gelu:
    return gelu(x);
  case unary_function::gelu_erf:
    return exact_gelu(x);
  case unary_function::gelu_quick:
    return x * sigmoid(1.702F * x);
  case unary_function::hard_sigmoid:
    return hard_sigmoid(x);
  case unary_function::hard_swish:
    return x * hard_sigmoid(x);
  case unary_function::leaky_relu:
    return x > 0 ? x : x * constants[0];
  case unary_function::limited_swish:
    return sycl::fmin(x, constants[1]) * sigmoid(constants[0] * sycl::fmin(x, constants[1]));
  case unary_function::log:
    return sycl::log(x);
  case unary_function::negate:
    return -x;
  case unary_function::relu:
    return x > 0 ? x : 0;
  case unary_function::round:
    return sycl::round(x);
  case unary_function::sigmoid:
    return sigmoid(x);
  case unary_function::sigmoid_slope:
    return sigmoid(x) * (1 - sigmoid(x));
  case unary_function::sign:
    return static_cast<float>(int{x > 0} - int{x < 0});
  case unary_function::silu:
    return x * sigmoid(x);
  case unary_function::silu_slope:
    return sigmoid(x) * (1 + x * (1 - sigmoid(x)));
  case unary_function::sin:
    return sycl::sin(x);
  case unary_function::softplus:
    return softplus(x);
  case unary_function::sqrt:
    return sycl::sqrt(x);
  case unary_function::square:
    return x * x;
  case unary_function::step:
    return x > 0 ? 1 : 0;
  case unary_function::tanh:
    return sycl::tanh(x);
  case unary_function::trunc:
    return sycl::trunc(x);
  case unary_function::xielu:
    return constants[2] * x + (x > 0
                                   ? constants[1] * x * x
                                   : constants[0] * (sycl::expm1(sycl::fmin(x, constants[3])) - x));
  }
  return x;
}

inline float apply(binary_function function, float x, float y,
                   const function_constants &constants) {
  switch (function) {
  case binary_function::none:
    break;
  case binary_function::add:
    return x + y;
  case binary_function::subtract:
    return x - y;
  case binary_function::multiply:
    return x * y;
  case binary_function::divide:
    return x / y;
  case binary_function::clamped_gate:
    return x * limit(y, -constants[1], constants[1]);
  case binary_function::limited_gate:
    return x * (1 + limit(y, -constants[1], constants[1]));
  }
  return x;
}

/// The values take turns, so that the code of all the functions stands once.
inline void apply(unary_function function, float (&x)[4], const function_constants &constants) {
#pragma nounroll
  for (int i = 0; i < 4; ++i) {
    const float value = apply(function, x[0], constants);
    x[0] = x[1], x[1] = x[2], x[2] = x[3], x[3] = value;
  }
}

/// One branch serves all the values.
template <int Count> void apply(const activation &function, float (&values)[Count]) {
  if (function.kind == activation::form::relu) {
#pragma unroll
    for (float &x : values)
      x = x > 0 ? x : 0;
  } else if (function.kind == activation::form::exact_gelu) [[unlikely]] {
#pragma unroll
    for (float &x : values)
      x = exact_gelu(x);
  } else if (function.exists()) {
    constexpr float log2_e = std::numbers::log2e_v<float>;
    const float linear = -log2_e * function.linear, cubic = -log2_e * function.cubic;
#pragma unroll
    for (float &x : values) {
      const float y = x > function.limit ? function.limit : x;
      const float square = sycl::fmin(y * y, 1e30F); // finite, as `cubic` may be zero
      const float share =
          sycl::native::recip(1 + sycl::native::exp2(y * (linear + cubic * square)));
      x = function.kind == activation::form::swish ? y * share : share;
    }
  }
}

} // namespace tandem::ggml
