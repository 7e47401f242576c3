#pragma once

#include "kernels/attention/attention.hpp"
#include "kernels/attention/tiled.hpp"
#include "kernels/attention/unmasked.hpp"
#include "kernels/generic/algebra.hpp"
#include "kernels/generic/elementwise.hpp"
#include "kernels/generic/group_norm.hpp"
#include "kernels/generic/matmul.hpp"
#include "kernels/generic/movement.hpp"
#include "kernels/generic/placement.hpp"
#include "kernels/generic/rope.hpp"
#include "kernels/generic/rows.hpp"
#include "kernels/generic/sorting.hpp"
#include "kernels/generic/training.hpp"
#include "kernels/generic/windows.hpp"
#include "kernels/matmul/f16_matmul.hpp"
#include "kernels/matmul/matmul.hpp"
#include "kernels/row/best_groups.hpp"
#include "kernels/row/row.hpp"
#include "kernels/scan/register_scan.hpp"
#include "kernels/scan/scan.hpp"

#include <variant>

namespace tandem::ggml {

/// The description of any one kernel, addresses included.
using kernel =
    std::variant<elementwise, copy, gather_rows, scatter_rows, normalise_rows, sum_rows, soft_max,
                 sort_rows, generic_rope, generic_matmul, tiled_attention, running_sum,
                 find_maximum, normalise_groups, shift, tile_image, keep_diagonals, ramp, sinusoids,
                 add_rows, keep_cells, delay, resample, unfold, fold, convolution, pool,
                 pool_gradient, scan, short_matmul, solve_triangle, balance_mixture,
                 score_positions, combine_rows, sum_tiles, sum_by_index, count_equal, descend,
                 tuned::row_launch, tuned::matmul, tuned::attention, tuned::unmasked_attention,
                 tuned::register_scan, tuned::row_pass, tuned::filter_pass, tuned::f16_matmul,
                 tuned::visible_keys, tuned::best_groups>;

} // namespace tandem::ggml
