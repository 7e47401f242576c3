#include "tile/stream.hpp"

#include <sycl/ext/tandem/device_info.hpp>
#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

device_facts facts_of(const sycl::device &device) {
  return {static_cast<int>(device.get_info<sycl::info::device::max_compute_units>()),
          static_cast<int>(device.get_info<sycl::info::device::local_mem_size>()),
          device.get_info<sycl::ext::tandem::info::device::has_early_launch>(),
          0,
          static_cast<std::uint32_t>(device.get_info<sycl::info::device::max_work_group_size>()),
          device.get_info<sycl::info::device::global_mem_cache_size>()};
}

stream::stream(sycl::queue &queue, const device_facts &facts)
    : m_queue(&queue), m_facts(facts),
      m_counters(sycl::malloc_device<std::uint32_t>(counter_count, queue)) {
  if (m_counters == nullptr)
    throw sycl::exception(sycl::errc::memory_allocation,
                          "the device has no memory left for a backend's 16 KiB of counters");
  queue.fill(m_counters, 0U, counter_count).wait();
}

stream::~stream() { sycl::free(m_counters, *m_queue); }

} // namespace tandem::ggml::tuned
