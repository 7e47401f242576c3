// Typed forms of the atomic builtins.
#pragma once

#include <sycl/bit_cast.hpp>
#include <sycl/memory_model.hpp>

namespace sycl::detail {

template <typename T>
inline constexpr bool is_atomic_type =
    (std::is_arithmetic_v<T> || std::is_pointer_v<T>) && (sizeof(T) == 4 || sizeof(T) == 8);

template <typename T> using atomic_bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename T>
inline constexpr uint32_t atomic_type =
    std::is_floating_point_v<T> ? (sizeof(T) == 4 ? TANDEM_ATOMIC_F32 : TANDEM_ATOMIC_F64)
    : std::is_signed_v<T>       ? (sizeof(T) == 4 ? TANDEM_ATOMIC_I32 : TANDEM_ATOMIC_I64)
                                : (sizeof(T) == 4 ? TANDEM_ATOMIC_U32 : TANDEM_ATOMIC_U64);

template <tandem_atomic_operation Operation, typename T>
T atomic_apply(T *address, T value, memory_order order, memory_scope scope) noexcept {
  const uint64_t earlier =
      __tandem_atomic(Operation, atomic_type<T>, static_cast<void *>(address),
                      sycl::bit_cast<atomic_bits<T>>(value), static_cast<uint32_t>(order),
                      static_cast<uint32_t>(scope));
  return sycl::bit_cast<T>(static_cast<atomic_bits<T>>(earlier));
}

/// The weakest order that is as strong as both.
constexpr memory_order strongest(memory_order a, memory_order b) noexcept {
  if ((a == memory_order::acquire && b == memory_order::release) ||
      (a == memory_order::release && b == memory_order::acquire))
    return memory_order::acq_rel;
  return a < b ? b : a;
}

/// Compares bits, so a NaN equals itself and the two zeros differ.
template <typename T>
bool atomic_compare_exchange(T *address, T &expected, T desired, memory_order order,
                             memory_scope scope) noexcept {
  using bits = atomic_bits<T>;
  const auto wanted = sycl::bit_cast<bits>(expected);
  const auto found = static_cast<bits>(__tandem_compare_exchange(
      atomic_type<bits>, static_cast<void *>(address), wanted, sycl::bit_cast<bits>(desired),
      static_cast<uint32_t>(order), static_cast<uint32_t>(scope)));
  if (found == wanted)
    return true;
  expected = sycl::bit_cast<T>(found);
  return false;
}

/// Integers wrap, as atomic arithmetic does.
template <typename T> constexpr T wrapping_sum(T a, T b) noexcept {
  if constexpr (std::is_integral_v<T>) // NOLINTNEXTLINE(bugprone-misplaced-widening-cast)
    return static_cast<T>(static_cast<atomic_bits<T>>(a) + static_cast<atomic_bits<T>>(b));
  else
    return a + b;
}
template <typename T> constexpr T wrapping_negation(T a) noexcept {
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(0 - static_cast<atomic_bits<T>>(a));
  else
    return -a;
}

} // namespace sycl::detail
