// A row program of fixed form, for large matrices: a norm, a line for each column, an activation
// and a second matrix, in that order. It also writes the operands of f16 matmuls.
#pragma once

#include "kernels/row/float_matrix.hpp"
#include "program/functions.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

enum class normalisation : std::uint8_t {
  none,
  root_mean_square, ///< of each row
  standard_score,   ///< of each row
  groups,           ///< the standard score within `group_columns` columns of each image
  half_range,       ///< none, but each image's range is found
};

/// For a convolution, images are enlarged by repeating pixels, and get a border of zeros.
struct padding {
  std::uint32_t width = 0; ///< of the input; zero if there is no padding
  std::uint32_t height = 0;
  std::uint32_t zoom = 1;
  std::uint32_t border_x = 0;
  std::uint32_t border_y = 0;
  std::uint32_t empty_images = 0; ///< before the first, where images are the planes of a volume

  [[nodiscard]] bool exists() const { return width != 0; }
  [[nodiscard]] std::uint32_t outer_width() const { return width * zoom + 2 * border_x; }
  [[nodiscard]] std::uint32_t outer_height() const { return height * zoom + 2 * border_y; }
};

/// The output overlaps nothing that is read. An input without float4s can only become f16, with no
/// work on the way but `half_range`.
struct row_pass {
  float_matrix input;
  normalisation norm = normalisation::none;
  float epsilon = 0;
  std::int64_t group_columns = 0;
  std::int64_t image_rows = 0; ///< for the last two norms
  column_terms terms = {};
  activation function = {};
  float_matrix partner = {};          ///< optional; has float4s
  bool multiplies_by_partner = false; ///< else it is added

  /// Floats, or f16 in rows of `padded_k`.
  void *output = nullptr;
  std::int64_t output_stride = 0;
  bool writes_f16 = false;
  padding images = {}; ///< only for f16, with `groups` or `half_range`
  /// Each row of f16, or with padding each run of `image_rows`, is divided by a power of two that
  /// makes it fit, which goes here.
  float *scales = nullptr;

  [[nodiscard]] std::int64_t output_rows() const {
    if (!images.exists())
      return input.rows;
    return (input.rows / images.width / images.height + images.empty_images) *
           images.outer_width() * images.outer_height();
  }
};

std::int64_t scratch_bytes(const row_pass &work, const device_facts &device);
void enqueue(stream &stream, const row_pass &work, void *scratch);

} // namespace tandem::ggml::tuned
