#pragma once

#include <tandem/abi/runtime.h>

#include <cstdint>
#include <type_traits>

namespace sycl {

enum class aspect {
#pragma push_macro("__SYCL_ASPECT")
#undef __SYCL_ASPECT
#define __SYCL_ASPECT(name, value) name = (value), // NOLINT(bugprone-reserved-identifier)
#include <sycl/info/aspects.def>
#pragma pop_macro("__SYCL_ASPECT")
};

namespace detail {

inline constexpr int aspect_count = static_cast<int>(aspect::ext_oneapi_tangle_group) + 1;

constexpr bool always_has(aspect wanted) {
  return wanted == aspect::queue_profiling || wanted == aspect::usm_device_allocations ||
         wanted == aspect::usm_host_allocations || wanted == aspect::online_compiler ||
         wanted == aspect::online_linker || wanted == aspect::ext_intel_free_memory ||
         wanted == aspect::ext_oneapi_limited_graph || wanted == aspect::ext_oneapi_ballot_group ||
         wanted == aspect::ext_oneapi_fixed_size_group ||
         wanted == aspect::ext_oneapi_opportunistic_group;
}

constexpr bool never_has(aspect wanted) {
  return wanted == aspect::accelerator || wanted == aspect::custom || wanted == aspect::emulated ||
         wanted == aspect::ext_intel_matrix || wanted == aspect::ext_oneapi_graph;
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
  case aspect::image: // any kernel that reads one can decode halves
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
  case aspect::ext_intel_device_id:
    return info.device_id != 0;
  case aspect::ext_intel_pci_address:
    return *info.bus_id != '\0';
  case aspect::ext_oneapi_tangle_group:
    return __builtin_strcmp(info.driver, "cpu") == 0;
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
