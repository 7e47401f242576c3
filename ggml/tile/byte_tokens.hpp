// Many tokens as bytes, in the form in which they meet the codes of packed weights.
#pragma once

#include "tile/fragments.hpp"
#include "tile/token_layout.hpp"

#include <sycl/ext/tandem/packed.hpp>

namespace tandem::ggml::tuned {

/// A tile's K of `byte_layout::columns` tokens. Each run of 32 elements has a scale, and each 16
/// their sum, which meets the offsets of weights.
///
/// A slice has two runs. The first runs of all slices lie in one shared tile, and the second ones
/// in another. The scales and the sums follow.
///
/// In the pooled form, the runs of a shared tile have one scale. The sums then count in the second
/// of the two, and three slots have what a matmul needs of them.
class byte_tokens {
public:
  static constexpr std::uint32_t columns = byte_layout::columns;
  /// Values are this much smaller than those for f16, so that their sums fit it.
  static constexpr float headroom = 16;

  /// The place of a scale.
  struct slot {
    std::uint32_t run, slice;
  };
  static constexpr slot first_inverse{0, 0}, first_over_second{1, 0}, second_scale{1, 1};

  /// Which of eight elements is in a byte of two words. Most formats have their codes so.
  static constexpr std::uint32_t element_of(std::uint32_t word, std::uint32_t byte) {
    return 2 * word + byte / 2 + byte % 2 * 4;
  }

  /// A lane's eight elements.
  struct octet {
    vec<std::uint32_t, 2> codes;
    float scale;
    std::uint16_t sum;
  };

  /// The lanes of a sub-group have a tile's elements, in order.
  static octet round(sycl::sub_group sub_group, const float (&values)[8], bool is_pooled) {
    constexpr float largest = 127;
    constexpr float carrier = 0x1.8p23F; // added to this, a number is rounded into the low bits
    // The ratios of scales stay finite. As bits, a NaN is the greatest.
    auto peak_bits = sycl::bit_cast<std::uint32_t>(0x1p-40F);
    const auto take_from = [&](std::uint32_t bit, std::uint32_t less = 0) {
      peak_bits =
          sycl::max(peak_bits, sycl::permute_group_by_xor(sub_group, peak_bits, bit) - less);
    };
    for (const float each : values)
      peak_bits = sycl::max(peak_bits, sycl::bit_cast<std::uint32_t>(sycl::fabs(each)));
    take_from(1);
    take_from(2);
    if (is_pooled) {
      take_from(8);
      take_from(16);
      take_from(4, 4 << 23); // at least a sixteenth of the other, so that the sums fit f16
    }
    const auto peak = sycl::bit_cast<float>(peak_bits);
    const float factor = largest * sycl::native::recip(peak);

    octet made{{}, peak * (1 / largest), 0};
    float sum_scale = made.scale;
    if (is_pooled) {
      const std::uint32_t lane = sub_group.get_local_linear_id();
      const float first = sycl::select_from_group(sub_group, made.scale, 0);
      sum_scale *= sycl::select_from_group(sub_group, factor, 4);
      made.scale = lane / 4 % 2 == first_inverse.run     ? factor
                   : lane / 8 == first_over_second.slice ? first * factor
                                                         : made.scale;
    }
    std::int32_t sum = 0;
#pragma unroll
    for (std::uint32_t word = 0; word < 2; ++word) {
      const auto bits = [&](std::uint32_t i) {
        return sycl::bit_cast<std::uint32_t>(
            sycl::fma(values[element_of(word, i)], factor, carrier));
      };
      made.codes.at[word] = ext::permute_bytes(ext::permute_bytes(bits(0), bits(1), 0x40),
                                               ext::permute_bytes(bits(2), bits(3), 0x40), 0x5410);
      sum = ext::dot_bytes(made.codes.at[word], all_bytes, sum);
    }
    sum += sycl::permute_group_by_xor(sub_group, sum, 1);
    made.sum = ext::pack_halves(static_cast<float>(sum) * sum_scale, 0).bits;
    return made;
  }

  static void store(std::uint8_t *tile, std::uint32_t column, std::uint32_t lane,
                    const octet &own) {
    const std::uint32_t slice = lane / 8, run = lane / 4 % 2;
    *reinterpret_cast<vec<std::uint32_t, 2> *>(tile + codes_at(run, slice, lane % 4 * 8, column)) =
        own.codes;
    if (lane % 4 == 0)
      reinterpret_cast<float *>(tile + scales_at(run, slice, column))[column / 8 % 4] = own.scale;
    if (lane % 2 == 0)
      reinterpret_cast<std::uint16_t *>(tile + sums_at(run, column))[2 * slice + lane / 2 % 2] =
          own.sum;
  }

  static constexpr std::uint32_t codes_at(std::uint32_t run, std::uint32_t slice,
                                          std::uint32_t element, std::uint32_t column) {
    return run * shared_tile::bytes(columns) +
           shared_tile::offset((32 * slice + element) / 2, column);
  }
  /// Four, of every eighth of 32 columns.
  static constexpr std::uint32_t scales_at(std::uint32_t run, std::uint32_t slice,
                                           std::uint32_t column) {
    return columns * tile_k + (run * tile_slices + slice) * columns * 4 + column / 32 * 128 +
           column % 8 * 16;
  }
  /// Two for each slice.
  static constexpr std::uint32_t sums_at(std::uint32_t run, std::uint32_t column) {
    return columns * (tile_k + 32) + (run * columns + column) * 16;
  }
};

static_assert(byte_tokens::sums_at(2, 0) == byte_layout::tile_bytes);

} // namespace tandem::ggml::tuned
