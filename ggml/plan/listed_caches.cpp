#include "plan/listed_caches.hpp"

#include "plan/layout.hpp"
#include "plan/operation.hpp"

#include <algorithm>

namespace tandem::ggml {
namespace {

constexpr int keys_slot = 1, values_slot = 2, rows_slot = 5;

bool is_view(const tensor &each) { return each.op && !each.op->select; }

/// Zero if it must stay as it is. Other types than f16 are converted whole.
int64_t most_rows(const graph &work, const tensor &cache) {
  const tensor &owner = work.tensors[cache.owner];
  const tensor_view &view = cache.view;
  const byte_range own = bytes_of(view), all = bytes_of(owner.view);
  if (!is_view(cache) || cache.is_output || owner.op || view.type != element_type::f16 ||
      view.elements() == 0 || view.stride[1] <= 0 || own.end > all.end)
    return 0;
  return view.extent[1] + static_cast<int64_t>(all.end - own.end) / view.stride[1];
}

} // namespace

void widen_listed_caches(graph &work) {
  std::vector<int> reads = count_reads(work);
  for (const tensor &node : work.tensors) {
    if (!node.op || node.sources[rows_slot] == no_tensor || node.op->name != "FLASH_ATTN_EXT")
      continue;
    const std::array caches{node.sources[keys_slot], node.sources[values_slot]};
    if (std::ranges::any_of(caches,
                            [&](tensor_id id) { return id == no_tensor || reads[id] != 1; }))
      continue;
    const int64_t rows = std::min(most_rows(work, work.tensors[caches[0]]),
                                  most_rows(work, work.tensors[caches[1]]));
    if (rows == 0)
      continue;
    for (const tensor_id id : caches) {
      tensor &cache = work.tensors[id];
      cache.view.extent[1] = rows;
      // The views that only lead here have the old length too.
      for (tensor_id before = cache.sources[0];
           before != no_tensor && is_view(work.tensors[before]) &&
           !work.tensors[before].is_output && --reads[before] == 0;
           before = work.tensors[before].sources[0])
        work.tensors[before].view = work.tensors[cache.owner].view;
    }
  }
}

} // namespace tandem::ggml
