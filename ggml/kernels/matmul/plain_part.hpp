// A part of a matmul whose weights are in ggml's layout.
#pragma once

#include "format/tensor_view.hpp"
#include "kernels/matmul/matmul_set.hpp"

#include <algorithm>

namespace tandem::ggml::tuned {

/// Half a block pair: four upper rows, and the four lower ones that they meet.
inline constexpr std::uint32_t half_rows = block_pair_rows / 2;

struct plain_part {
  matmul_part part;
  tensor_view weights;

  /// Row `i` of a half. Rows past the end stand for the last one.
  [[nodiscard]] const std::uint8_t *row(std::uint32_t half, std::uint32_t i) const {
    const bool is_gate = i >= 4 && part.finish.is_gated;
    const std::uint32_t number = part.upper_row_block(half / 2) * row_block_size + half % 2 * 4 +
                                 i % 4 +
                                 (i >= 4 && !is_gate ? part.run.value() * row_block_size : 0);
    return part.weights + (is_gate ? part.lower_offset : 0) +
           std::min<std::int64_t>(number, weights.extent[1] - 1) * weights.stride[1];
  }
};

} // namespace tandem::ggml::tuned
