// A row program that ranks a row, and stores the ranking and the weights of its best elements.
#pragma once

#include "program/program.hpp"

namespace tandem::ggml {

/// scores = function(input * input_scale), or their soft maximum. They are ranked with the bias
/// added, or the bias is ranked in their place. The best are then divided by their sum, or get a
/// soft maximum of their own.
struct top_k {
  static constexpr uint32_t max_length = 512;
  static constexpr uint32_t max_count = 32;

  template <class Word> struct matrix {
    Word *data = nullptr;
    int32_t stride = 0;
    uint32_t length = 0;

    [[nodiscard]] Word *row(uint32_t index) const { return data + int64_t{stride} * index; }
  };

  matrix<const float> input = {}, bias = {}; ///< The bias may have no data.
  matrix<int32_t> ranking = {};
  matrix<float> weights = {};
  uint32_t rows = 0;
  float input_scale = 1;
  activation function = {};
  bool softens_scores = false;
  bool softens_weights = false;
  bool ranks_bias_alone = false;
  bool normalises = false;
  float sum_offset = 0;
  float least_sum = -unlimited, most_sum = unlimited;
  float scale = 1;

  [[nodiscard]] bool exists() const { return input.data != nullptr; }
  /// Without a bias, a soft maximum changes no rank.
  [[nodiscard]] bool ranks_soft_maximum() const {
    return softens_scores && bias.data != nullptr && !ranks_bias_alone;
  }
  /// For the keys and the scores of a row, and the places of its best.
  [[nodiscard]] uint32_t local_bytes() const { return 4 * (2 * padded_length() + max_count); }
  [[nodiscard]] uint32_t padded_length() const { return (input.length + 3) / 4 * 4; }
};

} // namespace tandem::ggml
