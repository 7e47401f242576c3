// The product of matrices of half or bfloat16, on NVIDIA's tensor cores.
//
// It computes the transpose of `c`, whose neighbours in memory then lie in one lane. So `a` is the
// panel, and `b` the left operand. Both arrive in local memory some steps ahead, in the order that
// they have in global memory.
#pragma once

#include <oneapi/mkl/detail/matrices.hpp>
#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/device_info.hpp>
#include <sycl/ext/tandem/panel.hpp>

namespace oneapi::mkl::detail {

namespace tiles = sycl::ext::tandem;

/// A group computes so many rows and columns of `c`.
template <std::uint32_t Rows, std::uint32_t Columns, std::uint32_t Stages> struct tensor_shape {
  static constexpr std::uint32_t rows = Rows, columns = Columns, stages = Stages;
  static constexpr std::uint32_t group_size = 2 * Columns;
  static constexpr std::uint32_t panel_bytes = Rows * tiles::panel_column_bytes;
  static constexpr std::uint32_t stage_bytes = panel_bytes + Columns * tiles::panel_column_bytes;
  static constexpr std::uint32_t local_bytes = Stages * stage_bytes;
};
struct hopper_shape : tensor_shape<256, 128, 4> {
  static constexpr const char *targets = "+sm_90a";
};
struct ampere_shape : tensor_shape<128, 128, 3> {
  static constexpr const char *targets = "+sm_80";
};
template <class Factor> struct small_shape : tensor_shape<64, 64, 3> {
  static constexpr const char *targets =
      std::is_same_v<Factor, sycl::half> ? "+sm_75,+sm_80" : "+sm_80";
};

/// One kernel serves both types of result: `c` is addressed in units of Factor.
template <class Factor> struct tensor_job : product<Factor, Factor, float> {
  bool gives_floats;
};

/// A group's share of one factor. A line is a row of `a` or a column of `b`.
template <class Factor, std::uint32_t Lines, bool HasWholeLines, std::uint32_t GroupSize>
class tile_source {
public:
  tile_source(const matrices<const Factor> &source, std::int64_t matrix, std::int64_t first_line,
              std::int64_t lines, std::uint32_t id)
      : m_leading(source.leading), m_lines(std::min<std::int64_t>(lines - first_line, Lines)),
        m_id(id), m_own(source[matrix] + (HasWholeLines ? first_line * m_leading : first_line) +
                        id / 8 * m_leading + id % 8 * 8),
        m_is_aligned(
            (reinterpret_cast<std::uintptr_t>(source[matrix]) | m_leading * sizeof(Factor)) % 16 ==
            0) {}

  /// Starts to copy 64 elements of each line from `first` on, with zeros from `end` on.
  void fetch(char *tile, std::int64_t first, std::int64_t end) const {
    char *const to = tile + tiles::panel_offset(m_id % 8 * 8, m_id / 8);
    const Factor *const from = m_own + (HasWholeLines ? first : first * m_leading);
    if (m_is_aligned && m_lines == Lines && first + tiles::panel_depth <= end) {
#pragma unroll
      for (std::uint32_t run = 0; run < Lines; run += GroupSize / 8)
        tiles::start_copy(to + run * tiles::panel_column_bytes,
                          from + outer(run) * m_leading + inner(run));
      return;
    }
    const auto depth =
        static_cast<int>(std::clamp<std::int64_t>(end - first, 0, tiles::panel_depth));
#pragma nounroll
    for (std::uint32_t run = 0; run < Lines; run += GroupSize / 8) {
      const bool exists =
          static_cast<int>(outer(run) + m_id / 8) < (HasWholeLines ? m_lines : depth);
      const int left =
          (HasWholeLines ? depth : m_lines) - static_cast<int>(inner(run) + m_id % 8 * 8);
      copy_some(to + run * tiles::panel_column_bytes, from + outer(run) * m_leading + inner(run),
                exists ? left : 0);
    }
  }

private:
  // A run is 64 neighbours in memory. These say where it starts, across runs and along them.
  static constexpr std::uint32_t outer(std::uint32_t run) { return HasWholeLines ? run : run % 64; }
  static constexpr std::uint32_t inner(std::uint32_t run) {
    return HasWholeLines ? 0 : run / 64 * 64;
  }

  void copy_some(char *to, const Factor *from, int count) const {
    if (m_is_aligned && count >= 8)
      return tiles::start_copy(to, from);
    Factor some[8];
#pragma unroll
    for (int i = 0; i < 8; ++i)
      some[i] = i < count ? from[i] : Factor(0.0F);
    __builtin_memcpy(__builtin_assume_aligned(to, 16), some, sizeof some);
  }

  std::int64_t m_leading;
  int m_lines;
  std::uint32_t m_id;
  const Factor *m_own;
  bool m_is_aligned;
};

template <class Factor, class Shape, bool TransposesA, bool TransposesB> struct tensor_product {
  static constexpr auto number =
      std::is_same_v<Factor, sycl::half> ? tiles::tile_number::half : tiles::tile_number::bfloat16;
  using sum_tiles = tiles::sum_tile[Shape::rows / 8];

  tensor_job<Factor> job;
  sycl::local_accessor<char> local;

  [[sycl::reqd_work_group_size(Shape::group_size)]] [[sycl::reqd_sub_group_size(32)]]
  TANDEM_TARGETS(Shape::targets) void operator()(sycl::nd_item<1> item) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const auto [matrix, first_row, first_column] =
        place_of(static_cast<std::int64_t>(item.get_group(0)));
    const tile_source<Factor, Shape::rows, TransposesA, Shape::group_size> a(job.a, matrix,
                                                                             first_row, job.m, id);
    const tile_source<Factor, Shape::columns, !TransposesB, Shape::group_size> b(
        job.b, matrix, first_column, job.n, id);
    const auto steps = static_cast<std::uint32_t>(2 * tiles_in(job.k, 2 * tiles::panel_depth));
    __builtin_assume(steps > 0);

    const auto stage_of = [&](std::uint32_t step) {
      return &local[0] + step % Shape::stages * Shape::stage_bytes;
    };
    const auto fetch = [&](std::uint32_t step) {
      if (step < steps) {
        a.fetch(stage_of(step), std::int64_t{step} * tiles::panel_depth, job.k);
        b.fetch(stage_of(step) + Shape::panel_bytes, std::int64_t{step} * tiles::panel_depth,
                job.k);
      }
      tiles::commit_copies();
    };
    const auto share_copies = [&] {
      tiles::publish_panel();
      sycl::group_barrier(item.get_group());
    };
#pragma nounroll
    for (std::uint32_t step = 0; step + 1 < Shape::stages; ++step)
      fetch(step);
    tiles::wait_for_copies<Shape::stages - 2>();
    share_copies();

    sum_tiles sums = {};
    const auto take = [&](std::uint32_t step, tiles::left_tile(&left)[4]) {
      load_left(left, stage_of(step) + Shape::panel_bytes, id);
      if constexpr (TransposesA)
        tiles::start_panel_product<number>(sums, left, stage_of(step));
      else
        tiles::start_transposed_panel_product<number>(sums, left, stage_of(step));
      tiles::wait_for_earlier_panel_products();
      tiles::wait_for_copies<Shape::stages - 3>();
      share_copies(); // nobody reads the previous stage any more, either
      fetch(step + Shape::stages - 1);
    };
    // A product still reads its left operand while the next one's is loaded.
    tiles::left_tile even[4], odd[4];
    for (std::uint32_t step = 0; step < steps; step += 2) {
      take(step, even);
      take(step + 1, odd);
    }
    tiles::finish_panel_products(sums);

    const std::int64_t row = first_row + id % 4 * 2,
                       column = first_column + id / 32 * 16 + id % 32 / 4;
    if (job.gives_floats)
      store(sums, reinterpret_cast<float *>(job.c[matrix]), row, column);
    else
      store(sums, job.c[matrix], row, column);
  }

  struct place {
    std::int64_t matrix, row, column;
  };

  // Groups that run together cover a square, and so find most of their operands in the cache.
  place place_of(std::int64_t group) const {
    constexpr std::int64_t strip = 16;
    const std::int64_t down = tiles_in(job.m, Shape::rows),
                       across = tiles_in(job.n, Shape::columns);
    const std::int64_t tile = group % (down * across), first = tile / (strip * down) * strip;
    const std::int64_t width = std::min(across - first, strip), within = tile - first * down;
    return {group / (down * across), within / width * Shape::rows,
            (first + within % width) * Shape::columns};
  }

  static void load_left(tiles::left_tile (&left)[4], const char *tile, std::uint32_t id) {
    const std::uint32_t lane = id % 32, first_line = id / 32 * 16;
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const std::uint32_t k = 16 * i + lane / 16 * 8;
      if constexpr (TransposesB)
        tiles::load_transposed_blocks(left[i].block,
                                      tile + tiles::detail::operand_offset<true>(
                                                 k + lane % 8, first_line + lane / 8 % 2 * 8));
      else
        tiles::load_blocks(left[i].block, tile + tiles::panel_offset(k, first_line + lane % 16));
    }
  }

  template <class Result>
  void store(const sum_tiles &sums, Result *c, std::int64_t row, std::int64_t column) const {
    struct alignas(2 * sizeof(Result)) pair {
      Result first, second;
    };
    const std::int64_t leading = job.c.leading;
    Result *const own = c + column * leading + row;
    const auto rows = static_cast<int>(std::min<std::int64_t>(job.m - row, Shape::rows));
    const bool is_plain =
        job.beta == 0 && rows > static_cast<int>(Shape::rows) - 7 && column + 8 < job.n &&
        (reinterpret_cast<std::uintptr_t>(c) | leading * sizeof(Result)) % sizeof(pair) == 0;
    if (is_plain) {
#pragma unroll
      for (std::uint32_t i = 0; i < Shape::rows / 4; ++i) {
        const float *const two = sums[i / 2].element + i % 2 * 2;
        *reinterpret_cast<pair *>(own + i % 2 * 8 * leading + i / 2 * 8) = {
            Result(job.alpha * two[0]), Result(job.alpha * two[1])};
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < static_cast<int>(Shape::rows) / 2; ++i) {
      const int down = i / 4 * 8 + i % 2, across = i / 2 % 2 * 8;
      if (down < rows && column + across < job.n) {
        Result &result = own[across * leading + down];
        result = Result(job.alpha * sums[i / 4].element[i % 4] +
                        (job.beta == 0 ? 0 : job.beta * float(result)));
      }
    }
  }
};

template <class Shape, class Factor> std::int64_t groups_for(const tensor_job<Factor> &job) {
  return tiles_in(job.m, Shape::rows) * tiles_in(job.n, Shape::columns) * job.count;
}

/// `job.k` is not zero.
template <class Shape, class Factor>
sycl::event launch_on_tensor_cores(sycl::queue &queue, const tensor_job<Factor> &job,
                                   const events &before) {
  const sycl::nd_range<1> range(groups_for<Shape>(job) * Shape::group_size, Shape::group_size);
  return queue.submit([&](sycl::handler &commands) {
    commands.depends_on(before);
    const sycl::local_accessor<char> local(Shape::local_bytes, commands);
    if (job.a.is_transposed() && job.b.is_transposed())
      commands.parallel_for(range, tensor_product<Factor, Shape, true, true>{job, local});
    else if (job.a.is_transposed())
      commands.parallel_for(range, tensor_product<Factor, Shape, true, false>{job, local});
    else if (job.b.is_transposed())
      commands.parallel_for(range, tensor_product<Factor, Shape, false, true>{job, local});
    else
      commands.parallel_for(range, tensor_product<Factor, Shape, false, false>{job, local});
  });
}

template <class Factor, class Result>
tensor_job<Factor> as_tensor_job(const product<Factor, Result> &job) {
  constexpr std::int64_t units = std::is_same_v<Result, float> ? 2 : 1;
  const matrices<Factor> c{reinterpret_cast<Factor *>(job.c.first), job.c.leading,
                           job.c.stride * units, reinterpret_cast<Factor *const *>(job.c.each)};
  return {{job.m, job.n, job.k, job.count, job.alpha, job.beta, job.a, job.b, c}, units == 2};
}

/// Takes the largest shape that keeps half of the device busy. Nothing if the device runs none.
template <class Factor>
std::optional<sycl::event> try_tensor_cores(sycl::queue &queue, const tensor_job<Factor> &job,
                                            const events &before) {
  const sycl::device device = queue.get_device();
  if (job.k == 0 || !device.get_info<tiles::info::device::has_matrix_units>())
    return std::nullopt;
  std::optional<sycl::event> launched;
  const auto attempt = [&](auto shape, std::int64_t least_groups) {
    using tried = decltype(shape);
    if (!launched && groups_for<tried>(job) >= least_groups &&
        tried::local_bytes <= device.get_info<sycl::info::device::local_mem_size>() &&
        tiles::target_of<tensor_product<Factor, tried, true, false>>(device))
      launched = launch_on_tensor_cores<tried>(queue, job, before);
  };
  const std::int64_t units = device.get_info<sycl::info::device::max_compute_units>();
  attempt(hopper_shape(), units / 2);
  attempt(ampere_shape(), units / 2);
  attempt(small_shape<Factor>(), 0);
  return launched;
}

} // namespace oneapi::mkl::detail
