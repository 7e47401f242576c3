// Rotary position embedding.
#pragma once

#include "kernels/launcher.hpp"
#include "kernels/tensor_view.hpp"

namespace tandem::ggml {

/// How pairs choose among a token's four positions, such as its time, row and column.
enum class position_choice : uint8_t {
  single,      ///< There is only one.
  sections,    ///< Each position has a stretch of pairs, and the stretches repeat.
  restarting,  ///< The same, and each stretch starts again from the highest frequency.
  interleaved, ///< The first three take turns while their sections last; then comes the fourth.
};

/// Turns pairs of elements in each row by angles that grow with positions[i2]. Pair p has the angle
/// position * frequency_ratio^p / frequency_factors[p], times a factor that goes from
/// `position_scale` towards 1 by `extrapolation` as p falls from `ramp_end` to `ramp_start` (YaRN).
/// The output may be the input itself.
struct rotate_pairs {
  tensor_view input, positions, frequency_factors, output;
  int64_t skipped = 0; ///< The elements before these that turn. All others are copied.
  int64_t rotated = 0;
  bool pairs_halves = false; ///< Pairs (p, p + rotated / 2), as in NeoX, not (2p, 2p + 1).
  float frequency_ratio = 1;
  float position_scale = 1;
  float extrapolation = 0;
  float ramp_start = 0;
  float ramp_end = 0;
  float magnitude = 1;
  float direction = 1; ///< -1 turns backwards.
  position_choice choice = position_choice::single;
  std::array<int32_t, 4> sections{}; ///< How many pairs each position has.
};

void enqueue(const launcher &on, const rotate_pairs &work);

} // namespace tandem::ggml
