#pragma once

#include <tandem/abi/builtins.h>

namespace sycl {

enum class memory_order {
  relaxed = TANDEM_ORDER_RELAXED,
  acquire = TANDEM_ORDER_ACQUIRE,
  release = TANDEM_ORDER_RELEASE,
  acq_rel = TANDEM_ORDER_ACQ_REL,
  seq_cst = TANDEM_ORDER_SEQ_CST,
};

inline constexpr auto memory_order_relaxed = memory_order::relaxed;
inline constexpr auto memory_order_acquire = memory_order::acquire;
inline constexpr auto memory_order_release = memory_order::release;
inline constexpr auto memory_order_acq_rel = memory_order::acq_rel;
inline constexpr auto memory_order_seq_cst = memory_order::seq_cst;

enum class memory_scope {
  work_item = TANDEM_SCOPE_WORK_ITEM,
  sub_group = TANDEM_SCOPE_SUB_GROUP,
  work_group = TANDEM_SCOPE_WORK_GROUP,
  device = TANDEM_SCOPE_DEVICE,
  system = TANDEM_SCOPE_SYSTEM,
};

inline constexpr auto memory_scope_work_item = memory_scope::work_item;
inline constexpr auto memory_scope_sub_group = memory_scope::sub_group;
inline constexpr auto memory_scope_work_group = memory_scope::work_group;
inline constexpr auto memory_scope_device = memory_scope::device;
inline constexpr auto memory_scope_system = memory_scope::system;

inline void atomic_fence(memory_order order, memory_scope scope) noexcept {
  if (order != memory_order::relaxed)
    __tandem_fence(static_cast<uint32_t>(order), static_cast<uint32_t>(scope));
}

} // namespace sycl
