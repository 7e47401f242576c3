// Matmuls of two matrices of f16, and convolutions as such matmuls.
#pragma once

#include "kernels/matmul/filters.hpp"
#include "kernels/row/row_pass.hpp"

namespace tandem::ggml::tuned {

/// How a convolution's window moves along one axis of padded images or volumes.
struct convolution_axis {
  std::uint32_t taps = 1;
  std::uint32_t stride = 1;
  std::uint32_t dilation = 1;
  std::uint32_t places = 1; ///< of the output
  std::uint32_t pixels = 1; ///< of the input, with its border
};

/// output = terms(input * transpose(weights)) + residual. The output overlaps nothing that is read.
struct f16_matmul {
  const std::uint16_t *input = nullptr; ///< rows of `k`, as a `row_pass` writes them
  const float *input_scales = nullptr;  ///< optional; one for every `scale_rows` rows
  std::uint32_t scale_rows = 1;
  /// For each column, a row of `k` f16 for each tap. Rows are aligned to 16 bytes.
  const std::uint16_t *weights = nullptr;
  std::int64_t weight_stride = 0;
  const float *weight_scales = nullptr; ///< optional; one for each column

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t k = 0; ///< a multiple of 64
  convolution_axis x = {}, y = {};
  convolution_axis z = {}; ///< With this, there is only one volume.

  column_terms terms = {};
  float_matrix residual = {}; ///< optional; has float4s
  float *output = nullptr;

  /// The output's rows and the weights' scales are filled up to whole float4s, with anything.
  [[nodiscard]] std::int64_t output_stride() const { return (columns + 3) / 4 * 4; }
};

/// Each operand is at most this large.
inline constexpr std::int64_t max_operand_elements = std::int64_t{1} << 34;

bool multiplies(const device_facts &device);
std::int64_t scratch_bytes(const f16_matmul &work, const device_facts &device);
void enqueue(stream &stream, const f16_matmul &work, void *scratch);

} // namespace tandem::ggml::tuned
