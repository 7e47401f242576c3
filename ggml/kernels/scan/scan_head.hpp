// Where the tuned scans find the operands of one head of one sequence.
#pragma once

#include "kernels/scan/scan.hpp"
#include "tile/element_access.hpp"

namespace tandem::ggml::tuned {

/// What a token multiplies the state with, and its value.
struct token_factors {
  float decay, rate;

  /// From the token's elements of `decays` and `rates`.
  static token_factors of(bool is_delta, float decay, float rate) {
    if (!is_delta)
      rate = rate > 20 ? rate : sycl::log1p(sycl::exp(rate));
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
