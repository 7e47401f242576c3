// Solves triangular systems by substitution, with one work-item for each right-hand side.
#pragma once

#include <oneapi/mkl/detail/matrices.hpp>

namespace oneapi::mkl::detail {

/// `b` is m x n, and becomes the x for which a * x, or x * a, is alpha * b.
template <class T> struct triangular_solve {
  side of_a;
  uplo stored;
  diag diagonal;
  std::int64_t m, n;
  T alpha;
  matrices<const T> a;
  matrices<T> b;

  sycl::event launch(sycl::queue &queue, std::int64_t count, const events &before) const {
    require_at_least("m", m, 0);
    require_at_least("n", n, 0);
    require_at_least("batch_size", count, 0);
    require_at_least("lda", a.leading, of_a == side::left ? m : n);
    require_at_least("ldb", b.leading, m);
    return queue.parallel_for(sycl::range<2>(count, of_a == side::left ? n : m), before, *this);
  }

  void operator()(sycl::id<2> id) const {
    const auto matrix = static_cast<std::int64_t>(id[0]), system = static_cast<std::int64_t>(id[1]);
    const bool is_left = of_a == side::left;
    const std::int64_t size = is_left ? m : n, step = is_left ? 1 : b.leading;
    T *const x = b[matrix] + system * (is_left ? b.leading : 1);
    // A system from the right is the transpose of one from the left.
    const bool is_flipped = a.is_transposed() == is_left;
    const bool is_lower = (stored == uplo::lower) != is_flipped;
    const auto factor = [&](std::int64_t row, std::int64_t column) {
      return a.conjugated(
          a[matrix][is_flipped ? row * a.leading + column : column * a.leading + row]);
    };
    for (std::int64_t done = 0; done < size; ++done) {
      const std::int64_t row = is_lower ? done : size - 1 - done, first = is_lower ? 0 : row + 1;
      if (alpha == T(0)) { // then both may hold anything
        x[row * step] = 0;
        continue;
      }
      T rest = alpha * x[row * step];
      for (std::int64_t column = first; column < first + done; ++column)
        rest -= factor(row, column) * x[column * step];
      x[row * step] = diagonal == diag::unit ? rest : rest / factor(row, row);
    }
  }
};

} // namespace oneapi::mkl::detail
