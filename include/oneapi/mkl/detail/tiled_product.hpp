// The product of matrices of any type, on any device. A group computes 64 x 64 results.
#pragma once

#include <oneapi/mkl/detail/matrices.hpp>

namespace oneapi::mkl::detail {

template <class Factor, class Result> struct tiled_product {
  using sum = std::conditional_t<std::is_integral_v<Factor>, std::int32_t, scalar_of<Result>>;
  static constexpr std::uint32_t group_size = 256, side = 64, depth = 16;
  static constexpr std::uint32_t pitch = side + 1; // spreads a line's elements over the banks

  product<Factor, Result> job;
  sycl::local_accessor<sum> local;

  static sycl::event launch(sycl::queue &queue, const product<Factor, Result> &job,
                            const events &before) {
    const std::size_t groups = tiles_in(job.m, side) * tiles_in(job.n, side) * job.count;
    return queue.submit([&](sycl::handler &commands) {
      commands.depends_on(before);
      commands.parallel_for(sycl::nd_range<2>({16, groups * 16}, {16, 16}),
                            tiled_product{job, {2 * depth * pitch, commands}});
    });
  }

  [[sycl::reqd_work_group_size(16, 16)]] void operator()(sycl::nd_item<2> item) const {
    const std::size_t x = item.get_local_id(1), y = item.get_local_id(0);
    const auto id = static_cast<std::uint32_t>(16 * y + x);
    const auto group = static_cast<std::int64_t>(item.get_group(1));
    const std::int64_t down = tiles_in(job.m, side), across = tiles_in(job.n, side);
    const std::int64_t matrix = group / down / across;
    const std::int64_t first_row = group % down * side, first_column = group / down % across * side;
    const std::int64_t own_column = first_column + y * 4;
    sum *const of_a = &local[0], *const of_b = of_a + depth * pitch;

    sum sums[4][4] = {};
    for (std::int64_t first = 0; first < job.k; first += depth) {
      fetch(of_a, job.a, matrix, job.a.is_transposed(), first_row, job.m, first, id);
      fetch(of_b, job.b, matrix, !job.b.is_transposed(), first_column, job.n, first, id);
      sycl::group_barrier(item.get_group());
      if (own_column < job.n) {
        for (std::uint32_t k = 0; k < depth; ++k) {
#pragma unroll
          for (std::uint32_t i = 0; i < 16; ++i)
            sums[i / 4][i % 4] +=
                of_a[k * pitch + x + i % 4 * 16] * of_b[k * pitch + y * 4 + i / 4];
        }
      }
      sycl::group_barrier(item.get_group());
    }
#pragma unroll
    for (std::uint32_t i = 0; i < 16; ++i) {
      const std::int64_t row = first_row + x + i % 4 * 16, column = own_column + i / 4;
      if (row < job.m && column < job.n)
        finish(job.c[matrix][column * job.c.leading + row], sums[i / 4][i % 4]);
    }
  }

  /// A line is a row of `a` or a column of `b`.
  void fetch(sum *tile, const matrices<const Factor> &source, std::int64_t matrix,
             bool has_whole_lines, std::int64_t first_line, std::int64_t lines, std::int64_t first,
             std::uint32_t id) const {
    const Factor *const data = source[matrix];
    for (std::uint32_t at = id; at < side * depth; at += group_size) {
      const std::uint32_t own_line = has_whole_lines ? at / depth : at % side;
      const std::uint32_t own_k = has_whole_lines ? at % depth : at / side;
      const std::int64_t line = first_line + own_line, k = first + own_k;
      sum value{};
      if (line < lines && k < job.k)
        value = source.conjugated(
            sum(data[has_whole_lines ? line * source.leading + k : k * source.leading + line]));
      tile[own_k * pitch + own_line] = value;
    }
  }

  void finish(Result &result, sum total) const {
    using scalar = scalar_of<Result>;
    const bool is_new = job.beta == scalar(0); // then it may hold anything
    const scalar value =
        job.alpha * scalar(total) + (is_new ? scalar(0) : job.beta * scalar(result));
    if constexpr (!std::is_integral_v<Result>)
      result = Result(value);
    else if (job.alpha == 1 && (is_new || job.beta == 1)) // a float has too few digits
      result = total + (is_new ? 0 : result);
    else
      result = Result(sycl::rint(sycl::clamp(value, -0x1p31F, 0x1.fffffep30F)));
  }
};

} // namespace oneapi::mkl::detail
