// One token as 16-bit integers, which are multiplied with the weights' codes.
//
// Columns `2 * slice` and the next of the B operand hold the low and the high
// bytes of that slice, and zeros. So a lane's sums are those of the slice whose weights it has
// read, and each group's scale and offset apply once, to a sum. That takes a third of the
// instructions of unpacking every weight.
#pragma once

#include "tile/local_tokens.hpp"

#include <sycl/ext/tandem/byte_matrix.hpp>

namespace tandem::ggml::tuned {

template <class Format> class int8_matvec {
public:
  explicit int8_matvec(const local_tokens<true> &place) : m_place(place) {}

  /// Returns the factor that restores the values' size.
  static float convert(const local_tokens<true> &place, std::uint32_t /*token*/, std::uint32_t tile,
                       const float (&values)[8], std::uint32_t peak_bits) {
    constexpr float largest = 127 * 256;
    constexpr std::uint32_t least_peak_bits = 0x0d000000; // `largest` over this is finite
    // Added to this, a number is rounded into the low bits. The 128 makes its low byte signed too.
    constexpr float carrier = 0x1.8p23F + 128;
    const auto peak = sycl::bit_cast<float>(sycl::max(peak_bits, least_peak_bits));
    const float factor = largest * sycl::native::recip(peak);

    vec<std::uint32_t, 2> low, high;
    std::int32_t low_sum = 0, high_sum = 0;
#pragma unroll
    for (std::uint32_t word = 0; word < 2; ++word) {
      const float lift = coding::code_lift(word);
      std::uint32_t bits[4];
#pragma unroll
      for (std::uint32_t byte = 0; byte < 4; ++byte)
        bits[byte] = sycl::bit_cast<std::uint32_t>(
            sycl::fma(values[coding::weight_of(word, byte)], factor * (1 / lift), carrier));
      const std::uint32_t first = ext::permute_bytes(bits[0], bits[1], 0x5140);
      const std::uint32_t second = ext::permute_bytes(bits[2], bits[3], 0x5140);
      low.at[word] = ext::permute_bytes(first, second, 0x5410) ^ 0x80808080;
      high.at[word] = ext::permute_bytes(first, second, 0x7632);
      const std::uint32_t lifts = static_cast<std::uint32_t>(lift) * all_bytes;
      low_sum = ext::dot_bytes(low.at[word], lifts, low_sum);
      high_sum = ext::dot_bytes(high.at[word], lifts, high_sum);
    }

    const std::uint32_t lane = place.lane;
    auto *const own = reinterpret_cast<decltype(low) *>(place.tile<words>(0, tile) +
                                                        lane / 8 * step_vectors + lane % 4 * 2) +
                      lane / 4 % 2;
    own[0] = low;
    own[2] = high;
    if constexpr (needs_sums) {
      const float sum = across_lanes<4, 8 * group_steps>(
          place.sub_group, static_cast<float>(low_sum + 256 * high_sum), sycl::plus<float>());
      group_sums(place, tile).at[lane / 8] = sum;
    }
    return peak * (1 / largest);
  }

  void multiply_add(block_pair_reader<Format, memory::local> &weights, const tile_pair &source,
                    std::uint32_t tile) {
    const std::uint32_t lane = m_place.lane;
    const words *const own = m_place.tile<words>(0, tile) + lane / 4;
#pragma unroll
    for (std::uint32_t first = 0; first < tile_steps; first += steps_loaded) {
      if (lane / 8 == lane % 4) {
#pragma unroll
        for (std::uint32_t step = first; step < first + steps_loaded; ++step)
          m_right[step] = own[step * step_vectors];
      }
    }
    const float4 sums = needs_sums ? group_sums(m_place, tile) : float4{};

    float upper = 0;
    float lower = 0;
#pragma unroll
    for (std::uint32_t first = 0; first < tile_steps; first += group_steps) {
      ext::integer_tile sum{};
#pragma unroll
      for (std::uint32_t step = first; step < first + group_steps; ++step) {
        weights.load_step(step, source);
        code_tile left[2];
        weights.unpack_codes(step, left);
        ext::multiply_add(sum, left[0], {{m_right[step].at[0], m_right[step].at[1]}});
        ext::multiply_add(sum, left[1], {{m_right[step].at[2], m_right[step].at[3]}});
      }
      const std::int32_t (&parts)[4] = sum.element;
      upper += weights.upper().weigh(first, parts[0] + 256 * parts[1], sums.at[first]);
      lower += weights.lower().weigh(first, parts[2] + 256 * parts[3], sums.at[first]);
    }
    const float scale = *m_place.scales(tile);
    m_totals[0] += upper * scale;
    m_totals[1] += lower * scale;
  }

  /// Writes a block pair's rows, and starts again from zero.
  void take_sums(float *sums) {
#pragma unroll
    for (std::uint32_t side = 0; side < 2; ++side) {
      const float sum = across_lanes<1, 4>(m_place.sub_group, m_totals[side], sycl::plus<float>());
      if (m_place.lane % 4 == 0)
        sums[side * row_block_size + m_place.lane / 4] = sum;
      m_totals[side] = 0;
    }
  }

private:
  using coding = coding_of<Format>;
  using words = vec<std::uint32_t, 4>;
  using code_tile =
      ext::left_byte_tile<std::conditional_t<coding::is_signed, std::int8_t, std::uint8_t>>;
  static constexpr bool needs_sums = Format::has_offset || Format::zero != 0;
  static constexpr std::uint32_t step_vectors = 8; ///< one for each column
  /// Under one condition. More would take the registers that a codebook needs.
  static constexpr std::uint32_t steps_loaded =
      Format::rule == level_rule::codebook ? 1 : tile_steps;
  static constexpr std::uint32_t group_steps = Format::group_weights / (2 * step_pairs);

  /// The sum of this lane's slice in each group, at the group's first step.
  static float4 &group_sums(const local_tokens<true> &place, std::uint32_t tile) {
    return reinterpret_cast<float4 *>(
        place.local + place.layout.group_sums_at)[tile * tile_slices + place.lane % 4];
  }

  local_tokens<true> m_place;
  words m_right[tile_steps] = {}; ///< kept, because most lanes never change their zeros
  float m_totals[2] = {};
};

} // namespace tandem::ggml::tuned
