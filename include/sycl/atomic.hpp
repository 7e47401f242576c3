// The atomics of SYCL 1.2.1, which atomic_ref replaces.
#pragma once

#include <sycl/atomic_ref.hpp>
#include <sycl/multi_ptr.hpp>

namespace sycl {

template <typename T, access::address_space AddressSpace = access::address_space::global_space>
class atomic {
  using reference =
      atomic_ref<T, memory_order::relaxed,
                 AddressSpace == access::address_space::local_space ? memory_scope::work_group
                                                                    : memory_scope::device,
                 AddressSpace>;

public:
  template <typename PointerT, access::decorated Decoration>
  atomic(multi_ptr<PointerT, AddressSpace, Decoration> address) noexcept
      : m_address(reinterpret_cast<T *>(address.get())) {}

  void store(T operand, memory_order order = memory_order::relaxed) const noexcept {
    reference(*m_address).store(operand, order);
  }
  T load(memory_order order = memory_order::relaxed) const noexcept {
    return reference(*m_address).load(order);
  }
  bool compare_exchange_strong(T &expected, T desired, memory_order success = memory_order::relaxed,
                               memory_order failure = memory_order::relaxed) const noexcept {
    return reference(*m_address).compare_exchange_strong(expected, desired, success, failure);
  }

#define TANDEM_LEGACY_MEMBER(name)                                                                 \
  T name(T operand, memory_order order = memory_order::relaxed) const noexcept {                   \
    return reference(*m_address).name(operand, order);                                             \
  }
  TANDEM_LEGACY_MEMBER(exchange)
  TANDEM_LEGACY_MEMBER(fetch_add)
  TANDEM_LEGACY_MEMBER(fetch_sub)
  TANDEM_LEGACY_MEMBER(fetch_and)
  TANDEM_LEGACY_MEMBER(fetch_or)
  TANDEM_LEGACY_MEMBER(fetch_xor)
  TANDEM_LEGACY_MEMBER(fetch_min)
  TANDEM_LEGACY_MEMBER(fetch_max)
#undef TANDEM_LEGACY_MEMBER

private:
  T *m_address;
};

template <typename T, access::address_space Space>
void atomic_store(atomic<T, Space> object, std::common_type_t<T> operand,
                  memory_order order = memory_order::relaxed) noexcept {
  object.store(operand, order);
}
template <typename T, access::address_space Space>
T atomic_load(atomic<T, Space> object, memory_order order = memory_order::relaxed) noexcept {
  return object.load(order);
}
template <typename T, access::address_space Space>
bool atomic_compare_exchange_strong(atomic<T, Space> object, T &expected,
                                    std::common_type_t<T> desired,
                                    memory_order success = memory_order::relaxed,
                                    memory_order failure = memory_order::relaxed) noexcept {
  return object.compare_exchange_strong(expected, desired, success, failure);
}

#define TANDEM_LEGACY_FUNCTION(name)                                                               \
  template <typename T, access::address_space Space>                                               \
  T atomic_##name(atomic<T, Space> object, std::common_type_t<T> operand,                          \
                  memory_order order = memory_order::relaxed) noexcept {                           \
    return object.name(operand, order);                                                            \
  }
TANDEM_LEGACY_FUNCTION(exchange)
TANDEM_LEGACY_FUNCTION(fetch_add)
TANDEM_LEGACY_FUNCTION(fetch_sub)
TANDEM_LEGACY_FUNCTION(fetch_and)
TANDEM_LEGACY_FUNCTION(fetch_or)
TANDEM_LEGACY_FUNCTION(fetch_xor)
TANDEM_LEGACY_FUNCTION(fetch_min)
TANDEM_LEGACY_FUNCTION(fetch_max)
#undef TANDEM_LEGACY_FUNCTION

} // namespace sycl
