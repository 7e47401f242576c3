// Finds the ops that hosts spell out as several nodes.
#pragma once

#include "plan/plan.hpp"
#include "plan/values.hpp"

namespace tandem::ggml {

/// Nodes that are computed as one, at the place of the last.
struct composite {
  enum class form : uint8_t {
    none,
    /// MUL_MAT, perhaps a TANH between SCALEs and an ADD, SOFT_MAX and MUL_MAT; or casts and
    /// FLASH_ATTN_EXT.
    attention,
    /// CONV_2D, or IM2COL and MUL_MAT, perhaps of an UPSCALE; or IM2COL_3D and MUL_MAT, perhaps of
    /// a PAD.
    convolution,
    weighted_sum, ///< A MUL, and the ADDs of its slices.
    /// ARGSORT, GET_ROWS and SUM_ROWS to score groups, ARGSORT and GET_ROWS to take the best, and
    /// SET_ROWS into a FILL.
    best_groups,
  };

  form kind = form::none;
  std::vector<tensor_id> nodes;
};

/// The operands of attention. Values that are spelt out are transposed.
struct attention_form {
  operand queries, keys, values, mask, sinks;
  float scale = 1;
  float soft_cap = 0;
  float max_bias = 0;
  bool is_spelt_out = true;

  attention_form(const value_graph &flow, const std::vector<tensor_id> &nodes);
};

/// The nodes of a convolution, read as one CONV_2D. The planes of a volume are its images.
struct convolution_form {
  operand images, filters;
  index4 window; ///< [x, y, channel, filter]
  index4 result; ///< [x, y, filter, image]
  op_parameters parameters;
  tuned::padding padding;
  bool is_volume = false;
  tuned::convolution_axis depth;

  convolution_form(const value_graph &flow, const std::vector<tensor_id> &nodes);

  int64_t taps() const { return window[0] * window[1] * depth.taps; }
  tuned::convolution_axis axis(int which) const;
  bool is_pointwise() const;
  bool suits_f16_matmul(const plan_limits &limits) const;

private:
  void read_volume(const op_parameters &given, const index4 &padded);
};

/// Empty unless the SET_ROWS ends such a composite.
std::vector<tensor_id> match_best_groups(const value_graph &flow, tensor_id scatter);

/// Whether an `f16_matmul` can take an operand of this size.
bool fits_f16_matmul(int64_t rows, int64_t k, const plan_limits &limits);

class composites {
public:
  composites(const value_graph &flow, const plan_limits &limits);

  bool has_images() const { return m_has_images; }
  /// The last node of the composite that a node belongs to, or else the node itself.
  tensor_id last_of(tensor_id node) const;
  /// Of kind `none` if the node belongs to none.
  const composite &of(tensor_id node) const { return m_found[m_indices[node]]; }

private:
  std::vector<composite> m_found;
  std::vector<int> m_indices;
  bool m_has_images;
};

} // namespace tandem::ggml
