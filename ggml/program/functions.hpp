// The functions of single elements. Adding one takes a name here and a case in evaluate.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>

namespace tandem::ggml {

enum class unary_function : uint8_t {
  identity,
  abs,
  affine, ///< x * constants[0] + constants[1]
  ceil,
  clamp, ///< To constants[0] ... constants[1].
  cos,
  elu,
  exp,
  expm1,
  floor,
  gelu,
  gelu_erf,
  gelu_quick,
  hard_sigmoid,
  hard_swish,
  leaky_relu,    ///< With the slope constants[0].
  limited_swish, ///< With the steepness constants[0], of min(x, constants[1]).
  log,
  negate,
  relu,
  round,
  sigmoid,
  sigmoid_slope,
  sign,
  silu,
  silu_slope,
  sin,
  softplus,
  sqrt,
  square,
  step,
  tanh,
  trunc,
  xielu, ///< With the factors below and above zero, the slope, and the limit of the exponent.
};

enum class binary_function : uint8_t {
  none,
  add,
  subtract,
  multiply,
  divide,
  clamped_gate, ///< x * y, with y held within constants[1] of zero.
  limited_gate, ///< x * (1 + y), with y held within constants[1] of zero.
};

using function_constants = std::array<float, 4>;

inline constexpr float unlimited = std::numeric_limits<float>::infinity();

/// The functions that are cheap enough for an epilogue, in one form.
struct activation {
  enum class form : uint8_t {
    none,
    swish,   ///< y * sigmoid(y * (linear + cubic * y * y)), with y = min(x, limit)
    sigmoid, ///< The second of those factors alone.
    relu,
    exact_gelu,
  };

  form kind = form::none;
  float linear = 1;
  float limit = unlimited;
  float cubic = 0;

  [[nodiscard]] bool exists() const { return kind != form::none; }
};

inline std::optional<activation> activation_of(unary_function function,
                                               const function_constants &constants) {
  using enum activation::form;
  constexpr float gelu_slope = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  switch (function) {
  case unary_function::gelu:
    return activation{swish, gelu_slope, unlimited, gelu_slope * 0.044715F};
  case unary_function::gelu_erf:
    return activation{exact_gelu};
  case unary_function::gelu_quick:
    return activation{swish, 1.702F};
  case unary_function::limited_swish:
    return activation{swish, constants[0], constants[1]};
  case unary_function::relu:
    return activation{relu};
  case unary_function::sigmoid:
    return activation{sigmoid};
  case unary_function::silu:
    return activation{swish};
  default:
    return std::nullopt;
  }
}

} // namespace tandem::ggml
