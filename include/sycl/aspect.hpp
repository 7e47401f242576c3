#pragma once

#include <tandem/abi/runtime.h>

#include <cstdint>
#include <type_traits>

namespace sycl {

enum class aspect {
  cpu,
  gpu,
  accelerator,
  custom,
  emulated,
  host_debuggable,
  fp16,
  fp64,
  atomic64,
  image,
  online_compiler,
  online_linker,
  queue_profiling,
  usm_device_allocations,
  usm_host_allocations,
  usm_atomic_host_allocations,
  usm_shared_allocations,
  usm_atomic_shared_allocations,
  usm_system_allocations,
};

namespace detail {

inline constexpr int aspect_count = static_cast<int>(aspect::usm_system_allocations) + 1;

constexpr bool always_has(aspect wanted) {
  return wanted == aspect::queue_profiling || wanted == aspect::usm_device_allocations ||
         wanted == aspect::usm_host_allocations || wanted == aspect::online_compiler ||
         wanted == aspect::online_linker;
}

constexpr bool never_has(aspect wanted) {
  return wanted == aspect::accelerator || wanted == aspect::custom || wanted == aspect::emulated ||
         wanted == aspect::image;
}

inline bool has_aspect(const tandem_device_info &info, aspect wanted) {
  switch (wanted) {
  case aspect::cpu:
  case aspect::host_debuggable:
  case aspect::usm_atomic_host_allocations:
    return info.type == TANDEM_DEVICE_CPU;
  case aspect::gpu:
    return info.type == TANDEM_DEVICE_GPU;
  case aspect::fp16:
    return info.capabilities & TANDEM_HAS_FP16;
  case aspect::fp64:
    return info.capabilities & TANDEM_HAS_FP64;
  case aspect::atomic64:
    return info.capabilities & TANDEM_HAS_ATOMIC64;
  case aspect::usm_shared_allocations:
    return info.capabilities & TANDEM_HAS_SHARED_ALLOCATIONS;
  case aspect::usm_atomic_shared_allocations:
    return info.capabilities & TANDEM_HAS_CONCURRENT_SHARED_ACCESS;
  case aspect::usm_system_allocations:
    return info.capabilities & TANDEM_HAS_SYSTEM_ALLOCATIONS;
  default:
    return always_has(wanted);
  }
}

/// Bit n of `wanted` stands for the aspect whose value is n.
inline bool has_aspects(const tandem_device_info &info, std::uint32_t wanted) {
  for (; wanted != 0; wanted &= wanted - 1)
    if (!has_aspect(info, static_cast<aspect>(__builtin_ctz(wanted))))
      return false;
  return true;
}

} // namespace detail

template <aspect Aspect> struct any_device_has : std::bool_constant<!detail::never_has(Aspect)> {};
template <aspect Aspect>
struct all_devices_have : std::bool_constant<detail::always_has(Aspect)> {};
template <aspect Aspect> inline constexpr bool any_device_has_v = any_device_has<Aspect>::value;
template <aspect Aspect> inline constexpr bool all_devices_have_v = all_devices_have<Aspect>::value;

} // namespace sycl
