// Products and triangular systems of matrices in unified shared memory.
#pragma once

#include <oneapi/mkl/detail/tensor_product.hpp>
#include <oneapi/mkl/detail/tiled_product.hpp>
#include <oneapi/mkl/detail/triangular_solve.hpp>

namespace oneapi::mkl {
namespace detail {

template <class Factor>
inline constexpr bool is_short_float =
    std::is_same_v<Factor, sycl::half> || std::is_same_v<Factor, bfloat16>;

template <layout Layout, class Factor, class Result>
sycl::event multiply(sycl::queue &queue, product<Factor, Result> job, const events &before) {
  static_assert(
      std::is_same_v<Factor, std::int8_t>
          ? std::is_same_v<Result, std::int32_t> || std::is_same_v<Result, float>
          : (std::is_same_v<Factor, Result> && !std::is_integral_v<Factor>) ||
                (is_short_float<Factor> && std::is_same_v<Result, float>),
      "c has the type of a and b; or float, for half, bfloat16 and int8_t; or int32_t, for int8_t");
  constexpr bool by_rows = Layout == layout::row_major;
  require_at_least("m", job.m, 0);
  require_at_least("n", job.n, 0);
  require_at_least("k", job.k, 0);
  require_at_least("batch_size", job.count, 0);
  require_at_least("lda", job.a.leading, job.a.is_transposed() != by_rows ? job.k : job.m);
  require_at_least("ldb", job.b.leading, job.b.is_transposed() != by_rows ? job.n : job.k);
  require_at_least("ldc", job.c.leading, by_rows ? job.n : job.m);
  if (by_rows) {
    std::swap(job.a, job.b);
    std::swap(job.m, job.n);
  }
  if (job.alpha == scalar_of<Result>(0)) // then the factors may hold anything
    job.k = 0;
  if constexpr (is_short_float<Factor>)
    if (std::optional<sycl::event> launched = try_tensor_cores(queue, as_tensor_job(job), before))
      return *launched;
  return tiled_product<Factor, Result>::launch(queue, job, before);
}

template <layout Layout, class T>
sycl::event solve(sycl::queue &queue, triangular_solve<T> job, std::int64_t count,
                  const events &before) {
  if (Layout == layout::row_major) {
    job.of_a = job.of_a == side::left ? side::right : side::left;
    job.stored = job.stored == uplo::upper ? uplo::lower : uplo::upper;
    std::swap(job.m, job.n);
  }
  return job.launch(queue, count, before);
}

} // namespace detail

namespace blas {

inline namespace column_major {
inline constexpr layout own_layout = layout::col_major;
#include <oneapi/mkl/detail/routines.inc>
} // namespace column_major

namespace row_major {
inline constexpr layout own_layout = layout::row_major;
// NOLINTNEXTLINE(readability-duplicate-include): once for each layout
#include <oneapi/mkl/detail/routines.inc>
} // namespace row_major

} // namespace blas
} // namespace oneapi::mkl
