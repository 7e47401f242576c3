// Multiplies the codes of a block pair with many tokens of bytes.
//
// A lane reads the weights of one slice, but all of an instruction's K must share a scale. So the
// codes pass through local memory, and come back a slice at a time. Each product is then scaled
// in f32, by its row and its column.
#pragma once

#include "tile/byte_tokens.hpp"
#include "tile/tile_reader.hpp"

#include <sycl/ext/tandem/byte_matrix.hpp>

namespace tandem::ggml::tuned {

template <class Format> class byte_matmul {
public:
  using sums = accumulator<byte_tokens::columns>;
  using reader = block_pair_reader<Format, memory::global>;

  /// `exchange` is the sub-group's own local memory.
  byte_matmul(sycl::sub_group sub_group, std::uint8_t *exchange)
      : m_sub_group(sub_group), m_lane(sub_group.get_local_linear_id()), m_exchange(exchange) {
    constexpr auto bits = std::bit_cast<std::int32_t>(carrier);
    if (m_lane == 0)
      kept_start() = {{bits, bits, bits, bits}};
  }

  /// Meanwhile the reader loads the `next` weights.
  void multiply_add(reader &weights, const tile_pair &next, const std::uint8_t *tokens,
                    sums &total) const {
    float offsets[2][tile_steps];
#pragma unroll
    for (std::uint32_t run = 0; run < 2; ++run) {
      row_scales scales[2];
      sycl::group_barrier(m_sub_group);
#pragma unroll
      for (std::uint32_t half = 0; half < 2; ++half) {
        const std::uint32_t step = 2 * run + half;
        send_codes(weights, step);
        const affine upper = weights.upper().affine_at(step),
                     lower = weights.lower().affine_at(step);
        scales[half] = {{upper.scale, lower.scale}};
        offsets[0][step] = upper.offset;
        offsets[1][step] = lower.offset;
        weights.refill(step, next);
      }
      sycl::group_barrier(m_sub_group);
      const start_tile start = kept_start();
#pragma nounroll
      for (std::uint32_t slice = 0; slice < tile_slices; ++slice)
        multiply_run(run, slice, scales, start, tokens, total);
    }
    if constexpr (Format::has_offset)
      add_offsets(offsets, tokens, total);
  }

private:
  using coding = coding_of<Format>;
  using code_tile = ext::left_byte_tile<std::int8_t>;
  using row_scales = vec<float, 2>;
  using start_tile = vec<std::int32_t, 4>;

  static constexpr std::uint32_t groups = 32 / Format::group_weights; ///< in a run
  static constexpr std::uint32_t bands = byte_tokens::columns / 16;
  /// A sum that starts as the bits of this stays a float, which spares its conversion.
  static constexpr float carrier = 0x1.8p23F;

  /// In the exchange's padding. The assembler would set up a constant again for each instruction.
  [[nodiscard]] start_tile &kept_start() const {
    return reinterpret_cast<start_tile *>(m_exchange + byte_layout::slice_pitch)[-1];
  }

  /// Picks four of eight weights, in order, from the two words of their codes.
  static constexpr std::uint32_t selector_of(std::uint32_t word) {
    std::uint32_t selector = 0;
    for (std::uint32_t byte = 0; byte < 8; ++byte)
      if (const std::uint32_t weight = coding::weight_of(byte / 4, byte % 4); weight / 4 == word)
        selector |= byte << weight % 4 * 4;
    return selector;
  }

  static std::uint32_t levels_of(std::uint32_t first, std::uint32_t second, std::uint32_t word) {
    constexpr std::uint32_t selectors[2] = {selector_of(0), selector_of(1)};
    const std::uint32_t codes = ext::permute_bytes(
        first, coding::code_lift(1) == 1 ? second : second >> 4, selectors[word]);
    return Format::zero == 0 ? codes
                             : (codes + (0x80 - Format::zero) * all_bytes) ^ 0x80 * all_bytes;
  }

  void send_codes(reader &weights, std::uint32_t step) const {
    code_tile codes[2];
    weights.unpack_codes(step, codes);
    auto *const own = reinterpret_cast<vec<std::uint32_t, 4> *>(
                          m_exchange + m_lane % tile_slices * byte_layout::slice_pitch) +
                      step % 2 * block_pair_rows + m_lane / tile_slices;
#pragma unroll
    for (std::uint32_t side = 0; side < 2; ++side) {
      vec<std::uint32_t, 4> levels;
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        levels.at[i] = levels_of(codes[i / 2].block[side], codes[i / 2].block[2 + side], i % 2);
      own[side * row_block_size] = levels;
    }
  }

  void multiply_run(std::uint32_t run, std::uint32_t slice, const row_scales (&own_scales)[2],
                    const start_tile &start, const std::uint8_t *tokens, sums &total) const {
    f16x2 words[4];
    ext::load_blocks(words, m_exchange + slice * byte_layout::slice_pitch + 16 * m_lane);
    const code_tile codes{{words[0].bits, words[1].bits, words[2].bits, words[3].bits}};
    row_scales scales[groups];
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * groups; ++i)
      scales[i / 2].at[i % 2] =
          sycl::select_from_group(m_sub_group, own_scales[i / 2].at[i % 2], m_lane / 4 * 4 + slice);
#pragma unroll
    for (std::uint32_t band = 0; band < bands; ++band) {
      ext::load_blocks(words,
                       tokens + byte_tokens::codes_at(run, slice, m_lane / 8 % 2 * 16,
                                                      16 * band + m_lane / 16 * 8 + m_lane % 8));
      const auto column_scales = *reinterpret_cast<const float4 *>(
          tokens + byte_tokens::scales_at(run, slice, band, m_lane));
#pragma unroll
      for (std::uint32_t atom = 0; atom < 2; ++atom) {
        const float4 products =
            multiply(codes, {{words[2 * atom].bits, words[2 * atom + 1].bits}}, scales, start);
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i)
          total.atoms[2 * band + atom].element[i] +=
              products.at[i] * column_scales.at[2 * atom + i % 2];
      }
    }
  }

  /// A format's scale has so few bits that its product with the carrier is exact.
  static float4 multiply(const code_tile &codes, const ext::right_byte_tile &tokens,
                         const row_scales (&scales)[groups], const start_tile &start) {
    float4 products;
#pragma unroll
    for (std::uint32_t group = 0; group < groups; ++group) {
      ext::integer_tile dots{{start.at[0], start.at[1], start.at[2], start.at[3]}};
      if constexpr (groups == 1)
        ext::multiply_add(dots, codes, tokens);
      else
        ext::multiply_add_half(dots, codes, tokens, group);
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        const float scale = scales[group].at[i / 2];
        const float product =
            sycl::fma(sycl::bit_cast<float>(dots.element[i]), scale, -carrier * scale);
        products.at[i] = group == 0 ? product : products.at[i] + product;
      }
    }
    return products;
  }

  void add_offsets(const float (&offsets)[2][tile_steps], const std::uint8_t *tokens,
                   sums &total) const {
    ext::left_tile left;
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      left.block[i] = ext::pack_halves(offsets[i % 2][i / 2 * 2], offsets[i % 2][i / 2 * 2 + 1]);
#pragma unroll
    for (std::uint32_t atom = 0; atom < 2 * bands; ++atom) {
      const auto right =
          reinterpret_cast<const vec<f16x2, 2> *>(tokens + byte_tokens::sums_at(8 * atom))[m_lane];
      ext::multiply_add(total.atoms[atom], left, {{right.at[0], right.at[1]}});
    }
  }

  sycl::sub_group m_sub_group;
  std::uint32_t m_lane;
  std::uint8_t *m_exchange;
};

} // namespace tandem::ggml::tuned
