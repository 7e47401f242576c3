// From a token's activations to its experts and their shares.
#pragma once

#include "kernels/tuned/stream.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

/// normed = RMS norm of the input times `norm_weight`; scores = softmax or sigmoid of
/// weights * normed. All operands are contiguous, and no result overlaps an input.
struct router {
  const float *input = nullptr;
  const float *norm_weight = nullptr;
  float norm_epsilon = 0;
  const float *weights = nullptr; ///< [expert][depth]
  std::int64_t depth = 0;
  std::int64_t experts = 0;
  std::int64_t tokens = 0;
  std::int64_t routes_per_token = 0;

  bool uses_sigmoid = false;
  /// Whether the best scores are divided by their sum, which is first clamped to these bounds.
  bool normalises = false;
  float least_sum = -__builtin_inff();
  float most_sum = __builtin_inff();
  float scale = 1;

  float *normed = nullptr;
  std::int32_t *ranking = nullptr; ///< [token][expert], the best first
  float *shares = nullptr;         ///< [token][route]
};

bool serves(const router &work);
std::int64_t scratch_bytes(const router &work);
void enqueue(stream &stream, const router &work, void *scratch);

} // namespace tandem::ggml::tuned
