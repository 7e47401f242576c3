// What a program that tunes itself wants to know of a device, beyond the standard descriptors.
#pragma once

#include <sycl/detail/kernel_body.hpp>
#include <sycl/device.hpp>

namespace sycl::ext::tandem {
namespace info::device {

/// The bytes that could be allocated now.
struct free_memory {
  using return_type = std::uint64_t;
  template <class Result>
  static Result query(const sycl::device &self, const tandem_device_info &) {
    std::uint64_t bytes = 0;
    sycl::detail::check(tandem_device_free_memory(sycl::detail::internals::handle(self), &bytes));
    return bytes;
  }
};

/// Such as "0000:01:00.0"; empty for a device that is on no bus.
TANDEM_DEVICE_DESCRIPTOR(bus_id, std::string, facts.bus_id);
/// Such as "sm_90" or "x86-64-v3".
TANDEM_DEVICE_DESCRIPTOR(architecture, std::string, facts.architecture);
TANDEM_DEVICE_DESCRIPTOR(has_matrix_units, bool, facts.capabilities &TANDEM_HAS_MATRIX_UNITS);
/// The `Lanes` of the native_tile that the device's matrix units take; zero if it has none.
TANDEM_DEVICE_DESCRIPTOR(matrix_lanes, std::uint32_t, facts.matrix_lanes);
/// Whether a kernel can start while the one before it still runs.
TANDEM_DEVICE_DESCRIPTOR(has_early_launch, bool, facts.capabilities &TANDEM_HAS_EARLY_LAUNCH);
/// Whether it is a GPU whose memory is the host's. False for a card, and for a CPU.
TANDEM_DEVICE_DESCRIPTOR(is_integrated, bool, facts.capabilities &TANDEM_HAS_INTEGRATED_MEMORY);

} // namespace info::device

/// The target of the code that an unnamed nd_range launch of `Kernel` would run on the device, such
/// as "cpu", "sm_80" or "sm_90a". Null if the program holds none that runs there. Loads nothing.
template <class Kernel, int Dimensions = 1> const char *target_of(const device &where) {
  using body = sycl::detail::nd_range_body<Kernel, Dimensions>;
  const char *target = nullptr;
  const int runs = tandem_kernel_runs_on(sycl::detail::kernel_of<void, body>(),
                                         sycl::detail::internals::handle(where), &target);
  return runs ? target : nullptr;
}

} // namespace sycl::ext::tandem
