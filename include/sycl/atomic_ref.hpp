#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/atomic_operations.hpp>

#include <cstddef>

namespace sycl {

template <memory_order ReadModifyWriteOrder> struct memory_order_traits {
  static constexpr bool splits = ReadModifyWriteOrder == memory_order::acq_rel;
  static constexpr memory_order read_order = splits ? memory_order::acquire : ReadModifyWriteOrder;
  static constexpr memory_order write_order = splits ? memory_order::release : ReadModifyWriteOrder;
};

/// Atomic access to an integer, a floating-point number or a pointer, in kernels and on the host.
template <typename T, memory_order DefaultOrder, memory_scope DefaultScope,
          access::address_space AddressSpace = access::address_space::generic_space>
class atomic_ref {
  static_assert(
      detail::is_atomic_type<T>,
      "atomic_ref takes an integer or floating-point type of 32 or 64 bits, or a pointer");
  static_assert(DefaultOrder != memory_order::acquire && DefaultOrder != memory_order::release,
                "the default order of an atomic_ref is relaxed, acq_rel or seq_cst");

public:
  using value_type = T;
  using difference_type = std::conditional_t<std::is_pointer_v<T>, std::ptrdiff_t, T>;
  static constexpr std::size_t required_alignment = sizeof(T);
  static constexpr bool is_always_lock_free = true;
  static constexpr memory_order default_read_order = memory_order_traits<DefaultOrder>::read_order;
  static constexpr memory_order default_write_order =
      memory_order_traits<DefaultOrder>::write_order;
  static constexpr memory_order default_read_modify_write_order = DefaultOrder;
  static constexpr memory_scope default_scope = DefaultScope;

  explicit atomic_ref(T &object) noexcept : m_address(&object) {}
  atomic_ref(const atomic_ref &) noexcept = default;
  atomic_ref &operator=(const atomic_ref &) = delete;

  bool is_lock_free() const noexcept { return true; }

  void store(T operand, memory_order order = default_write_order,
             memory_scope scope = DefaultScope) const noexcept {
    detail::atomic_apply<TANDEM_ATOMIC_STORE>(m_address, operand, order, scope);
  }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): the specification's signature.
  T operator=(T desired) const noexcept {
    store(desired);
    return desired;
  }
  T load(memory_order order = default_read_order,
         memory_scope scope = DefaultScope) const noexcept {
    return detail::atomic_apply<TANDEM_ATOMIC_LOAD>(m_address, T(), order, scope);
  }
  operator T() const noexcept { return load(); }
  T exchange(T operand, memory_order order = DefaultOrder,
             memory_scope scope = DefaultScope) const noexcept {
    return detail::atomic_apply<TANDEM_ATOMIC_EXCHANGE>(m_address, operand, order, scope);
  }

  bool compare_exchange_strong(T &expected, T desired, memory_order order = DefaultOrder,
                               memory_scope scope = DefaultScope) const noexcept {
    return detail::atomic_compare_exchange(m_address, expected, desired, order, scope);
  }
  bool compare_exchange_strong(T &expected, T desired, memory_order success, memory_order failure,
                               memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, detail::strongest(success, failure), scope);
  }
  bool compare_exchange_weak(T &expected, T desired, memory_order order = DefaultOrder,
                             memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, order, scope);
  }
  bool compare_exchange_weak(T &expected, T desired, memory_order success, memory_order failure,
                             memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, success, failure, scope);
  }

  T fetch_add(difference_type operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept {
    if constexpr (std::is_pointer_v<T>) {
      const uint64_t bytes = static_cast<uint64_t>(operand) * sizeof(std::remove_pointer_t<T>);
      return detail::atomic_apply<TANDEM_ATOMIC_ADD>(m_address, sycl::bit_cast<T>(bytes), order,
                                                     scope);
    } else {
      return detail::atomic_apply<TANDEM_ATOMIC_ADD>(m_address, operand, order, scope);
    }
  }
  T fetch_sub(difference_type operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept {
    return fetch_add(detail::wrapping_negation(operand), order, scope);
  }
  T operator+=(difference_type operand) const noexcept {
    if constexpr (std::is_pointer_v<T>)
      return fetch_add(operand) + operand;
    else
      return detail::wrapping_sum(fetch_add(operand), operand);
  }
  T operator-=(difference_type operand) const noexcept {
    return *this += detail::wrapping_negation(operand);
  }
  T operator++() const noexcept { return *this += 1; }
  T operator--() const noexcept { return *this -= 1; }
  T operator++(int) const noexcept { return fetch_add(1); }
  T operator--(int) const noexcept { return fetch_sub(1); }

#define TANDEM_ATOMIC_FETCH(name, operation, allowed)                                              \
  T name(T operand, memory_order order = DefaultOrder, memory_scope scope = DefaultScope)          \
      const noexcept {                                                                             \
    static_assert(allowed<T>, #name " does not apply to this type");                               \
    return detail::atomic_apply<operation>(m_address, operand, order, scope);                      \
  }
  TANDEM_ATOMIC_FETCH(fetch_min, TANDEM_ATOMIC_MIN, std::is_arithmetic_v)
  TANDEM_ATOMIC_FETCH(fetch_max, TANDEM_ATOMIC_MAX, std::is_arithmetic_v)
  TANDEM_ATOMIC_FETCH(fetch_and, TANDEM_ATOMIC_AND, std::is_integral_v)
  TANDEM_ATOMIC_FETCH(fetch_or, TANDEM_ATOMIC_OR, std::is_integral_v)
  TANDEM_ATOMIC_FETCH(fetch_xor, TANDEM_ATOMIC_XOR, std::is_integral_v)
#undef TANDEM_ATOMIC_FETCH

  T operator&=(T operand) const noexcept { return fetch_and(operand) & operand; }
  T operator|=(T operand) const noexcept { return fetch_or(operand) | operand; }
  T operator^=(T operand) const noexcept { return fetch_xor(operand) ^ operand; }

private:
  T *m_address;
};

} // namespace sycl
