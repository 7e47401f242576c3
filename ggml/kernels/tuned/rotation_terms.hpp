#pragma once

#include <cstdint>

namespace tandem::ggml::tuned {

/// ggml's ROPE in its plain and NeoX modes.
struct rotation {
  const std::int32_t *positions = nullptr;  ///< one for each token
  const float *frequency_factors = nullptr; ///< optional
  int head_size = 0;
  int rotated_size = 0;
  bool split_halves = false; ///< NeoX
  int original_context = 0;
  float frequency_base = 0;
  float frequency_scale = 1;
  float extrapolation = 0;
  float attention_factor = 1;
  float beta_fast = 0;
  float beta_slow = 0;
};

/// Pair `i` of a head turns by position * 2^(i * exponent_step) / frequency_factors[i], blended by
/// YaRN's ramp.
struct rotation_terms {
  const std::int32_t *positions;
  const float *frequency_factors;
  std::uint32_t head_size;
  std::uint32_t rotated_pairs;
  bool split_halves;
  float exponent_step;
  float frequency_scale;
  float extrapolation;
  float ramp_start;
  float ramp_slope;
  float magnitude;
};

rotation_terms terms_of(const rotation &rope);

} // namespace tandem::ggml::tuned
