#include "kernels/row/ranked_row.hpp"
#include "kernels/row/row.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A group takes a row.
struct top_k_kernel {
  static constexpr std::uint32_t sub_groups = row_group_size / lanes;
  static constexpr std::uint32_t residents = 4;

  top_k work;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const ranked_row<lanes> row(work, static_cast<std::uint32_t>(item.get_group(0)), item, local);
    row.prefetch();
    ext::wait_for_predecessor();
    row.rank<top_k::max_length / row_group_size, /*MaySoften=*/true>(row_group_size,
                                                                     /*stores=*/true);
    if (id < lanes)
      row.store_weights();
  }
};

} // namespace

void enqueue(stream &stream, const top_k &work) {
  launch(stream.queue(), work.rows, work.local_bytes(), top_k_kernel{work});
}

} // namespace tandem::ggml::tuned
