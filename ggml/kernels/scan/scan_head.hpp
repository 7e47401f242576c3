// Where the tuned scans find the operands of one head of one sequence.
#pragma once

#include "kernels/scan/scan.hpp"
#include "program/evaluate.hpp"
#include "tile/element_access.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {

inline bool has_float4s(const tensor_view &view) {
  return view.stride[0] == sizeof(float) && is_aligned(view.data) &&
         (view.stride[1] | view.stride[2] | view.stride[3]) % sizeof(float4) == 0;
}

/// Two members trade halves of their terms, until each has those of one result in `terms[0]`.
template <std::uint32_t Bit, std::uint32_t Terms>
void trade_terms(sycl::sub_group sub_group, std::uint32_t member, float (&terms)[Terms]) {
  const bool is_odd = (member & Bit) != 0;
  float kept[Terms / 2];
#pragma unroll
  for (std::uint32_t i = 0; i < Terms / 2; ++i) {
    const float even = terms[2 * i], odd = terms[2 * i + 1];
    kept[i] =
        (is_odd ? odd : even) + sycl::permute_group_by_xor(sub_group, is_odd ? even : odd, Bit);
  }
  if constexpr (Terms > 2)
    trade_terms<2 * Bit>(sub_group, member, kept);
  terms[0] = kept[0];
}

/// What a token multiplies the state with, and its value.
struct token_factors {
  float decay, rate;

  /// From the token's elements of `decays` and `rates`.
  static token_factors of(bool is_delta, float decay, float rate) {
    if (!is_delta)
      rate = softplus(rate);
    return {sycl::exp(is_delta ? decay : decay * rate), rate};
  }
};

struct scan_head {
  const scan &work;
  bool is_delta;
  std::uint32_t head, sequence;

  /// Which of an operand's heads this one shares.
  [[nodiscard]] std::uint32_t head_in(const tensor_view &view) const {
    const auto heads = static_cast<std::uint32_t>(view.extent[1]);
    return is_delta ? head % heads
                    : head / (static_cast<std::uint32_t>(work.output.extent[1]) / heads);
  }

  [[nodiscard]] float *row(const tensor_view &view, std::uint32_t token) const {
    return reinterpret_cast<float *>(
        view.address({0, head_in(view), token, view.extent[3] == 1 ? 0 : sequence}));
  }

  [[nodiscard]] token_factors factors(std::uint32_t token) const {
    return token_factors::of(is_delta, *row(work.decays, token), *row(work.rates, token));
  }

  /// Null if the sequence's slot does not exist.
  [[nodiscard]] const float *first_state(std::uint32_t state_row) const {
    const std::int64_t slot =
        work.slots.data ? load_index(work.slots, {sequence, 0, 0, 0}) : sequence;
    if (slot < 0 || slot >= work.first_states.extent[3])
      return nullptr;
    return reinterpret_cast<const float *>(work.first_states.address({0, state_row, head, slot}));
  }

  /// From `age` tokens before the last.
  [[nodiscard]] float *last_state(std::uint32_t state_row, std::uint32_t age) const {
    return reinterpret_cast<float *>(work.last_states.address({0, state_row, head, sequence}) +
                                     age * work.snapshot_stride);
  }
};

} // namespace tandem::ggml::tuned
