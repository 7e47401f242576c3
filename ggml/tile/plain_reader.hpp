// Turns a lane's share of a tile into f16, from weights in ggml's layout and of any format.
#pragma once

#include "tile/element_access.hpp"
#include "tile/local_tokens.hpp"

#include <utility>

namespace tandem::ggml::tuned {

/// Reads two row blocks as a `block_pair_reader` does. Nobody has looked at these weights, so each
/// row is scaled to suit f16, by the largest weight that it has had so far.
class plain_reader {
public:
  /// `format` gives the type, K and the distance of rows.
  plain_reader(const tensor_view &format, const std::uint8_t *upper, std::int64_t lower_offset,
               sycl::sub_group sub_group)
      : m_format(format), m_sub_group(sub_group),
        m_row(upper + a_fragment::row(sub_group.get_local_linear_id(), 0) * format.stride[1]),
        m_lower_offset(lower_offset) {}

  /// No matmul of `sums` may be under way, as they follow their row's scale.
  template <std::uint32_t Columns>
  void unpack(std::uint32_t tile, std::uint32_t step, a_fragment &weights,
              accumulator<Columns> &sums) {
    const std::uint32_t at = tile * tile_k +
                             m_sub_group.get_local_linear_id() % tile_slices * slice_k +
                             step * run_length;
    // The code for all formats is long, so both rows pass through one copy of it.
    float runs[2][run_length] = {};
#pragma nounroll
    for (int row = 0; row < 2; ++row) {
      __builtin_memcpy(runs[0], runs[1], sizeof runs[0]);
      if (at < m_format.extent[0])
        visit_format_of(
            m_format,
            [&](const auto &format) {
              unpack_run(format, m_row + row * m_lower_offset, at, runs[1]);
            },
            packable_formats{});
    }
#pragma unroll
    for (std::uint32_t row = 0; row < 2; ++row) {
      float peak = m_peaks[row];
#pragma unroll
      for (const float weight : runs[row])
        peak = sycl::fmax(peak, sycl::fabs(weight));
      peak = a_fragment::across_row(m_sub_group, peak, sycl::maximum<float>());
      const range_scale scale(peak), before(std::exchange(m_peaks[row], peak));
      if (scale.back != before.back)
        sums.scale_row(row, before.back * scale.into_f16);
#pragma unroll
      for (std::uint32_t i = 0; i < run_length; i += 2)
        weights.set_pair(row, i, runs[row][i] * scale.into_f16, runs[row][i + 1] * scale.into_f16);
    }
  }

  /// The factor that restores the size of a row's sums.
  [[nodiscard]] float scale_of(std::uint32_t own_row) const {
    return range_scale(m_peaks[own_row]).back;
  }

private:
  static_assert(run_length == 2 * step_pairs);

  const tensor_view &m_format;
  sycl::sub_group m_sub_group;
  const std::uint8_t *m_row;
  std::int64_t m_lower_offset;
  float m_peaks[2] = {};
};

} // namespace tandem::ggml::tuned
