// Products of many rows with a matrix of halves, and convolutions as such products.
#pragma once

#include "format/element_type.hpp"
#include "kernels/dense/row_pass.hpp"

namespace tandem::ggml::dense {

/// How a convolution's window moves along one axis of framed pictures.
struct sweep {
  std::uint32_t taps = 1;
  std::uint32_t stride = 1;
  std::uint32_t dilation = 1;
  std::uint32_t places = 1; ///< of the output
  std::uint32_t pixels = 1; ///< of the input, with its border
};

/// output = terms(input * transpose(weights)) + residual. The output overlaps nothing that is read.
struct product {
  const std::uint16_t *input = nullptr; ///< rows of `depth`, as a `row_pass` writes them
  const float *input_scales = nullptr;  ///< optional; one for each row, or one for all
  bool has_one_scale = false;
  /// For each column, a row of `depth` halves for each tap. Rows are aligned to 16 bytes.
  const std::uint16_t *weights = nullptr;
  std::int64_t weight_stride = 0;
  const float *weight_scales = nullptr; ///< optional; one for each column

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0; ///< a multiple of 64
  sweep x = {}, y = {};

  column_terms terms = {};
  float_matrix residual = {}; ///< optional; has quads
  float *output = nullptr;

  /// The output's rows and the weights' scales are filled up to whole quads, with anything.
  [[nodiscard]] std::int64_t output_stride() const { return (columns + 3) / 4 * 4; }
};

/// Each operand is at most this large.
inline constexpr std::int64_t max_operand_halves = std::int64_t{1} << 34;

bool multiplies(const tuned::device_facts &device);
std::int64_t scratch_bytes(const product &work, const tuned::device_facts &device);
void enqueue(tuned::stream &stream, const product &work, void *scratch);

/// Writes filters as a product's weights. Beyond the range of halves, they saturate.
struct filter_pass {
  const std::uint8_t *input = nullptr;   ///< [filter][channel][tap]
  element_type type = element_type::f16; ///< of floats
  std::int64_t filter_bytes = 0;
  std::int64_t filters = 0;
  std::int64_t channels = 0;
  std::int64_t taps = 1;
  std::uint16_t *output = nullptr; ///< [filter][tap][padded_depth(channels)]
};

void enqueue(tuned::stream &stream, const filter_pass &work, void *scratch);

} // namespace tandem::ggml::dense
