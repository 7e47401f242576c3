// A batch of matrices that are stored by columns, as a kernel of BLAS takes it.
#pragma once

#include <oneapi/mkl/exceptions.hpp>
#include <oneapi/mkl/types.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace oneapi::mkl::detail {

using events = std::vector<sycl::event>;

template <class T> struct matrices {
  T *first;
  std::int64_t leading; // from one column to the next
  std::int64_t stride = 0;
  T *const *each = nullptr; // in place of `first` and `stride`
  transpose use = transpose::nontrans;

  T *operator[](std::int64_t index) const { return each ? each[index] : first + index * stride; }
  bool is_transposed() const { return use != transpose::nontrans; }

  template <class Value> Value conjugated(Value value) const { return value; }
  template <class Real> std::complex<Real> conjugated(std::complex<Real> value) const {
    return use == transpose::conjtrans ? std::conj(value) : value;
  }
};

inline void require_at_least(const char *name, std::int64_t value, std::int64_t least) {
  if (value < least)
    throw invalid_argument(std::string(name) + " is " + std::to_string(value) +
                           ", but must be at least " + std::to_string(least));
}

constexpr std::int64_t tiles_in(std::int64_t size, std::int64_t tile) {
  return (size + tile - 1) / tile;
}

/// The type of a product's alpha and beta.
template <class Result> using scalar_of = std::conditional_t<sizeof(Result) <= 4, float, Result>;

/// c = alpha * a * b + beta * c, where `a` is m x k once it has been transposed.
template <class Factor, class Result, class Scalar = scalar_of<Result>> struct product {
  std::int64_t m, n, k, count;
  Scalar alpha, beta;
  matrices<const Factor> a, b;
  matrices<Result> c;
};

} // namespace oneapi::mkl::detail
