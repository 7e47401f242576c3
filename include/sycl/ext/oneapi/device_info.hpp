// The descriptors of oneAPI's extensions that every device can answer.
#pragma once

#include <sycl/ext/tandem/device_info.hpp>
#include <sycl/id.hpp>
#include <sycl/khr/split_headers/version.hpp>

namespace sycl::ext::oneapi::info::device {
TANDEM_DEVICE_DESCRIPTOR(num_compute_units, std::size_t, facts.compute_units);
} // namespace sycl::ext::oneapi::info::device

// Launches may be larger, but programs keep these answers in an int.
namespace sycl::ext::oneapi::experimental::info::device {
TANDEM_DEVICE_DESCRIPTOR(max_global_work_groups, std::size_t, INT32_MAX);
template <int Dimensions>
TANDEM_DEVICE_DESCRIPTOR(max_work_groups, id<Dimensions>, Result() + INT32_MAX);
} // namespace sycl::ext::oneapi::experimental::info::device

namespace sycl::ext::intel::info::device {
using tandem::info::device::free_memory;
TANDEM_DEVICE_DESCRIPTOR(device_id, std::uint32_t, facts.device_id);
TANDEM_DEVICE_DESCRIPTOR(pci_address, std::string, facts.bus_id);
} // namespace sycl::ext::intel::info::device
