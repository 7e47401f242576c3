#include "kernels/matmul/launches.hpp"
#include "tile/group_tools.hpp"

#include <algorithm>

namespace tandem::ggml::tuned {
namespace {

/// One group, with a work-item for each expert. The order of an expert's routes varies from run to
/// run, and changes no result.
struct sort_kernel {
  static constexpr std::uint32_t sub_groups = max_experts / lanes;
  static constexpr std::uint32_t residents = 2; // so that it finds room beside a matmul
  using counter =
      sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::work_group>;

  route_table routes;
  std::uint32_t route_count;
  matmul_shape shape;
  matmul_scratch scratch;

  template <class Visit> void for_own_routes(std::uint32_t id, Visit visit) const {
#pragma unroll 4
    for (std::uint32_t route = id; route < route_count; route += max_experts)
      visit(route, routes.bounded(routes.expert_of(route)));
  }

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    auto *const counts = reinterpret_cast<std::uint32_t *>(local);
    counts[id] = 0;
    if (!routes.is_settled)
      ext::wait_for_predecessor();
    ext::release_successor();
    sycl::group_barrier(item.get_group());
    for_own_routes(id, [&](std::uint32_t, std::uint32_t expert) { ++counter(counts[expert]); });
    sycl::group_barrier(item.get_group());

    const std::uint32_t count = counts[id];
    const std::uint32_t blocks = divide_up(count, shape.columns);
    const std::uint32_t first =
        sycl::exclusive_scan_over_group(item.get_group(), blocks, sycl::plus<std::uint32_t>());
    counts[id] = first * shape.columns;
    const std::uint32_t used =
        sycl::group_broadcast(item.get_group(), first + blocks, max_experts - 1);
    sycl::group_barrier(item.get_group());

    ext::wait_for_predecessor();
    for (std::uint32_t block = used + id; block < shape.token_blocks; block += max_experts)
      scratch.route_blocks[block] = {};
#pragma nounroll
    for (std::uint32_t block = 0; block < blocks; ++block)
      scratch.route_blocks[first + block] = {
          id, std::min(count - block * shape.columns, shape.columns)};
    for_own_routes(id, [&](std::uint32_t route, std::uint32_t expert) {
      scratch.route_columns[route] = counter(counts[expert])++;
    });
  }
};

} // namespace

void sort_routes(sycl::queue &queue, const matmul_set &set, const matmul_shape &shape,
                 const matmul_scratch &scratch) {
  launch(queue, 1, max_experts * sizeof(std::uint32_t),
         sort_kernel{set.routes, set.input.tokens, shape, scratch});
}

} // namespace tandem::ggml::tuned
