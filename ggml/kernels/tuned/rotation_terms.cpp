#include "kernels/tuned/rotation_terms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tandem::ggml::tuned {

rotation_terms terms_of(const rotation &rope) {
  const auto size = static_cast<float>(rope.rotated_size);
  rotation_terms terms{rope.positions,
                       rope.frequency_factors,
                       static_cast<std::uint32_t>(rope.head_size),
                       static_cast<std::uint32_t>(rope.rotated_size / 2),
                       rope.split_halves,
                       -2 * std::log2(rope.frequency_base) / size,
                       rope.frequency_scale,
                       rope.extrapolation,
                       0,
                       0,
                       rope.attention_factor};
  if (rope.extrapolation != 0) {
    // The pair that makes this many turns over the context that the model was trained on.
    const auto pair_with = [&](float turns) {
      return size *
             std::log(static_cast<float>(rope.original_context) /
                      (turns * 2 * std::numbers::pi_v<float>)) /
             (2 * std::log(rope.frequency_base));
    };
    terms.ramp_start = std::max(0.0F, std::floor(pair_with(rope.beta_fast)));
    terms.ramp_slope =
        1 / std::max(0.001F,
                     std::min(size - 1, std::ceil(pair_with(rope.beta_slow))) - terms.ramp_start);
    terms.magnitude *= 1 - 0.1F * std::log(rope.frequency_scale);
  }
  return terms;
}

} // namespace tandem::ggml::tuned
