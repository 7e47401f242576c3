// A sub-group multiplies half a block pair with a few tokens, over one of several parts of K.
#pragma once

#include "kernels/matmul/direct.hpp"
#include "kernels/matmul/direct_input.hpp"
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/plain_part.hpp"
#include "tile/element_access.hpp"
#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/cache.hpp>

namespace tandem::ggml::tuned {

struct direct_job : plain_part {
  activations input;
  std::uint32_t first_group;
  std::uint32_t row_groups;
  std::uint32_t split_bits;
};

/// Without `AnyFormat`, weights are floats of 16 or 32 bits, aligned to four of them.
template <std::uint32_t Tokens, bool AnyFormat> struct direct_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 2;
  static constexpr std::uint32_t rows = half_rows;
  /// So many neighbouring sub-groups read the same weights, which the nearest cache then serves.
  static constexpr std::uint32_t sharers = Tokens > 2 ? 4 : 1;
  static constexpr std::uint32_t row_lanes = AnyFormat ? lanes / rows : lanes;
  /// What a sub-group takes of K at a time.
  static constexpr std::uint32_t round_k = (AnyFormat ? run_length : 4) * row_lanes;
  /// A token's sums, and the squares of its input.
  static constexpr std::uint32_t token_floats = rows + 4;
  static constexpr std::uint32_t own_bytes = sub_groups * Tokens * token_floats * 4;

  direct_job jobs[max_direct_jobs]; ///< `first_group` is `absent` in unused ones
  epilogue_rope rope;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    multiply(item, local, prefetched_task(item));
  }

private:
  struct task {
    const direct_job &job;
    std::uint32_t half; ///< counts half block pairs
    std::uint32_t first_token;
    std::uint32_t split;

    [[nodiscard]] bool exists() const { return first_token < job.input.tokens; }

    [[nodiscard]] const std::uint8_t *row(std::uint32_t i) const { return job.row(half, i); }
    [[nodiscard]] const float *input(std::uint32_t i) const {
      return job.input.data + std::min(first_token + i, job.input.tokens - 1) * job.input.stride;
    }
  };

  [[nodiscard]] task prefetched_task(sycl::nd_item<1> item) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    std::uint32_t which = 0;
#pragma unroll
    for (int i = 1; i < max_direct_jobs; ++i)
      which += static_cast<std::uint32_t>(group >= jobs[i].first_group);
    const direct_job &job = jobs[which];
    const std::uint32_t place = (group - job.first_group) * sub_groups + sub_group_of(item);
    const std::uint32_t index = place >> job.split_bits, rest = index / sharers;
    const task mine{job, rest % job.row_groups,
                    (rest / job.row_groups * sharers + index % sharers) * Tokens,
                    place & ((1U << job.split_bits) - 1)};
    if (mine.first_token == 0) {
      constexpr std::uint32_t line = 128, most = 16 << 10;
      const std::uint32_t lane = lane_of(item);
      const auto bytes = static_cast<std::uint32_t>(job.weights.stride[1]);
#pragma nounroll
      for (std::uint32_t at = (mine.split * 4 + lane / rows) * line; at < std::min(bytes, +most);
           at += 4 * line << job.split_bits)
        ext::prefetch_line(mine.row(lane % rows) + at);
    }
    return mine;
  }

  void multiply(sycl::nd_item<1> item, std::uint8_t *local, const task &mine) const {
    float *const own =
        reinterpret_cast<float *>(local) + sub_group_of(item) * Tokens * token_floats;
    const direct_job &job = mine.job;
    const std::uint32_t lane = lane_of(item);
    ext::wait_for_predecessor();
    if (mine.exists()) {
      if constexpr (AnyFormat)
        multiply_runs(item, mine, own);
      else
        multiply_floats(item, mine, own);
    }
    sycl::group_barrier(item.get_group());
    const std::uint32_t token = mine.first_token + lane;
    if (mine.split != 0 || lane >= Tokens || token >= job.input.tokens)
      return;
    const epilogue_operands<4> operands =
        epilogue_loader(job.part, rope, mine.half / 2, mine.half % 2).operands_of(token, 0);
    row_sums sums{};
    float squares = 0;
#pragma nounroll
    for (std::uint32_t split = 0; split < 1U << job.split_bits; ++split) {
      const float *const part = own + (split * Tokens + lane) * token_floats;
      sums.add(*reinterpret_cast<const row_sums *>(part));
      squares += part[rows];
    }
    operands.finish(sums, job.input.norm_weight == nullptr
                              ? 1
                              : sycl::native::rsqrt(squares / static_cast<float>(job.input.k) +
                                                    job.input.norm_epsilon));
  }

  static void leave_total(sycl::nd_item<1> item, float term, float &place) {
    const float total = across_lanes<1, lanes>(item.get_sub_group(), term, sycl::plus<float>());
    if (lane_of(item) == 0)
      place = total;
  }

  template <class Format>
  static void add_products(const task &mine, std::uint32_t lane, float (&sums)[Tokens][rows + 1]) {
    using four_codes = vec<typename Format::bits, 4>;
    const std::uint8_t *sources[rows];
#pragma unroll
    for (std::uint32_t row = 0; row < rows; ++row)
      sources[row] = mine.row(row);
#pragma unroll(Tokens == 1 ? 2 : 1)
    for (std::uint32_t at = 4 * (mine.split * lanes + lane); at < mine.job.input.k;
         at += 4 * lanes << mine.job.split_bits) {
      four_codes codes[rows];
#pragma unroll
      for (std::uint32_t row = 0; row < rows; ++row)
        codes[row] = reinterpret_cast<const four_codes *>(sources[row])[at / 4];
      float4 inputs[Tokens];
#pragma unroll
      for (std::uint32_t token = 0; token < Tokens; ++token)
        inputs[token] = *reinterpret_cast<const float4 *>(mine.input(token) + at);
      const float4 factors = norm_factors(mine.job.input, at);
#pragma unroll
      for (std::uint32_t token = 0; token < Tokens; ++token) {
        const float4 values = weighted(inputs[token], factors, sums[token][rows]);
#pragma unroll
        for (std::uint32_t i = 0; i < 4 * rows; ++i)
          sums[token][i / 4] += Format::unpack(codes[i / 4].at[i % 4]) * values.at[i % 4];
      }
    }
  }

  static void multiply_floats(sycl::nd_item<1> item, const task &mine, float *own) {
    float sums[Tokens][rows + 1] = {};
    visit_format_of(
        mine.job.weights,
        [&]<class Format>(const Format &) { add_products<Format>(mine, lane_of(item), sums); },
        format_list<f32, f16, bf16>{});
#pragma unroll
    for (std::uint32_t i = 0; i < Tokens * (rows + 1); ++i)
      leave_total(item, sums[i / (rows + 1)][i % (rows + 1)],
                  own[i / (rows + 1) * token_floats + i % (rows + 1)]);
  }

  /// Neighbouring lanes share a row.
  static void multiply_runs(sycl::nd_item<1> item, const task &mine, float *own) {
    const std::uint32_t row = lane_of(item) / row_lanes, member = lane_of(item) % row_lanes;
    float sums[Tokens] = {}, squares[Tokens] = {};
#pragma nounroll
    for (std::uint32_t at = run_length * (mine.split * row_lanes + member); at < mine.job.input.k;
         at += round_k << mine.job.split_bits) {
      float weights[run_length];
      read_run(mine.job.weights, const_cast<std::uint8_t *>(mine.row(row)), at, weights);
#pragma unroll
      for (std::uint32_t token = 0; token < Tokens; ++token)
        add_run(weights, mine.job.input, mine.input(token), at, sums[token], squares[token]);
    }
    const auto total_of = [&](float term) {
      return across_lanes<1, row_lanes>(item.get_sub_group(), term, sycl::plus<float>());
    };
#pragma unroll
    for (std::uint32_t token = 0; token < Tokens; ++token) {
      const float sum = total_of(sums[token]), all_squares = total_of(squares[token]);
      if (member == 0)
        own[token * token_floats + row] = sum;
      if (lane_of(item) == 0)
        own[token * token_floats + rows] = all_squares;
    }
  }
};

} // namespace tandem::ggml::tuned
