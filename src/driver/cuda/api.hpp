// The part of NVIDIA's driver interface that Tandem uses, declared here so that building needs no
// toolkit. The list of functions yields both the pointers and their loader.
#pragma once

#include <tandem/abi/runtime.h>

#include <string>

namespace tandem::driver::cuda {

using result = int;
using address = unsigned long long;
using context_handle = struct native_context *;
using module_handle = struct native_module *;
using function_handle = struct native_function *;
using stream_handle = struct native_stream *;
using event_handle = struct native_event *;
using graph_handle = struct native_graph *;
using executable_handle = struct native_executable *;

inline constexpr result success = 0;
inline constexpr result out_of_memory = 2;
inline constexpr result deinitialized = 4;
inline constexpr result not_ready = 600;
inline constexpr result launch_timeout = 702;
inline constexpr result peer_already_enabled = 704;

enum class device_attribute : int {
  max_threads_per_block = 1,
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  max_shared_bytes = 8,
  warp_size = 10,
  max_pitch = 11,
  clock_khz = 13,
  multiprocessors = 16,
  integrated = 18,
  compute_mode = 20,
  l2_cache_bytes = 38,
  unified_addressing = 41,
  capability_major = 75,
  capability_minor = 76,
  managed_memory = 83,
  pageable_memory_access = 88,
  concurrent_managed_access = 89,
  max_shared_bytes_opt_in = 97,
};
inline constexpr int compute_mode_prohibited = 2;

enum class link_attribute : int { native_atomics = 3 };

enum class function_attribute : int {
  max_threads_per_block = 0,
  static_shared_bytes = 1,
  max_dynamic_shared_bytes = 8,
  preferred_carve_out = 9,
};
inline constexpr int carve_out_all_shared = 100;

enum class jit_option : int { error_log = 5, error_log_bytes = 6 };
enum class pointer_attribute : int { memory_type = 2, is_managed = 8 };
enum class memory_type : unsigned { pageable = 0, host = 1, device = 2, unified = 4 };

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr uintptr_t last_default_stream = 2; // CU_STREAM_PER_THREAD
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned host_portable_and_mapped = 1 | 2;
inline constexpr unsigned attach_global = 1;
inline constexpr int capture_relaxed = 2;
inline constexpr int programmatic_stream_serialization = 6;

struct launch_attribute {
  int id;
  alignas(8) int value[16];
};

struct launch_configuration {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  stream_handle stream;
  launch_attribute *attributes;
  unsigned attribute_count;
};

struct pitched_side {
  size_t x, y, z, level;
  memory_type type;
  const void *host;
  address device;
  void *array;
  void *reserved;
  size_t pitch, height;
};

struct pitched_copy {
  pitched_side source, destination;
  size_t width_bytes, height, depth;
};

// X(member, symbol, parameters...)
#define TANDEM_CUDA_FUNCTIONS(X)                                                                   \
  X(initialize, cuInit, unsigned)                                                                  \
  X(driver_version, cuDriverGetVersion, int *)                                                     \
  X(error_name, cuGetErrorName, result, const char **)                                             \
  X(error_string, cuGetErrorString, result, const char **)                                         \
  X(device_count, cuDeviceGetCount, int *)                                                         \
  X(device_get, cuDeviceGet, int *, int)                                                           \
  X(device_name, cuDeviceGetName, char *, int, int)                                                \
  X(device_bus_id, cuDeviceGetPCIBusId, char *, int, int)                                          \
  X(device_memory, cuDeviceTotalMem_v2, size_t *, int)                                             \
  X(device_query, cuDeviceGetAttribute, int *, device_attribute, int)                              \
  X(peer_query, cuDeviceCanAccessPeer, int *, int, int)                                            \
  X(link_query, cuDeviceGetP2PAttribute, int *, link_attribute, int, int)                          \
  X(peer_enable, cuCtxEnablePeerAccess, context_handle, unsigned)                                  \
  X(peer_disable, cuCtxDisablePeerAccess, context_handle)                                          \
  X(context_retain, cuDevicePrimaryCtxRetain, context_handle *, int)                               \
  X(context_current, cuCtxGetCurrent, context_handle *)                                            \
  X(context_enter, cuCtxSetCurrent, context_handle)                                                \
  X(context_card, cuCtxGetDevice, int *)                                                           \
  X(memory_info, cuMemGetInfo_v2, size_t *, size_t *)                                              \
  X(allocate_device, cuMemAlloc_v2, address *, size_t)                                             \
  X(allocate_managed, cuMemAllocManaged, address *, size_t, unsigned)                              \
  X(allocate_host, cuMemHostAlloc, void **, size_t, unsigned)                                      \
  X(free_device, cuMemFree_v2, address)                                                            \
  X(free_host, cuMemFreeHost, void *)                                                              \
  X(pointer_query, cuPointerGetAttributes, unsigned, pointer_attribute *, void **, address)        \
  X(copy, cuMemcpyAsync, address, address, size_t, stream_handle)                                  \
  X(copy_pitched, cuMemcpy3DAsync_v2, const pitched_copy *, stream_handle)                         \
  X(set_8, cuMemsetD8Async, address, unsigned char, size_t, stream_handle)                         \
  X(set_16, cuMemsetD16Async, address, unsigned short, size_t, stream_handle)                      \
  X(set_32, cuMemsetD32Async, address, unsigned, size_t, stream_handle)                            \
  X(prefetch, cuMemPrefetchAsync, address, size_t, int, stream_handle)                             \
  X(module_load, cuModuleLoadDataEx, module_handle *, const void *, unsigned, jit_option *,        \
    void **)                                                                                       \
  X(module_unload, cuModuleUnload, module_handle)                                                  \
  X(module_function, cuModuleGetFunction, function_handle *, module_handle, const char *)          \
  X(function_query, cuFuncGetAttribute, int *, function_attribute, function_handle)                \
  X(function_set, cuFuncSetAttribute, function_handle, function_attribute, int)                    \
  X(launch, cuLaunchKernel, function_handle, unsigned, unsigned, unsigned, unsigned, unsigned,     \
    unsigned, unsigned, stream_handle, void **, void **)                                           \
  X(launch_configured, cuLaunchKernelEx, const launch_configuration *, function_handle, void **,   \
    void **)                                                                                       \
  X(stream_create, cuStreamCreate, stream_handle *, unsigned)                                      \
  X(stream_destroy, cuStreamDestroy_v2, stream_handle)                                             \
  X(stream_context, cuStreamGetCtx, stream_handle, context_handle *)                               \
  X(stream_synchronize, cuStreamSynchronize, stream_handle)                                        \
  X(stream_wait, cuStreamWaitEvent, stream_handle, event_handle, unsigned)                         \
  X(event_create, cuEventCreate, event_handle *, unsigned)                                         \
  X(event_record, cuEventRecord, event_handle, stream_handle)                                      \
  X(event_query, cuEventQuery, event_handle)                                                       \
  X(event_synchronize, cuEventSynchronize, event_handle)                                           \
  X(event_elapsed, cuEventElapsedTime, float *, event_handle, event_handle)                        \
  X(capture_begin, cuStreamBeginCapture_v2, stream_handle, int)                                    \
  X(capture_end, cuStreamEndCapture, stream_handle, graph_handle *)                                \
  X(graph_destroy, cuGraphDestroy, graph_handle)                                                   \
  X(graph_instantiate, cuGraphInstantiateWithFlags, executable_handle *, graph_handle,             \
    unsigned long long)                                                                            \
  X(graph_upload, cuGraphUpload, executable_handle, stream_handle)                                 \
  X(graph_launch, cuGraphLaunch, executable_handle, stream_handle)                                 \
  X(executable_destroy, cuGraphExecDestroy, executable_handle)

struct api {
#define TANDEM_DECLARE(member, symbol, ...) result (*member)(__VA_ARGS__);
  TANDEM_CUDA_FUNCTIONS(TANDEM_DECLARE)
#undef TANDEM_DECLARE

  /// Opens libcuda.so.1. Throws if it is missing or too old.
  static api load();

  /// The name and the meaning of a result.
  std::string explain(result outcome) const;

  /// Throws unless it succeeded. Once the driver has shut down at exit, nothing is a failure.
  void check(result outcome, const char *doing) const {
    if (outcome != success && outcome != deinitialized) [[unlikely]]
      fail(outcome, doing);
  }

  [[noreturn]] void fail(result outcome, const std::string &doing) const;
};

inline address address_of(const void *pointer) { return reinterpret_cast<address>(pointer); }

} // namespace tandem::driver::cuda
