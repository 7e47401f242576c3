// The CUDA driver's declarations agree with NVIDIA's headers.
#include "driver/cuda/api.hpp"
#include "same_parameters.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string_view>
#include <type_traits>

namespace tandem::driver::cuda {
namespace {

template <class Ours, class Theirs> constexpr bool same(Ours ours, Theirs theirs) {
  return static_cast<long>(ours) == static_cast<long>(theirs);
}

static_assert(same(success, CUDA_SUCCESS));
static_assert(same(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY));
static_assert(same(deinitialized, CUDA_ERROR_DEINITIALIZED));
static_assert(same(not_ready, CUDA_ERROR_NOT_READY));
static_assert(same(peer_already_enabled, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED));
static_assert(same(link_attribute::native_atomics,
                   CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED));

#define SAME_ATTRIBUTE(ours, theirs)                                                               \
  static_assert(same(device_attribute::ours, CU_DEVICE_ATTRIBUTE_##theirs))
SAME_ATTRIBUTE(max_threads_per_block, MAX_THREADS_PER_BLOCK);
SAME_ATTRIBUTE(max_block_x, MAX_BLOCK_DIM_X);
SAME_ATTRIBUTE(max_block_y, MAX_BLOCK_DIM_Y);
SAME_ATTRIBUTE(max_block_z, MAX_BLOCK_DIM_Z);
SAME_ATTRIBUTE(max_grid_x, MAX_GRID_DIM_X);
SAME_ATTRIBUTE(max_grid_y, MAX_GRID_DIM_Y);
SAME_ATTRIBUTE(max_grid_z, MAX_GRID_DIM_Z);
SAME_ATTRIBUTE(max_shared_bytes, MAX_SHARED_MEMORY_PER_BLOCK);
SAME_ATTRIBUTE(warp_size, WARP_SIZE);
SAME_ATTRIBUTE(max_pitch, MAX_PITCH);
SAME_ATTRIBUTE(clock_khz, CLOCK_RATE);
SAME_ATTRIBUTE(multiprocessors, MULTIPROCESSOR_COUNT);
SAME_ATTRIBUTE(integrated, INTEGRATED);
SAME_ATTRIBUTE(compute_mode, COMPUTE_MODE);
SAME_ATTRIBUTE(l2_cache_bytes, L2_CACHE_SIZE);
SAME_ATTRIBUTE(unified_addressing, UNIFIED_ADDRESSING);
SAME_ATTRIBUTE(capability_major, COMPUTE_CAPABILITY_MAJOR);
SAME_ATTRIBUTE(capability_minor, COMPUTE_CAPABILITY_MINOR);
SAME_ATTRIBUTE(managed_memory, MANAGED_MEMORY);
SAME_ATTRIBUTE(pageable_memory_access, PAGEABLE_MEMORY_ACCESS);
SAME_ATTRIBUTE(concurrent_managed_access, CONCURRENT_MANAGED_ACCESS);
SAME_ATTRIBUTE(max_shared_bytes_opt_in, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);

static_assert(same(compute_mode_prohibited, CU_COMPUTEMODE_PROHIBITED));
static_assert(same(function_attribute::max_threads_per_block,
                   CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
static_assert(same(function_attribute::static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
static_assert(same(function_attribute::max_dynamic_shared_bytes,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
static_assert(same(function_attribute::preferred_carve_out,
                   CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT));
static_assert(same(carve_out_all_shared, CU_SHAREDMEM_CARVEOUT_MAX_SHARED));
static_assert(same(jit_option::error_log, CU_JIT_ERROR_LOG_BUFFER));
static_assert(same(jit_option::error_log_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
static_assert(same(pointer_attribute::memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE));
static_assert(same(pointer_attribute::is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED));
static_assert(same(memory_type::host, CU_MEMORYTYPE_HOST));
static_assert(same(memory_type::device, CU_MEMORYTYPE_DEVICE));
static_assert(same(memory_type::unified, CU_MEMORYTYPE_UNIFIED));
static_assert(same(stream_non_blocking, CU_STREAM_NON_BLOCKING));
static_assert(same(event_without_timing, CU_EVENT_DISABLE_TIMING));
static_assert(same(host_portable_and_mapped, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
static_assert(same(attach_global, CU_MEM_ATTACH_GLOBAL));
static_assert(same(capture_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED));
static_assert(same(programmatic_stream_serialization,
                   CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION));

#define SAME_PLACE(ours, our_member, theirs, their_member)                                         \
  static_assert(sizeof(ours) == sizeof(theirs) &&                                                  \
                offsetof(ours, our_member) == offsetof(theirs, their_member))
SAME_PLACE(launch_attribute, value, CUlaunchAttribute,
           value.programmaticStreamSerializationAllowed);
SAME_PLACE(launch_configuration, block, CUlaunchConfig, blockDimX);
SAME_PLACE(launch_configuration, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_PLACE(launch_configuration, stream, CUlaunchConfig, hStream);
SAME_PLACE(launch_configuration, attributes, CUlaunchConfig, attrs);
SAME_PLACE(launch_configuration, attribute_count, CUlaunchConfig, numAttrs);
SAME_PLACE(pitched_copy, source.type, CUDA_MEMCPY3D, srcMemoryType);
SAME_PLACE(pitched_copy, source.host, CUDA_MEMCPY3D, srcHost);
SAME_PLACE(pitched_copy, source.device, CUDA_MEMCPY3D, srcDevice);
SAME_PLACE(pitched_copy, source.pitch, CUDA_MEMCPY3D, srcPitch);
SAME_PLACE(pitched_copy, source.height, CUDA_MEMCPY3D, srcHeight);
SAME_PLACE(pitched_copy, destination.type, CUDA_MEMCPY3D, dstMemoryType);
SAME_PLACE(pitched_copy, destination.host, CUDA_MEMCPY3D, dstHost);
SAME_PLACE(pitched_copy, destination.device, CUDA_MEMCPY3D, dstDevice);
SAME_PLACE(pitched_copy, destination.pitch, CUDA_MEMCPY3D, dstPitch);
SAME_PLACE(pitched_copy, destination.height, CUDA_MEMCPY3D, dstHeight);
SAME_PLACE(pitched_copy, width_bytes, CUDA_MEMCPY3D, WidthInBytes);
SAME_PLACE(pitched_copy, height, CUDA_MEMCPY3D, Height);
SAME_PLACE(pitched_copy, depth, CUDA_MEMCPY3D, Depth);

// CUDA 13 renames these to forms that CUDA 12's drivers lack. The first forms stay exported.
#if CUDA_VERSION >= 13000
#undef cuEventElapsedTime
#undef cuMemPrefetchAsync
[[maybe_unused]] constexpr PFN_cuEventElapsedTime_v2000 cuEventElapsedTime = nullptr;
[[maybe_unused]] constexpr PFN_cuMemPrefetchAsync_v8000 cuMemPrefetchAsync = nullptr;
#endif

// The header turns an outdated name into its successor.
#define EXPANDED(symbol) #symbol
#define SAME_FUNCTION(member, symbol, ...)                                                         \
  static_assert(std::string_view(#symbol) == EXPANDED(symbol));                                    \
  static_assert(same_parameters(decltype(api::member)(), symbol));
TANDEM_CUDA_FUNCTIONS(SAME_FUNCTION)

} // namespace
} // namespace tandem::driver::cuda
