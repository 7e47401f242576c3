#pragma once

#include <sycl/sycl.hpp>

#include <complex>

namespace oneapi::mkl {

using bfloat16 = sycl::ext::oneapi::bfloat16;

enum class transpose : char {
  nontrans,
  trans,
  conjtrans = 3,
  N = nontrans,
  T = trans,
  C = conjtrans
};
enum class uplo : char { upper, lower, U = upper, L = lower };
enum class diag : char { nonunit, unit, N = nonunit, U = unit };
enum class side : char { left, right, L = left, R = right };
enum class layout : char { row_major, col_major, R = row_major, C = col_major };

} // namespace oneapi::mkl
