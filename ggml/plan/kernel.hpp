#pragma once

#include "kernels/elementwise.hpp"
#include "kernels/movement.hpp"
#include "kernels/product.hpp"
#include "kernels/rope.hpp"
#include "kernels/rows.hpp"
#include "kernels/streaming_attention.hpp"
#include "kernels/tuned/attention.hpp"
#include "kernels/tuned/expert_mix.hpp"
#include "kernels/tuned/head_norms.hpp"
#include "kernels/tuned/projection.hpp"
#include "kernels/tuned/router.hpp"

#include <variant>

namespace tandem::ggml {

/// The description of any one kernel, addresses included.
using kernel =
    std::variant<elementwise, copy, gather_rows, scatter_rows, normalise_rows, sum_rows, soft_max,
                 sort_rows, rotate_pairs, product, streaming_attention, tuned::projection,
                 tuned::attention, tuned::head_norms, tuned::router, tuned::expert_mix>;

} // namespace tandem::ggml
