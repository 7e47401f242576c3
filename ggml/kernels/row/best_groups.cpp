#include "kernels/row/best_groups.hpp"

#include "kernels/row/ranks.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A work-group takes a token, and a sub-group one group of its scores at a time.
struct best_groups_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 4;

  best_groups work;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto size = static_cast<std::uint32_t>(work.input.extent[0]);
    const auto groups = static_cast<std::uint32_t>(work.input.extent[1]);
    const std::uint32_t lane = lane_of(item), quartets = divide_up(groups, 4U);
    const auto row_of = [&](const tensor_view &view, std::uint32_t group) {
      return reinterpret_cast<float *>(
          view.address({0, group, static_cast<std::int64_t>(item.get_group(0)), 0}));
    };
    auto *const keys = reinterpret_cast<std::int32_t *>(local);
    ext::release_successor();
    ext::wait_for_predecessor();

#pragma nounroll
    for (std::uint32_t group = sub_group_of(item); group < 4 * quartets; group += sub_groups) {
      const float score = score_of(item, row_of(work.input, std::min(group, groups - 1)), size);
      if (lane == 0)
        keys[group] = group < groups ? key_of(score, true) : last_key;
    }
    sycl::group_barrier(item.get_group());
#pragma nounroll
    for (std::uint32_t group = sub_group_of(item); group < groups; group += sub_groups) {
      const bool is_kept = rank_of(keys, quartets, group) < work.kept;
#pragma nounroll
      for (std::uint32_t i = lane; i < size; i += lanes)
        row_of(work.output, group)[i] = is_kept ? row_of(work.input, group)[i] : work.filling;
    }
  }

private:
  static float score_of(sycl::nd_item<1> item, const float *row, std::uint32_t size) {
    constexpr float none = -std::numeric_limits<float>::infinity();
    float best = none, second = none;
    const auto take = [&](float other_best, float other_second) {
      second = sycl::fmax(sycl::fmin(best, other_best), sycl::fmax(second, other_second));
      best = sycl::fmax(best, other_best);
    };
#pragma nounroll
    for (std::uint32_t i = lane_of(item); i < size; i += lanes)
      take(row[i], none);
#pragma unroll
    for (std::uint32_t bit = 1; bit < lanes; bit *= 2) {
      const float other_best = sycl::permute_group_by_xor(item.get_sub_group(), best, bit);
      take(other_best, sycl::permute_group_by_xor(item.get_sub_group(), second, bit));
    }
    return best + second;
  }
};

} // namespace

void enqueue(stream &stream, const best_groups &work, void * /*scratch*/) {
  launch(stream.queue(), work.input.extent[2], best_groups::max_groups * sizeof(std::int32_t),
         best_groups_kernel{work});
}

} // namespace tandem::ggml::tuned
