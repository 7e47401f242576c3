// Included by one small file for each format, so that formats compile side by side.
#pragma once

#include "kernels/tuned/mat_mat_kernel.hpp"
#include "kernels/tuned/mat_vec_kernel.hpp"

namespace tandem::ggml::tuned {

template <class Format>
void format_kernels<Format>::mat_vec(sycl::queue &queue, const product_set &products,
                                     const mat_vec_shape &shape) {
  const std::size_t group_size = std::size_t{shape.sub_groups} * lanes;
  const sycl::nd_range<1> range(group_size * shape.groups, group_size);
  queue.submit([&](sycl::handler &handler) {
    const local_bytes local(shape.local_bytes, handler);
    if (shape.tokens == 1)
      handler.parallel_for(
          range, mat_vec_kernel<Format, true>{format_value<Format>, products, shape, local});
    else
      handler.parallel_for(
          range, mat_vec_kernel<Format, false>{format_value<Format>, products, shape, local});
  });
}

template <class Format>
void format_kernels<Format>::mat_mat(sycl::queue &queue, const product_set &products,
                                     const mat_mat_shape &shape, const mat_mat_scratch &scratch) {
  const auto run = [&]<std::uint32_t Columns, std::uint32_t SubGroups>() {
    launch(
        queue, std::size_t{shape.row_blocks} * shape.token_blocks * shape.splits,
        mat_mat_shape::local_bytes(Columns),
        mat_mat_kernel<Format, Columns, SubGroups>{format_value<Format>, products, shape, scratch});
  };
  if (shape.columns == 32)
    run.template operator()<32, 8>();
  else if (shape.columns == 64)
    run.template operator()<64, 8>();
  else if (shape.sub_groups == 8)
    run.template operator()<128, 8>();
  else
    run.template operator()<128, 12>();
}

} // namespace tandem::ggml::tuned
