// The weighted sum of the results of a token's experts.
#pragma once

#include "kernels/tuned/stream.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

/// All operands are contiguous. The destination may be exactly the residual.
struct expert_mix {
  const float *results = nullptr;  ///< [token][route][width]
  const float *shares = nullptr;   ///< [token][route]
  const float *residual = nullptr; ///< optional
  float *destination = nullptr;
  std::int64_t width = 0;
  std::int64_t routes_per_token = 0;
  std::int64_t tokens = 0;
};

bool serves(const expert_mix &work);
void enqueue(stream &stream, const expert_mix &work, void *scratch);

} // namespace tandem::ggml::tuned
