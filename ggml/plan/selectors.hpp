// The selectors that the table in operation.cpp names. Each refuses what its kernels cannot do.
// The agreement of shapes is ggml's to check, when a graph is built.
#pragma once

#include "plan/operation.hpp"

namespace tandem::ggml {

// select_arithmetic.cpp
refusal select_elementwise(const node &work, std::vector<kernel> &kernels);
refusal select_gated_unit(const node &work, std::vector<kernel> &kernels);
refusal select_norm(const node &work, std::vector<kernel> &kernels);
refusal select_sum(const node &work, std::vector<kernel> &kernels);
refusal select_soft_max(const node &work, std::vector<kernel> &kernels);
refusal select_sort(const node &work, std::vector<kernel> &kernels);
refusal select_rope(const node &work, std::vector<kernel> &kernels);

// select_movement.cpp
refusal select_copy(const node &work, std::vector<kernel> &kernels);
refusal select_repeat(const node &work, std::vector<kernel> &kernels);
refusal select_concatenation(const node &work, std::vector<kernel> &kernels);
refusal select_get_rows(const node &work, std::vector<kernel> &kernels);
refusal select_set_rows(const node &work, std::vector<kernel> &kernels);

// select_products.cpp
refusal select_product(const node &work, std::vector<kernel> &kernels);
refusal select_routed_product(const node &work, std::vector<kernel> &kernels);
refusal select_attention(const node &work, std::vector<kernel> &kernels);

constexpr refusal needs_floats = "an operand is not F32, F16 or BF16";
constexpr refusal needs_format = "there is no reader for this type, or its blocks are not in rows";

/// Whether kernels can unpack the tensor's rows.
inline bool is_readable(const tensor_view &view) {
  return is_float(view.type) ||
         (is_format(view.type) && view.stride[0] == format_block(view.type).bytes);
}

/// The meanings of ROPE's parameters.
namespace rope_parameter {
constexpr int rotated_size = 1;
constexpr int mode = 2;
constexpr int original_context = 4;
constexpr int frequency_base = 5;
constexpr int frequency_scale = 6;
constexpr int extrapolation = 7;
constexpr int attention_factor = 8;
constexpr int beta_fast = 9;
constexpr int beta_slow = 10;

constexpr int32_t plain_mode = 0;
constexpr int32_t neox_mode = 2;
} // namespace rope_parameter

} // namespace tandem::ggml
