// oneMKL's products and solvers, against the host's. Small whole numbers keep every sum exact.
#include "fixture.hpp"

#include <oneapi/mkl/blas.hpp>

#include <random>

namespace tandem::test {
namespace {

namespace mkl = oneapi::mkl;
using complex = std::complex<float>;
using mkl::transpose;

template <class T> complex widen(T value) { return static_cast<float>(value); }
complex widen(complex value) { return value; }

/// Matrices by columns, with NaN in every place that is none of their elements.
template <class T> struct batch {
  int64_t rows, columns;
  transpose use;
  int64_t leading, stride;
  host_vector<T> data;

  int64_t place(int64_t matrix, int64_t row, int64_t column) const {
    return matrix * stride +
           (use == transpose::N ? column * leading + row : row * leading + column);
  }
  complex at(int64_t matrix, int64_t row, int64_t column) const {
    const complex value = widen(data[place(matrix, row, column)]);
    return use == transpose::C ? std::conj(value) : value;
  }
};

class blas : public with_queue {
protected:
  int64_t below(int64_t limit) { return static_cast<int64_t>(m_random() % limit); }

  template <class T> T small() {
    const auto number = [&] { return static_cast<float>(below(3) - 1); };
    if constexpr (std::is_same_v<T, complex>)
      return {number(), number()};
    else
      return T(number());
  }

  template <class T>
  batch<T> make(int64_t rows, int64_t columns, transpose use, int64_t count, int64_t multiple) {
    const int64_t leading =
        ((use == transpose::N ? rows : columns) + multiple) / multiple * multiple;
    const int64_t stride = leading * (use == transpose::N ? columns : rows);
    batch<T> made{rows,   columns,
                  use,    leading,
                  stride, filled<T>(stride * count + 1, T(std::is_integral_v<T> ? 99 : NAN))};
    for (int64_t i = 0; i < count * rows * columns; ++i)
      made.data[made.place(i / rows / columns, i % rows, i / rows % columns)] = small<T>();
    return made;
  }

  /// `run` gets each product, and queues it.
  template <class Factor, class Result, class Run> void check_products(int rounds, Run run) {
    constexpr std::array sizes{1, 7, 64, 70, 136};
    constexpr std::array uses{transpose::N, transpose::T, transpose::C};
    for (int round = 0; round < rounds; ++round) {
      const int64_t m = sizes[below(5)], n = sizes[below(5)], k = sizes[below(5)] + below(2) * 64;
      const int64_t count = 1 + below(2), multiple = below(3) == 0 ? 1 : 8;
      const float alpha = below(2) == 0 ? 1 : -2, beta = static_cast<float>(below(2));
      const auto a = make<Factor>(m, k, uses[round % 3], count, multiple);
      const auto b = make<Factor>(k, n, uses[round / 3 % 3], count, multiple);
      const auto before = make<Result>(m, n, transpose::N, count, multiple);
      auto c = before;
      if (beta == 0)
        std::ranges::fill(c.data, before.data.back());
      run(mkl::detail::product<Factor, Result>{m,
                                               n,
                                               k,
                                               count,
                                               alpha,
                                               beta,
                                               {a.data.data(), a.leading, a.stride, nullptr, a.use},
                                               {b.data.data(), b.leading, b.stride, nullptr, b.use},
                                               {c.data.data(), c.leading, c.stride}});
      m_queue.wait_and_throw();
      for (int64_t i = 0; i < count * m * n; ++i) {
        const int64_t matrix = i / m / n, row = i % m, column = i / m % n;
        complex sum = 0;
        for (int64_t at = 0; at < k; ++at)
          sum += a.at(matrix, row, at) * b.at(matrix, at, column);
        ASSERT_EQ(c.at(matrix, row, column), alpha * sum + beta * before.at(matrix, row, column))
            << "round " << round << ", element " << i;
        c.data[c.place(matrix, row, column)] = before.data[c.place(matrix, row, column)];
      }
      ASSERT_EQ(std::memcmp(c.data.data(), before.data.data(), c.data.size() * sizeof(Result)), 0)
          << "round " << round << " wrote outside c";
    }
  }

  template <class Factor, class Result> void check_strided() {
    check_products<Factor, Result>(18, [&](const auto &job) {
      mkl::blas::gemm_batch(m_queue, job.a.use, job.b.use, job.m, job.n, job.k, job.alpha,
                            job.a.first, job.a.leading, job.a.stride, job.b.first, job.b.leading,
                            job.b.stride, job.beta, job.c.first, job.c.leading, job.c.stride,
                            job.count);
    });
  }

  template <class Shape, class Factor, class Result> void check_tensor_kernel() {
    check_products<Factor, Result>(27, [&](const auto &job) {
      mkl::detail::launch_on_tensor_cores<Shape>(m_queue, mkl::detail::as_tensor_job(job), {});
    });
  }

  std::mt19937 m_random{1};
};

TEST_F(blas, multiplies_halves) { check_strided<sycl::half, float>(); }
TEST_F(blas, multiplies_complex_numbers) { check_strided<complex, complex>(); }
TEST_F(blas, multiplies_bytes) { check_strided<int8_t, int32_t>(); }

TEST_F(blas, multiplies_by_rows) {
  check_products<float, float>(9, [&](const auto &job) {
    for (int64_t i = 0; i < job.count; ++i)
      mkl::blas::row_major::gemm(m_queue, job.b.use, job.a.use, job.n, job.m, job.k, job.alpha,
                                 job.b[i], job.b.leading, job.a[i], job.a.leading, job.beta,
                                 job.c[i], job.c.leading);
  });
}

TEST_F(blas, multiplies_groups) {
  auto a = filled<const float *>(2, nullptr), b = a;
  auto c = filled<float *>(2, nullptr);
  check_products<float, float>(9, [&](const auto &job) {
    for (int64_t i = 0; i < job.count; ++i)
      std::tie(a[i], b[i], c[i]) = std::tuple(job.a[i], job.b[i], job.c[i]);
    const auto twice = [](auto value) { return std::array{value, value}; };
    mkl::blas::gemm_batch(m_queue, twice(job.a.use).data(), twice(job.b.use).data(),
                          twice(job.m).data(), twice(job.n).data(), twice(job.k).data(),
                          twice(job.alpha).data(), a.data(), twice(job.a.leading).data(), b.data(),
                          twice(job.b.leading).data(), twice(job.beta).data(), c.data(),
                          twice(job.c.leading).data(), job.count, twice(int64_t{1}).data());
  });
}

// The CPU runs the tensor cores' kernel with the same layouts.
struct shape_for_any_device : mkl::detail::tensor_shape<128, 64, 3> {
  static constexpr const char *targets = "cpu,+sm_80";
};

TEST_F(blas, the_kernel_for_tensor_cores_is_right) {
  if (!sycl::ext::tandem::target_of<
          mkl::detail::tensor_product<mkl::bfloat16, shape_for_any_device, true, true>>(
          m_queue.get_device()))
    GTEST_SKIP() << "the device has no code for it";
  check_tensor_kernel<shape_for_any_device, mkl::bfloat16, float>();
  check_tensor_kernel<shape_for_any_device, mkl::bfloat16, mkl::bfloat16>();
}

TEST_F(blas, sums_of_bytes_are_exact_beyond_a_floats_digits) {
  const auto bytes = filled<int8_t>(2049, 127);
  auto sum = filled<int32_t>(1, 2);
  mkl::blas::gemm(m_queue, transpose::N, transpose::N, 1, 1, 2049, 1, bytes.data(), 1, bytes.data(),
                  2049, 1, sum.data(), 1)
      .wait();
  EXPECT_EQ(sum[0], 2049 * 127 * 127 + 2);
}

TEST_F(blas, an_alpha_of_zero_reads_no_factor_and_a_bad_size_is_named) {
  auto c = filled(4, 3.0F);
  const float *none = nullptr;
  const auto multiply = [&](int64_t m, int64_t ldc) {
    mkl::blas::gemm(m_queue, transpose::N, transpose::N, m, 2, 5, 0, none, 2, none, 5, 2, c.data(),
                    ldc)
        .wait();
  };
  multiply(2, 2);
  multiply(0, 2);
  EXPECT_THAT(c, testing::Each(6));
  EXPECT_THAT([&] { multiply(2, 1); },
              testing::ThrowsMessage<mkl::invalid_argument>("ldc is 1, but must be at least 2"));
}

TEST_F(blas, solves_each_kind_of_triangular_system) {
  constexpr int64_t m = 5, n = 9;
  for (int kind = 0; kind < 48; ++kind) {
    const bool is_left = kind % 2 != 0, is_upper = kind / 2 % 2 != 0, is_unit = kind / 4 % 2 != 0,
               by_rows = kind / 8 % 2 != 0;
    const int64_t size = is_left ? m : n;
    auto a = make<complex>(size, size,
                           std::array{transpose::N, transpose::T, transpose::C}[kind / 16], 2, 1);
    const auto factor = [&](int64_t matrix, int64_t row, int64_t column) {
      const bool is_stored = (row < column) == (is_upper == (a.use == transpose::N));
      return row == column ? complex(is_unit ? 1 : 2) : is_stored ? a.at(matrix, row, column) : 0;
    };
    const auto x = make<complex>(m, n, transpose::N, 2, 1);
    auto b = x;
    for (int64_t i = 0; i < 2 * m * n; ++i) {
      const int64_t matrix = i / m / n, row = i % m, column = i / m % n;
      complex &sum = b.data[b.place(matrix, row, column)] = 0;
      for (int64_t at = 0; at < size; ++at)
        sum += is_left ? factor(matrix, row, at) * x.at(matrix, at, column)
                       : x.at(matrix, row, at) * factor(matrix, at, column);
      a.data[a.place(matrix, i % size, i % size)] = is_unit ? NAN : 2;
    }
    const auto solve =
        by_rows ? mkl::blas::row_major::trsm_batch<complex> : mkl::blas::trsm_batch<complex>;
    solve(m_queue, is_left != by_rows ? mkl::side::L : mkl::side::R,
          is_upper != by_rows ? mkl::uplo::U : mkl::uplo::L, a.use,
          is_unit ? mkl::diag::U : mkl::diag::N, by_rows ? n : m, by_rows ? m : n, 3, a.data.data(),
          a.leading, a.stride, b.data.data(), b.leading, b.stride, 2, {})
        .wait();
    for (int64_t i = 0; i < 2 * m * n; ++i)
      ASSERT_EQ(b.at(i / m / n, i % m, i / m % n), 3.0F * x.at(i / m / n, i % m, i / m % n))
          << "kind " << kind;
  }
}

} // namespace
} // namespace tandem::test
