// Writes a quantised cache as halves, once for all the groups that will read it.
#pragma once

#include "kernels/tuned/attention.hpp"
#include "kernels/tuned/cache_reader.hpp"
#include "kernels/tuned/group_tools.hpp"

namespace tandem::ggml::tuned {

/// A work-item takes eight elements.
struct unpack_cache_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 8;

  cache_rows cache;
  std::uint32_t row_items;
  std::uint32_t heads;
  std::uint32_t positions;
  std::uint32_t items;
  eight_halves *halves; ///< [sequence][position][head]

  void run(sycl::nd_item<1> item, std::uint8_t * /*local*/) const {
    const auto index = static_cast<std::uint32_t>(item.get_global_id(0));
    const std::uint32_t row = index / row_items;
    const std::uint32_t token = row / heads;
    const std::uint8_t *const from = cache.data + token / positions * cache.sequence_stride +
                                     token % positions * cache.position_stride +
                                     row % heads * cache.head_stride;
    ext::wait_for_predecessor();
    ext::release_successor();
    if (index < items)
      with_reader<true>(cache.type,
                        [&](auto read) { halves[index] = read(from, index % row_items * 8); });
  }
};

} // namespace tandem::ggml::tuned
