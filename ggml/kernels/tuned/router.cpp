#include "kernels/tuned/router.hpp"

#include "kernels/tuned/group_tools.hpp"
#include "kernels/tuned/launches.hpp"

#include <sycl/ext/tandem/cache.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t max_depth = 1 << 20;
constexpr std::uint32_t large_side = 4;
constexpr std::int64_t most_single_tokens = 16;

/// Orders all floats, NaNs too, as signed numbers. It is its own inverse.
std::int32_t ordered(std::int32_t bits) { return bits ^ (bits >> 31 & 0x7fffffff); }

/// A sub-group finds the logits of `Side` experts for `Side` tokens. The last of those tokens'
/// groups ranks them.
template <std::uint32_t Side> struct router_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;
  static constexpr std::uint32_t group_size = sub_groups * lanes;

  router work;
  std::uint32_t expert_blocks;
  float *logits; ///< [token][expert]
  std::uint32_t *arrivals;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t token_block = group / expert_blocks;
    const std::uint32_t first_token = token_block * Side;
    const std::uint32_t end_token =
        std::min(first_token + Side, static_cast<std::uint32_t>(work.tokens));
    score(item, first_token, group % expert_blocks * sub_groups + sub_group_of(item));
    auto *const keys = reinterpret_cast<std::int32_t *>(local);
    if (!arrives_last(item, arrivals[token_block], expert_blocks,
                      *reinterpret_cast<std::uint32_t *>(keys + 2 * max_experts)))
      return;
#pragma nounroll
    for (std::uint32_t token = first_token; token < end_token; ++token) {
      auto *const ranked = reinterpret_cast<float *>(keys + max_experts);
      rank(item, token, keys, ranked);
      if (item.get_local_id(0) < lanes)
        share_out(item, token, ranked);
    }
  }

private:
  [[nodiscard]] std::uint32_t experts() const { return static_cast<std::uint32_t>(work.experts); }

  /// Rows past the end stand for the last one.
  template <class Element>
  auto *row_of(Element *rows, std::uint32_t row, std::int64_t count) const {
    using quads = std::conditional_t<std::is_const_v<Element>, const quad, quad>;
    return reinterpret_cast<quads *>(rows + std::min<std::int64_t>(row, count - 1) * work.depth);
  }

  /// `part` numbers the sub-groups that have the same tokens.
  void score(sycl::nd_item<1> item, std::uint32_t first_token, std::uint32_t part) const {
    const auto quads = static_cast<std::uint32_t>(work.depth / 4);
    const auto *const norm_weight = reinterpret_cast<const quad *>(work.norm_weight);
    const std::uint32_t lane = lane_of(item);
    if constexpr (Side == 1) {
      ext::prefetch_range(row_of(work.weights, part, work.experts), quads * sizeof(quad));
      if (part == 0)
        ext::prefetch_range(norm_weight, quads * sizeof(quad));
    }
    ext::release_successor();
    ext::wait_for_predecessor();

    float sums[Side][Side] = {};
    float squares[Side] = {};
#pragma unroll(Side == 1 ? 8 : 1)
    for (std::uint32_t at = lane; at < quads; at += lanes) {
      quad weights[Side];
#pragma unroll
      for (std::uint32_t expert = 0; expert < Side; ++expert)
        weights[expert] = row_of(work.weights, part * Side + expert, work.experts)[at];
      const quad factors = norm_weight[at];
#pragma unroll
      for (std::uint32_t token = 0; token < Side; ++token) {
        const quad values = row_of(work.input, first_token + token, work.tokens)[at];
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i) {
          squares[token] += values.at[i] * values.at[i];
#pragma unroll
          for (std::uint32_t expert = 0; expert < Side; ++expert)
            sums[token][expert] += values.at[i] * factors.at[i] * weights[expert].at[i];
        }
      }
    }

#pragma unroll
    for (std::uint32_t i = 0; i < Side; ++i) {
      const std::uint32_t token = first_token + i;
      if (token >= work.tokens)
        break;
      const float scale = sycl::native::rsqrt(
          total(item, squares[i]) * sycl::native::recip(static_cast<float>(work.depth)) +
          work.norm_epsilon);
#pragma unroll
      for (std::uint32_t j = 0; j < Side; ++j) {
        const float logit = total(item, sums[i][j]) * scale;
        if (lane == 0 && part * Side + j < experts())
          logits[token * experts() + part * Side + j] = logit;
      }
#pragma nounroll
      for (std::uint32_t at = part * lanes + lane; at < quads; at += expert_blocks * group_size) {
        quad values = row_of(work.input, token, work.tokens)[at];
        for (int j = 0; j < 4; ++j)
          values.at[j] = values.at[j] * scale * norm_weight[at].at[j];
        row_of(work.normed, token, work.tokens)[at] = values;
      }
    }
  }

  static float total(sycl::nd_item<1> item, float term) {
    return sycl::reduce_over_group(item.get_sub_group(), term, sycl::plus<float>());
  }

  /// An expert's rank is the number of those that beat it.
  void rank(sycl::nd_item<1> item, std::uint32_t token, std::int32_t *keys, float *ranked) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
#pragma nounroll
    for (std::uint32_t expert = id; expert < experts(); expert += group_size)
      keys[expert] = ordered(sycl::bit_cast<std::int32_t>(logits[token * experts() + expert]));
    sycl::group_barrier(item.get_group());
#pragma nounroll
    for (std::uint32_t expert = id; expert < experts(); expert += group_size) {
      const std::int64_t own = std::int64_t{keys[expert]} << 32 | ~expert;
      std::uint32_t place = 0;
#pragma unroll 16
      for (std::uint32_t other = 0; other < experts(); ++other)
        place += static_cast<std::uint32_t>((std::int64_t{keys[other]} << 32 | ~other) > own);
      work.ranking[token * experts() + place] = static_cast<std::int32_t>(expert);
      ranked[place] = sycl::bit_cast<float>(ordered(keys[expert]));
    }
    sycl::group_barrier(item.get_group());
  }

  void share_out(sycl::nd_item<1> item, std::uint32_t token, const float *ranked) const {
    const auto routes = static_cast<std::uint32_t>(work.routes_per_token);
    const auto score_at = [&](std::uint32_t place) {
      return work.uses_sigmoid ? sycl::native::recip(1 + sycl::native::exp(-ranked[place]))
                               : sycl::native::exp(ranked[place] - ranked[0]);
    };
    float all = 0;
    float best = 0;
#pragma nounroll
    for (std::uint32_t place = lane_of(item); place < experts(); place += lanes) {
      all += score_at(place);
      best += place < routes ? score_at(place) : 0;
    }
    float factor = work.uses_sigmoid ? 1 : sycl::native::recip(total(item, all));
    if (work.normalises)
      factor *= sycl::native::recip(
          sycl::clamp(total(item, best) * factor, work.least_sum, work.most_sum));
#pragma nounroll
    for (std::uint32_t place = lane_of(item); place < routes; place += lanes)
      work.shares[token * routes + place] = score_at(place) * factor * work.scale;
  }
};

template <std::uint32_t Side>
void enqueue_sized(stream &stream, const router &work, void *scratch) {
  const auto expert_blocks =
      divide_up(static_cast<std::uint32_t>(work.experts), router_kernel<Side>::sub_groups * Side);
  launch(
      stream.queue(), divide_up<std::size_t>(work.tokens, Side) * expert_blocks,
      (2 * max_experts + 1) * sizeof(float),
      router_kernel<Side>{work, expert_blocks, static_cast<float *>(scratch), stream.counters()});
}

} // namespace

bool serves(const router &work) {
  return is_aligned(work.input, work.depth) && is_aligned(work.norm_weight) &&
         is_aligned(work.weights) && is_aligned(work.normed) && work.depth <= max_depth &&
         work.experts <= max_experts &&
         work.tokens <= std::int64_t{large_side} * stream::counter_count;
}

std::int64_t scratch_bytes(const router &work) {
  return work.tokens * work.experts * std::int64_t{sizeof(float)};
}

void enqueue(stream &stream, const router &work, void *scratch) {
  if (work.tokens <= most_single_tokens)
    enqueue_sized<1>(stream, work, scratch);
  else
    enqueue_sized<large_side>(stream, work, scratch);
}

} // namespace tandem::ggml::tuned
