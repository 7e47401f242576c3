#include "kernels/row/interpreter.hpp"

#include "kernels/row/row.hpp"
#include "tile/addressable.hpp"

namespace tandem::ggml::tuned {
namespace {

template <bool Quantises> struct interpreter_kernel {
  static constexpr std::uint32_t sub_groups = row_group_size / lanes;
  static constexpr std::uint32_t residents = 2;

  row_bundle work;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    interpreter<Quantises>(addressable(work, item), item, local).run();
  }
};

} // namespace

bool runs_row_kernels(const sycl::device &device) {
  constexpr std::size_t largest_group = 512;
  return std::ranges::count(device.get_info<sycl::info::device::sub_group_sizes>(), lanes) != 0 &&
         device.get_info<sycl::info::device::max_work_group_size>() >= largest_group &&
         sycl::is_compatible<grouped<interpreter_kernel<false>>>(device);
}

void enqueue(stream &stream, const row_bundle &work) {
  if (work.quantises)
    launch(stream.queue(), work.groups, work.local_bytes, interpreter_kernel<true>{work});
  else
    launch(stream.queue(), work.groups, work.local_bytes, interpreter_kernel<false>{work});
}

} // namespace tandem::ggml::tuned
