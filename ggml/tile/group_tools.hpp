// What the tensor-core kernels do alike with their groups.
#pragma once

#include "tile/f16.hpp"
#include "tile/packed_tile.hpp"
#include "tile/stream.hpp"

#include <sycl/ext/tandem/cache.hpp>
#include <sycl/ext/tandem/early_launch.hpp>
#include <sycl/sycl.hpp>

#include <cstdint>

namespace tandem::ggml::tuned {

using local_bytes = sycl::local_accessor<std::uint8_t>;

/// Those with more local memory than `ampere_local_bytes`.
inline constexpr const char *roomy_targets = "cpu,sm_90,sm_90a,sm_100";
/// Those that run the code of cards with 99 KB.
inline constexpr const char *geforce_targets = "cpu,sm_80,sm_86,sm_87,sm_89,sm_120";
inline constexpr const char *targets_from_ampere =
    "cpu,sm_80,sm_86,sm_87,sm_89,sm_90,sm_90a,sm_100,sm_120";

/// Unless it names its targets, a kernel has code for all that have the local memory that it needs.
template <class Kernel> constexpr const char *targets_of() {
  if constexpr (requires { Kernel::targets; })
    return Kernel::targets;
  else if constexpr (requires { requires Kernel::least_local_bytes > turing_local_bytes; })
    return targets_from_ampere;
  else
    return "cpu,ptx,vulkan,amdgcn";
}

/// Runs `Kernel::run(item, local_memory)` in groups of `Kernel::sub_groups` sub-groups, compiled so
/// that `Kernel::residents` of them share a compute unit.
template <class Kernel> struct grouped {
  Kernel kernel;
  local_bytes local;

  [[sycl::reqd_sub_group_size(lanes)]] [[sycl::reqd_work_group_size(Kernel::sub_groups * lanes)]]
  TANDEM_GROUPS_PER_UNIT(Kernel::residents)
      TANDEM_TARGETS(targets_of<Kernel>()) void operator()(sycl::nd_item<1> item) const {
    kernel.run(item, &local[0]);
  }
};

template <class Kernel>
void launch(sycl::queue &queue, std::size_t groups, std::size_t local_size, const Kernel &kernel) {
  constexpr std::size_t group_size = std::size_t{Kernel::sub_groups} * lanes;
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(sycl::nd_range<1>(groups * group_size, group_size),
                         grouped<Kernel>{kernel, local_bytes(local_size, handler)});
  });
}

/// The sub-group's number, in a form that the device can tell is the same in all lanes.
inline std::uint32_t sub_group_of(sycl::nd_item<1> item) {
  const sycl::sub_group sub_group = item.get_sub_group();
  return sycl::select_from_group(sub_group,
                                 static_cast<std::uint32_t>(sub_group.get_group_linear_id()), 0);
}

inline std::uint32_t lane_of(sycl::nd_item<1> item) {
  return item.get_sub_group().get_local_linear_id();
}

/// Calls `work(true)`, and perhaps first `work(false)`. That is a rehearsal while the previous
/// kernel still runs: it must not wait for it nor write global memory, and must bear any values. It
/// brings the kernel's own code, and what of its data is ready, into the caches.
template <class Work> void after_rehearsal(bool rehearses, Work work) {
#pragma nounroll
  for (int left = rehearses ? 2 : 1; left > 0; --left)
    work(left == 1);
}

/// Combines the lanes whose numbers differ only in the bits from `First` up to `End`.
template <std::uint32_t First, std::uint32_t End, class Operation>
float across_lanes(sycl::sub_group sub_group, float value, Operation operation) {
#pragma unroll
  for (std::uint32_t bit = First; bit < End; bit *= 2)
    value = operation(value, sycl::permute_group_by_xor(sub_group, value, bit));
  return value;
}

/// Loads a word past the nearest cache. As the load is atomic, that needs no wait.
template <class Word> Word fresh(const Word &place) {
  using atomic =
      sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>;
  return sycl::bit_cast<Word>(
      atomic(const_cast<std::uint32_t &>(reinterpret_cast<const std::uint32_t &>(place))).load());
}

/// True in the last of `count` groups to get here, which then sees what the others wrote. It leaves
/// `arrivals` zero again. `answer` is local memory.
inline bool arrives_last(sycl::nd_item<1> item, std::uint32_t &arrivals, std::uint32_t count,
                         std::uint32_t &answer) {
  sycl::group_barrier(item.get_group());
  if (item.get_local_id(0) == 0) {
    const sycl::atomic_ref<std::uint32_t, sycl::memory_order::acq_rel, sycl::memory_scope::device>
        counter(arrivals);
    answer = static_cast<std::uint32_t>(counter.fetch_add(1U) == count - 1);
    if (answer != 0)
      counter.store(0, sycl::memory_order::relaxed);
  }
  sycl::group_barrier(item.get_group());
  return answer != 0;
}

} // namespace tandem::ggml::tuned
