// All that lies between two products, in one pass over a matrix: a norm, a line for each column, an
// activation and a second matrix, in that order.
#pragma once

#include "kernels/dense/float_matrix.hpp"
#include "kernels/tuned/stream.hpp"

namespace tandem::ggml::dense {

enum class normalisation : std::uint8_t {
  none,
  root_mean_square, ///< of each row
  standard_score,   ///< of each row
  groups,           ///< the standard score within `group_columns` columns of all rows
  half_range,       ///< a division of everything by one power of two, which goes to `scales`
};

/// x * sigmoid(x * (linear + cubic * x * x)), which covers SILU and the usual forms of GELU.
struct activation {
  float linear = 0;
  float cubic = 0;

  [[nodiscard]] bool exists() const { return linear != 0; }
};

/// For a convolution, pictures are enlarged by repeating pixels, and get a border of zeros.
struct frame {
  std::uint32_t width = 0; ///< of the input; zero if there is no frame
  std::uint32_t height = 0;
  std::uint32_t zoom = 1;
  std::uint32_t border_x = 0;
  std::uint32_t border_y = 0;

  [[nodiscard]] bool exists() const { return width != 0; }
  [[nodiscard]] std::uint32_t outer_width() const { return width * zoom + 2 * border_x; }
  [[nodiscard]] std::uint32_t outer_height() const { return height * zoom + 2 * border_y; }
};

/// The output overlaps nothing that is read. An input without quads can only become halves, with no
/// work on the way but `half_range`.
struct row_pass {
  float_matrix input;
  normalisation norm = normalisation::none;
  float epsilon = 0;
  std::int64_t group_columns = 0;
  column_terms terms = {};
  activation function = {};
  float_matrix partner = {};          ///< optional; has quads
  bool multiplies_by_partner = false; ///< else it is added

  /// Floats, or halves in rows of `padded_depth`.
  void *output = nullptr;
  std::int64_t output_stride = 0;
  bool writes_halves = false;
  frame pictures = {}; ///< only for halves, with `groups` or `half_range`
  /// Without a frame, each row of halves is divided by a power of two that makes it fit, which goes
  /// here.
  float *scales = nullptr;

  [[nodiscard]] std::int64_t output_rows() const {
    if (!pictures.exists())
      return input.rows;
    return input.rows / pictures.width / pictures.height * pictures.outer_width() *
           pictures.outer_height();
  }
};

std::int64_t scratch_bytes(const row_pass &work, const tuned::device_facts &device);
void enqueue(tuned::stream &stream, const row_pass &work, void *scratch);

} // namespace tandem::ggml::dense
