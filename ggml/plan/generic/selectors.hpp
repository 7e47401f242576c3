// The selectors that the table in operation.cpp names. Each refuses what its kernels cannot do.
// The agreement of shapes is ggml's to check, when a graph is built.
#pragma once

#include "plan/operation.hpp"

#include <algorithm>

namespace tandem::ggml {

using selector_function = refusal(const node &work, std::vector<kernel> &kernels);

// select_arithmetic.cpp
selector_function select_elementwise, select_unary, select_gated_unit, select_rope;

// select_movement.cpp
selector_function select_copy, select_repeat, select_concatenation, select_part_update,
    select_get_rows, select_set_rows;

// select_placement.cpp
selector_function select_shift, select_image_tiles, select_diagonals, select_ramp, select_sinusoids,
    select_resample, select_add_rows, select_relative_positions, select_relative_biases,
    select_top_k_mask, select_sleep;

// select_matmuls.cpp
selector_function select_matmul, select_routed_matmul, select_outer_product,
    select_triangular_solve, select_stream_mixture, select_stream_merge, select_stream_update,
    select_position_scores, select_attention;

// select_scans.cpp
selector_function select_causal_convolution, select_state_space, select_linear_attention,
    select_delta_rule;

// select_rows.cpp
selector_function select_norm, select_sum, select_soft_max, select_group_norm, select_total,
    select_running_sum, select_sort, select_cross_entropy;

// select_training.cpp
selector_function select_function_gradient, select_row_gradient, select_repeat_gradient,
    select_get_rows_gradient, select_count_equal, select_optimiser;

// select_windows.cpp
selector_function select_unfold, select_unfold_volumes, select_fold, select_fold_signal,
    select_convolution, select_transposed_convolution, select_depthwise_convolution, select_pool;

constexpr refusal needs_floats = "an operand is not of a floating-point type";
constexpr refusal needs_format = "there is no reader for this type, or its blocks are not in rows";
constexpr refusal needs_f32 = "an operand is not F32";
constexpr refusal needs_cache_format = "its cache has a type that is meant for weights";
constexpr refusal unknown_mode = "it has a mode of unknown meaning";

inline bool is_index(element_type type) {
  return type == element_type::i32 || type == element_type::i64;
}

inline bool has_only_floats(const node &work) {
  return is_float(work.output.type) &&
         std::ranges::all_of(work.sources,
                             [](const tensor_view *view) { return !view || is_float(view->type); });
}

inline elementwise addition(const tensor_view &left, const tensor_view &right,
                            const tensor_view &output) {
  return {left, right, output, unary_function::identity, binary_function::add};
}

/// Whether kernels can unpack the tensor's rows.
inline bool is_readable(const tensor_view &view) {
  return is_float(view.type) ||
         (is_format(view.type) && view.stride[0] == format_block(view.type).bytes);
}

/// The meanings of ROPE's parameters.
namespace rope_parameter {
constexpr int rotated_size = 1;
constexpr int mode = 2;
constexpr int exact_bounds = 3;
constexpr int original_context = 4;
constexpr int frequency_base = 5;
constexpr int frequency_scale = 6;
constexpr int extrapolation = 7;
constexpr int attention_factor = 8;
constexpr int beta_fast = 9;
constexpr int beta_slow = 10;
constexpr int sections = 11;
constexpr int skipped = 15;

constexpr int32_t plain_mode = 0;
constexpr int32_t neox_mode = 2;
constexpr int32_t sections_mode = 8;
constexpr int32_t vision_mode = 24;
constexpr int32_t interleaved_mode = 40;
} // namespace rope_parameter

// A matmul's parameters name the lowest precision that ggml allows for its sums and its input.
constexpr int32_t f32_precision = 10, byte_precision = 30;
inline bool wants_f32_sums(const op_parameters &matmul) {
  return matmul.integer(0) == f32_precision;
}
inline bool wants_f32_input(const op_parameters &matmul) {
  return matmul.integer(3) == f32_precision;
}
inline bool allows_byte_input(const op_parameters &matmul) {
  return matmul.integer(3) == 0 || matmul.integer(3) >= byte_precision;
}

} // namespace tandem::ggml
