// The names of sycl_ext_oneapi_matrix, and the products that a device's matrix units do.
#pragma once

#include <sycl/device.hpp>

namespace sycl::ext::oneapi::experimental {
namespace matrix {

enum class use { a, b, accumulator };

/// With `ext_intel_packed`, the rows that fill 32 bits lie interleaved as one.
enum class layout { row_major, col_major, ext_intel_packed, dynamic };

namespace precision {
/// Held as a float, of which a product reads the upper 19 bits.
class tf32 {
public:
  tf32() = delete;
};
} // namespace precision

enum class matrix_type {
  bf16,
  fp16,
  tf32,
  fp32,
  fp64,
  sint8,
  sint16,
  sint32,
  sint64,
  uint8,
  uint16,
  uint32,
  uint64
};

struct combination {
  std::size_t max_msize, max_nsize, max_ksize;
  std::size_t msize, nsize, ksize;
  matrix_type atype, btype, ctype, dtype;
};

} // namespace matrix

namespace info::device {

/// Every other size and type works too, but not on matrix units.
struct matrix_combinations {
  using return_type = std::vector<matrix::combination>;
  template <class Result>
  static Result query(const sycl::device &, const tandem_device_info &facts) {
    using matrix::matrix_type;
    Result all;
    if ((facts.capabilities & TANDEM_HAS_MATRIX_UNITS) == 0)
      return all;
    for (const matrix_type factor : {matrix_type::fp16, matrix_type::bf16})
      if (factor == matrix_type::fp16 || std::string_view(facts.architecture) != "sm_75")
        for (const std::size_t rows : {16, 8, 32})
          all.push_back({0, 0, 0, rows, 256 / rows, 16, factor, factor, matrix_type::fp32,
                         matrix_type::fp32});
    return all;
  }
};

} // namespace info::device
} // namespace sycl::ext::oneapi::experimental
