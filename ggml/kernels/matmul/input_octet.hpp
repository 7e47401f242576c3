// Rounds activations to bytes. Four neighbouring lanes share a span.
#pragma once

#include "kernels/matmul/matmul_set.hpp"
#include "tile/group_tools.hpp"
#include "tile/lane_share.hpp"
#include "tile/span.hpp"

#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

/// Eight activations of a row, and the weights of its norm.
class input_octet {
public:
  input_octet() = default;
  /// One past the row's end reads the last, and stores nothing.
  input_octet(const activations &input, const float *row, std::uint32_t number)
      : m_number(number), m_exists(number < input.k / 8) {
    const auto load = [&](const float *floats, float4(&to)[2]) {
      const auto *const first =
          reinterpret_cast<const float4 *>(floats) + 2 * std::min(number, input.k / 8 - 1);
      to[0] = sycl::ext::tandem::load_read_only(first);
      to[1] = sycl::ext::tandem::load_read_only(first + 1);
    };
    load(row, m_values);
    if (input.norm_weight != nullptr)
      load(input.norm_weight, m_weights);
  }

  /// Whether it is the first of a span.
  [[nodiscard]] bool leads() const { return m_exists && m_number % span_octets == 0; }
  [[nodiscard]] std::uint32_t span() const { return m_number / span_octets; }

  /// Of the whole span, without the weights. All lanes call this.
  [[nodiscard]] float squares(sycl::sub_group lanes) const {
    float sum = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i)
      sum += m_values[i / 4].at[i % 4] * m_values[i / 4].at[i % 4];
    return across_lanes<1, span_octets>(lanes, sum, sycl::plus<float>());
  }

  /// All lanes call this.
  void round(sycl::sub_group lanes, float scale, const rounded_row &into) const {
    // Compared as bits, a NaN is the greatest, and so reaches the results through the step.
    std::uint32_t peak = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i)
      peak = sycl::max(peak, sycl::bit_cast<std::uint32_t>(sycl::fabs(weighted(i))));
    peak = sycl::max(peak, sycl::permute_group_by_xor(lanes, peak, 1));
    peak = sycl::max(peak, sycl::permute_group_by_xor(lanes, peak, 2));
    const float step = sycl::bit_cast<float>(peak) * (1.0F / INT8_MAX);
    const float factor = sycl::isnormal(step) ? sycl::native::recip(step) : 0;
    // A sum with this has the nearest whole number in its lowest bits.
    constexpr float carrier = 0x1.8p23F;
    vec<std::uint32_t, 2> levels{};
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i)
      levels.at[i / 4] |= (sycl::bit_cast<std::uint32_t>(weighted(i) * factor + carrier) & 0xff)
                          << i % 4 * 8;
    using sycl::ext::tandem::dot_bytes;
    std::int32_t own = dot_bytes(levels.at[0], all_bytes, dot_bytes(levels.at[1], all_bytes, 0));
    own += sycl::permute_group_by_xor(lanes, own, 1);
    const std::int32_t other = sycl::permute_group_by_xor(lanes, own, 2);
    const auto scaled = [&](std::int32_t level) {
      return step * scale * static_cast<float>(level);
    };
    if (m_exists)
      into.store(m_number, levels);
    if (leads())
      into.store(span(), rounded_span::summary{
                             scaled(1), scaled(own + other), {scaled(own), scaled(other)}});
  }

private:
  [[nodiscard]] float weighted(std::uint32_t i) const {
    return m_values[i / 4].at[i % 4] * m_weights[i / 4].at[i % 4];
  }

  std::uint32_t m_number = 0;
  bool m_exists = false;
  float4 m_values[2] = {};
  float4 m_weights[2] = {{{1, 1, 1, 1}}, {{1, 1, 1, 1}}};
};

inline float norm_scale(const activations &input, float squares) {
  return sycl::native::rsqrt(squares * sycl::native::recip(static_cast<float>(input.k)) +
                             input.norm_epsilon);
}

} // namespace tandem::ggml::tuned
