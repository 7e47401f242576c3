#include "kernels/attention/visible_keys.hpp"

#include "kernels/attention/attention_rows.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A sub-group takes a row, eight keys to a lane. What follows a row's end may widen its range.
struct visible_keys_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;

  visible_keys work;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const index4 &extent = work.mask.extent;
    const auto wanted = static_cast<std::uint32_t>(item.get_global_id(0) / lanes);
    const auto queries = static_cast<std::uint32_t>(extent[1]);
    const std::uint32_t row = std::min(wanted, static_cast<std::uint32_t>(queries * extent[3]) - 1);
    const auto *const entries =
        reinterpret_cast<const f16x8 *>(work.mask.address({0, row % queries, 0, row / queries}));
    ext::wait_for_predecessor();
    ext::release_successor();

    key_range own{~0U, 0};
#pragma unroll 8
    for (std::uint32_t key = 8 * lane_of(item); key < extent[0]; key += 8 * lanes) {
      const f16x8 eight = entries[key / 8];
      std::uint32_t differences = 0;
      for (const std::uint32_t pair : eight.at)
        differences |= pair ^ masked_f16 * 0x10001;
      if (differences != 0)
        own = {std::min(own.first, key), key + 8};
    }
    const key_range all{~ext::largest_in_sub_group(~own.first), ext::largest_in_sub_group(own.end)};
    if (lane_of(item) == 0 && row == wanted)
      work.ranges[row] = all;
  }
};

} // namespace

void enqueue(stream &stream, const visible_keys &work, void * /*scratch*/) {
  launch(stream.queue(), divide_up<std::int64_t>(work.mask.rows(), visible_keys_kernel::sub_groups),
         0, visible_keys_kernel{work});
}

} // namespace tandem::ggml::tuned
