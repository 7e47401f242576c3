// The short names of scalar and vector types: float4, mint3, opencl::cl_uint and the like.
#pragma once

#include <sycl/marray.hpp>
#include <sycl/vec.hpp>

namespace sycl {

#define TANDEM_SIZES(container, name, type)                                                        \
  using name##2 = container<type, 2>;                                                              \
  using name##3 = container<type, 3>;                                                              \
  using name##4 = container<type, 4>;                                                              \
  using name##8 = container<type, 8>;                                                              \
  using name##16 = container<type, 16>;
// SYCL 1.2.1 had the cl_ names, and vectors of them, directly in `sycl`.
#define TANDEM_ALIASES(name, type)                                                                 \
  namespace opencl {                                                                               \
  using cl_##name = type;                                                                          \
  }                                                                                                \
  using opencl::cl_##name;                                                                         \
  TANDEM_SIZES(vec, name, type)                                                                    \
  TANDEM_SIZES(vec, cl_##name, type)                                                               \
  TANDEM_SIZES(marray, m##name, type)

TANDEM_ALIASES(char, std::int8_t)
TANDEM_ALIASES(uchar, std::uint8_t)
TANDEM_ALIASES(short, std::int16_t)
TANDEM_ALIASES(ushort, std::uint16_t)
TANDEM_ALIASES(int, std::int32_t)
TANDEM_ALIASES(uint, std::uint32_t)
TANDEM_ALIASES(long, std::int64_t)
TANDEM_ALIASES(ulong, std::uint64_t)
TANDEM_ALIASES(half, half)
TANDEM_ALIASES(float, float)
TANDEM_ALIASES(double, double)
TANDEM_SIZES(marray, mbool, bool)

namespace opencl {
using cl_bool = bool;
}
using opencl::cl_bool;

// The other names of SYCL 1.2.1.
using byte = std::uint8_t;
using schar = signed char;
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using longlong = long long;
using ulonglong = unsigned long long;
TANDEM_SIZES(vec, schar, schar)
TANDEM_SIZES(vec, longlong, longlong)
TANDEM_SIZES(vec, ulonglong, ulonglong)

#undef TANDEM_ALIASES
#undef TANDEM_SIZES

} // namespace sycl
