// The part of AMD's HIP that Tandem uses, declared here so that building needs no ROCm. The list of
// functions yields both the pointers and their loader.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace tandem::driver::hip {

using result = int;
using module_handle = struct native_module *;
using function_handle = struct native_function *;
using stream_handle = struct native_stream *;
using event_handle = struct native_event *;

inline constexpr result success = 0;
inline constexpr result out_of_memory = 2;
inline constexpr result deinitialized = 4;
inline constexpr result no_device = 100;
inline constexpr result invalid_device = 101;
inline constexpr result not_ready = 600;
inline constexpr result peer_already_enabled = 704;

enum class device_attribute : int {
  clock_khz = 5,
  concurrent_managed_access = 9,
  integrated = 16,
  l2_cache_bytes = 19,
  max_block_x = 26,
  max_block_y = 27,
  max_block_z = 28,
  max_grid_x = 29,
  max_grid_y = 30,
  max_grid_z = 31,
  max_threads_per_block = 56,
  multiprocessors = 63,
  pageable_memory_access = 65,
  max_shared_bytes = 74,
  wave_size = 87,
};

enum class link_attribute : int { native_atomics = 2 };

enum class function_attribute : int { max_threads_per_block = 0, static_shared_bytes = 1 };

inline constexpr int copy_by_address = 4;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned host_portable_mapped_coherent = 1 | 2 | 0x40000000;
inline constexpr unsigned attach_global = 1;

/// Only hipDeviceProp_t names a card's processor, and ROCm 6 rearranged it.
struct properties_layout {
  const char *symbol;
  size_t bytes;
  size_t processor_offset;
};
inline constexpr properties_layout properties_of_rocm_5{"hipGetDeviceProperties", 792, 396};
inline constexpr properties_layout properties_of_rocm_6{"hipGetDevicePropertiesR0600", 1472, 1160};

/// As hipRuntimeGetVersion gives it, less the number of the build.
constexpr int version_number(int major, int minor) { return major * 10'000'000 + minor * 100'000; }

// X(member, symbol, parameters...)
#define TANDEM_HIP_FUNCTIONS(X)                                                                    \
  X(initialize, hipInit, unsigned)                                                                 \
  X(runtime_version, hipRuntimeGetVersion, int *)                                                  \
  X(take_error, hipGetLastError, void)                                                             \
  X(device_count, hipGetDeviceCount, int *)                                                        \
  X(device_enter, hipSetDevice, int)                                                               \
  X(device_name, hipDeviceGetName, char *, int, int)                                               \
  X(device_bus_id, hipDeviceGetPCIBusId, char *, int, int)                                         \
  X(device_memory, hipDeviceTotalMem, size_t *, int)                                               \
  X(device_query, hipDeviceGetAttribute, int *, device_attribute, int)                             \
  X(peer_query, hipDeviceCanAccessPeer, int *, int, int)                                           \
  X(link_query, hipDeviceGetP2PAttribute, int *, link_attribute, int, int)                         \
  X(peer_enable, hipDeviceEnablePeerAccess, int, unsigned)                                         \
  X(peer_disable, hipDeviceDisablePeerAccess, int)                                                 \
  X(memory_info, hipMemGetInfo, size_t *, size_t *)                                                \
  X(allocate_device, hipMalloc, void **, size_t)                                                   \
  X(allocate_managed, hipMallocManaged, void **, size_t, unsigned)                                 \
  X(allocate_host, hipHostMalloc, void **, size_t, unsigned)                                       \
  X(free_device, hipFree, void *)                                                                  \
  X(free_host, hipHostFree, void *)                                                                \
  X(pointer_range, hipMemGetAddressRange, void **, size_t *, void *)                               \
  X(copy, hipMemcpyAsync, void *, const void *, size_t, int, stream_handle)                        \
  X(copy_pitched, hipMemcpy2DAsync, void *, size_t, const void *, size_t, size_t, size_t, int,     \
    stream_handle)                                                                                 \
  X(set_8, hipMemsetD8Async, void *, unsigned char, size_t, stream_handle)                         \
  X(set_16, hipMemsetD16Async, void *, unsigned short, size_t, stream_handle)                      \
  X(set_32, hipMemsetD32Async, void *, int, size_t, stream_handle)                                 \
  X(module_load, hipModuleLoadData, module_handle *, const void *)                                 \
  X(module_unload, hipModuleUnload, module_handle)                                                 \
  X(module_function, hipModuleGetFunction, function_handle *, module_handle, const char *)         \
  X(function_query, hipFuncGetAttribute, int *, function_attribute, function_handle)               \
  X(launch, hipModuleLaunchKernel, function_handle, unsigned, unsigned, unsigned, unsigned,        \
    unsigned, unsigned, unsigned, stream_handle, void **, void **)                                 \
  X(stream_create, hipStreamCreateWithFlags, stream_handle *, unsigned)                            \
  X(stream_destroy, hipStreamDestroy, stream_handle)                                               \
  X(stream_card, hipGetStreamDeviceId, stream_handle)                                              \
  X(stream_synchronize, hipStreamSynchronize, stream_handle)                                       \
  X(stream_wait, hipStreamWaitEvent, stream_handle, event_handle, unsigned)                        \
  X(event_create, hipEventCreateWithFlags, event_handle *, unsigned)                               \
  X(event_destroy, hipEventDestroy, event_handle)                                                  \
  X(event_record, hipEventRecord, event_handle, stream_handle)                                     \
  X(event_query, hipEventQuery, event_handle)                                                      \
  X(event_synchronize, hipEventSynchronize, event_handle)                                          \
  X(event_elapsed, hipEventElapsedTime, float *, event_handle, event_handle)

struct api {
#define TANDEM_DECLARE(member, symbol, ...) result (*member)(__VA_ARGS__);
  TANDEM_HIP_FUNCTIONS(TANDEM_DECLARE)
#undef TANDEM_DECLARE
  const char *(*error_name)(result);
  result (*device_properties)(void *, int);
  properties_layout properties;

  /// Opens libamdhip64.so. Throws if it is missing or too old.
  static api load();

  /// Such as "gfx90a".
  std::string processor_of(int card) const;

  /// Throws unless it succeeded. Once the driver has shut down at exit, nothing is a failure.
  void check(result outcome, const char *doing) const {
    if (outcome != success && outcome != deinitialized) [[unlikely]]
      fail(outcome, doing);
  }

  [[noreturn]] void fail(result outcome, const std::string &doing) const;
};

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, result (*)(Handle)>;

} // namespace tandem::driver::hip
