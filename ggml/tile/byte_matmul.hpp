// Multiplies the codes of block pairs with many tokens of bytes.
//
// A lane reads the weights of one slice, but all of an instruction's K must share a scale. So the
// codes pass through local memory, and come back a slice at a time. Each product is then scaled
// in f32, by its row and its token.
//
// Local memory limits the rate. So the tokens are the A operand, which leaves a lane fewer of their
// scales to load, and each load serves several block pairs.
#pragma once

#include "tile/byte_tokens.hpp"
#include "tile/tile_reader.hpp"

#include <sycl/ext/tandem/byte_matrix.hpp>

#include <array>
#ifndef UNROLL
#define UNROLL 1
#endif
#ifndef PAIRS
#define PAIRS 2
#endif

namespace tandem::ggml::tuned {

template <std::uint32_t Pairs> struct byte_sums {
  static constexpr std::uint32_t bands = byte_tokens::columns / fragment_rows;

  ext::sum_tile atoms[bands][2 * Pairs] = {}; ///< by row block

  /// As an `accumulator`'s.
  void store_transposed(float *first, std::uint32_t pitch, std::uint32_t lane) const {
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * bands; ++i)
#pragma unroll
      for (std::uint32_t block = 0; block < 2 * Pairs; ++block) {
        const float *const two = atoms[i / 2][block].element + i % 2 * 2;
        reinterpret_cast<vec<float, 2> *>(first + (8 * i + lane / 4) * pitch +
                                          block * row_block_size)[lane % 4] = {{two[0], two[1]}};
      }
  }
};

template <class Format, std::uint32_t Pairs> class byte_matmul {
public:
  using sums = byte_sums<Pairs>;
  using reader = block_pair_reader<Format, memory::global, (Pairs > 1)>;

  /// `exchange` is the sub-group's own local memory, for all its pairs.
  byte_matmul(sycl::sub_group sub_group, std::uint8_t *exchange)
      : m_sub_group(sub_group), m_lane(sub_group.get_local_linear_id()), m_exchange(exchange) {
    constexpr auto bits = std::bit_cast<std::int32_t>(carrier);
    if (m_lane == 0)
      kept_start() = {{bits, bits, bits, bits}};
  }

  /// Meanwhile the readers load the `next` weights.
  void multiply_add(std::array<reader, Pairs> &weights, const std::array<tile_pair, Pairs> &next,
                    const std::uint8_t *tokens, sums &total) const {
    ext::right_tile offsets[2 * Pairs];
#pragma unroll
    for (std::uint32_t run = 0; run < 2; ++run) {
      sycl::group_barrier(m_sub_group);
#pragma unroll
      for (std::uint32_t pair = 0; pair < Pairs; ++pair)
        send_run(weights[pair], next[pair], run, place_of(pair, m_lane % tile_slices),
                 offsets + 2 * pair);
      sycl::group_barrier(m_sub_group);
      const start_tile start = kept_start();
#pragma unroll(UNROLL)
      for (std::uint32_t slice = 0; slice < tile_slices; ++slice)
        multiply_run(run, slice, start, tokens, total);
    }
    if constexpr (Format::has_offset)
      add_offsets(offsets, tokens, total);
  }

private:
  using coding = coding_of<Format>;
  using token_tile = ext::left_byte_tile<std::int8_t>;
  using start_tile = vec<std::int32_t, 4>;

  static constexpr std::uint32_t groups = 32 / Format::group_weights; ///< in a run
  static constexpr std::uint32_t scales_at = block_pair_rows * 32;
  /// A sum that starts as the bits of this stays a float, which spares its conversion.
  static constexpr float carrier = 0x1.8p23F;

  /// A run of a row block, with the scales of a lane's two rows.
  struct row_run {
    ext::right_byte_tile codes;
    float scales[groups][2];
  };

  [[nodiscard]] std::uint8_t *place_of(std::uint32_t pair, std::uint32_t slice) const {
    return m_exchange + pair * byte_layout::exchange_bytes + slice * byte_layout::slice_pitch;
  }

  /// In the exchange's padding. The assembler would set up a constant again for each instruction.
  [[nodiscard]] start_tile &kept_start() const {
    return reinterpret_cast<start_tile *>(place_of(0, 1))[-1];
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

  void send_run(reader &weights, const tile_pair &next, std::uint32_t run, std::uint8_t *place,
                ext::right_tile *offsets) const {
    const std::uint32_t row = m_lane / tile_slices;
    affine terms[2][2];
#pragma unroll
    for (std::uint32_t half = 0; half < 2; ++half) {
      const std::uint32_t step = 2 * run + half;
      token_tile codes[2];
      weights.unpack_codes(step, codes);
      terms[0][half] = weights.upper().affine_at(step);
      terms[1][half] = weights.lower().affine_at(step);
      weights.refill(step, next);
#pragma unroll
      for (std::uint32_t side = 0; side < 2; ++side) {
        vec<std::uint32_t, 4> levels;
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i)
          levels.at[i] = levels_of(codes[i / 2].block[side], codes[i / 2].block[2 + side], i % 2);
        reinterpret_cast<decltype(levels) *>(place)[(2 * side + half) * row_block_size + row] =
            levels;
        if (half < groups)
          reinterpret_cast<float *>(place +
                                    scales_at)[16 * half + row / 2 * 4 + 2 * side + row % 2] =
              terms[side][half].scale;
      }
    }
#pragma unroll
    for (std::uint32_t side = 0; side < 2; ++side)
      offsets[side].block[run] = ext::pack_halves(terms[side][0].offset, terms[side][1].offset);
  }

  void receive_run(const std::uint8_t *place, row_run *rows) const {
    f16x2 words[4];
    ext::load_blocks(words, place + 16 * m_lane);
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      rows[i / 2].codes.block[i % 2] = words[i].bits;
#pragma unroll
    for (std::uint32_t group = 0; group < groups; ++group) {
      const float4 four =
          reinterpret_cast<const float4 *>(place + scales_at)[4 * group + m_lane % 4];
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        rows[i / 2].scales[group][i % 2] = four.at[i];
    }
  }

  void multiply_run(std::uint32_t run, std::uint32_t slice, const start_tile &start,
                    const std::uint8_t *tokens, sums &total) const {
    row_run rows[2 * Pairs];
#pragma unroll
    for (std::uint32_t pair = 0; pair < Pairs; ++pair)
      receive_run(place_of(pair, slice), rows + 2 * pair);
    float4 scales;
#pragma unroll
    for (std::uint32_t band = 0; band < sums::bands; ++band) {
      f16x2 words[4];
      ext::load_blocks(words, tokens + byte_tokens::codes_at(run, slice, m_lane / 16 * 16,
                                                             16 * band + m_lane % 16));
      const token_tile codes{{words[0].bits, words[1].bits, words[2].bits, words[3].bits}};
      if (band % 2 == 0)
        scales = *reinterpret_cast<const float4 *>(
            tokens + byte_tokens::scales_at(run, slice, 16 * band + m_lane / 4));
#pragma unroll
      for (std::uint32_t block = 0; block < 2 * Pairs; ++block)
        multiply(codes, scales.at + band % 2 * 2, rows[block], start, total.atoms[band][block]);
    }
  }

  /// A format's scale has so few bits that its product with the carrier is exact.
  static void multiply(const token_tile &codes, const float *token_scales, const row_run &rows,
                       const start_tile &start, ext::sum_tile &total) {
#pragma unroll
    for (std::uint32_t group = 0; group < groups; ++group) {
      ext::integer_tile dots{{start.at[0], start.at[1], start.at[2], start.at[3]}};
      if constexpr (groups == 1)
        ext::multiply_add(dots, codes, rows.codes);
      else
        ext::multiply_add_half(dots, codes, rows.codes, group);
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        const float scale = rows.scales[group][i % 2];
        total.element[i] += token_scales[i / 2] * sycl::fma(sycl::bit_cast<float>(dots.element[i]),
                                                            scale, -carrier * scale);
      }
    }
  }

  void add_offsets(const ext::right_tile (&offsets)[2 * Pairs], const std::uint8_t *tokens,
                   sums &total) const {
    const auto sums_of = [&](std::uint32_t first) {
      return reinterpret_cast<const f16x4 *>(tokens + byte_tokens::sums_at(first))[m_lane];
    };
#pragma unroll
    for (std::uint32_t band = 0; band < sums::bands; ++band) {
      const f16x4 upper = sums_of(16 * band), lower = sums_of(16 * band + 8);
#pragma unroll
      for (std::uint32_t block = 0; block < 2 * Pairs; ++block)
        ext::multiply_add(total.atoms[band][block],
                          {{upper.at[0], lower.at[0], upper.at[1], lower.at[1]}}, offsets[block]);
    }
  }

  sycl::sub_group m_sub_group;
  std::uint32_t m_lane;
  std::uint8_t *m_exchange;
};

} // namespace tandem::ggml::tuned
