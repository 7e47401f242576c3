#include "kernels/tuned/expert_mix.hpp"

#include "kernels/tuned/group_tools.hpp"

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t max_results = std::int64_t{1} << 32;

/// A work-item takes four elements.
struct mix_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 8;

  expert_mix work;

  void run(sycl::nd_item<1> item, std::uint8_t * /*local*/) const {
    const auto index = static_cast<std::uint32_t>(item.get_global_id(0));
    const auto quads = static_cast<std::uint32_t>(work.width / 4);
    const auto routes = static_cast<std::uint32_t>(work.routes_per_token);
    const std::uint32_t token = index / quads;
    ext::release_successor();
    ext::wait_for_predecessor();
    if (token >= work.tokens)
      return;
    const quad residual =
        work.residual != nullptr ? reinterpret_cast<const quad *>(work.residual)[index] : quad{};
    quad sum{};
#pragma unroll 8
    for (std::uint32_t route = token * routes; route < (token + 1) * routes; ++route) {
      const quad result =
          reinterpret_cast<const quad *>(work.results)[route * quads + index % quads];
      for (int i = 0; i < 4; ++i)
        sum.at[i] += result.at[i] * work.shares[route];
    }
    add_to(sum, residual);
    reinterpret_cast<quad *>(work.destination)[index] = sum;
  }
};

} // namespace

bool serves(const expert_mix &work) {
  return is_aligned(work.results, work.width) && is_aligned(work.residual) &&
         is_aligned(work.destination) &&
         work.width * work.routes_per_token * work.tokens <= max_results;
}

void enqueue(stream &stream, const expert_mix &work, void * /*scratch*/) {
  launch(stream.queue(),
         divide_up<std::size_t>(work.width / 4 * work.tokens,
                                std::size_t{mix_kernel::sub_groups} * lanes),
         0, mix_kernel{work});
}

} // namespace tandem::ggml::tuned
