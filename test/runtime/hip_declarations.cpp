// The HIP driver's declarations agree with AMD's headers, of ROCm 5 or of a later one.
#include "driver/hip/api.hpp"
#include "same_parameters.hpp"

#include <hip/hip_runtime_api.h>

#include <type_traits>

namespace tandem::driver::hip {
namespace {

#define SAME(ours, theirs) static_assert(static_cast<long>(ours) == static_cast<long>(theirs))
SAME(success, hipSuccess);
SAME(out_of_memory, hipErrorOutOfMemory);
SAME(deinitialized, hipErrorDeinitialized);
SAME(no_device, hipErrorNoDevice);
SAME(invalid_device, hipErrorInvalidDevice);
SAME(not_ready, hipErrorNotReady);
SAME(peer_already_enabled, hipErrorPeerAccessAlreadyEnabled);
SAME(link_attribute::native_atomics, hipDevP2PAttrNativeAtomicSupported);
SAME(function_attribute::max_threads_per_block, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(function_attribute::static_shared_bytes, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME(copy_by_address, hipMemcpyDefault);
SAME(stream_non_blocking, hipStreamNonBlocking);
SAME(event_without_timing, hipEventDisableTiming);
SAME(host_portable_mapped_coherent,
     hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
SAME(attach_global, hipMemAttachGlobal);
SAME(version_number(HIP_VERSION_MAJOR, HIP_VERSION_MINOR) + HIP_VERSION_PATCH, HIP_VERSION);

#define SAME_ATTRIBUTE(ours, theirs) SAME(device_attribute::ours, hipDeviceAttribute##theirs)
SAME_ATTRIBUTE(clock_khz, ClockRate);
SAME_ATTRIBUTE(concurrent_managed_access, ConcurrentManagedAccess);
SAME_ATTRIBUTE(integrated, Integrated);
SAME_ATTRIBUTE(l2_cache_bytes, L2CacheSize);
SAME_ATTRIBUTE(max_block_x, MaxBlockDimX);
SAME_ATTRIBUTE(max_block_y, MaxBlockDimY);
SAME_ATTRIBUTE(max_block_z, MaxBlockDimZ);
SAME_ATTRIBUTE(max_grid_x, MaxGridDimX);
SAME_ATTRIBUTE(max_grid_y, MaxGridDimY);
SAME_ATTRIBUTE(max_grid_z, MaxGridDimZ);
SAME_ATTRIBUTE(max_threads_per_block, MaxThreadsPerBlock);
SAME_ATTRIBUTE(multiprocessors, MultiprocessorCount);
SAME_ATTRIBUTE(pageable_memory_access, PageableMemoryAccess);
SAME_ATTRIBUTE(max_shared_bytes, MaxSharedMemoryPerBlock);
SAME_ATTRIBUTE(wave_size, WarpSize);

// From ROCm 6 on, the header renames this function.
#ifdef hipGetDeviceProperties
constexpr properties_layout layout = properties_of_rocm_6;
#else
constexpr properties_layout layout = properties_of_rocm_5;
#endif
#define QUOTED(symbol) #symbol
#define EXPANDED(symbol) QUOTED(symbol)
static_assert(std::string_view(layout.symbol) == EXPANDED(hipGetDeviceProperties));
SAME(layout.bytes, sizeof(hipDeviceProp_t));
SAME(layout.processor_offset, offsetof(hipDeviceProp_t, gcnArchName));

#define SAME_FUNCTION(member, symbol, ...)                                                         \
  static_assert(std::string_view(#symbol) == QUOTED(symbol));                                      \
  static_assert(same_parameters(decltype(api::member)(), symbol));
TANDEM_HIP_FUNCTIONS(SAME_FUNCTION)
static_assert(same_parameters(decltype(api::device_properties)(), hipGetDeviceProperties));

} // namespace
} // namespace tandem::driver::hip
