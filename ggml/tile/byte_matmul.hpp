// Multiplies the codes of a block pair with many tokens of bytes.
//
// A lane reads the weights of one slice, but all of an instruction's K must share a scale. So the
// codes pass through local memory, and come back a slice at a time. Each product is then scaled
// in f32, by its row and its token.
//
// That scaling limits the rate, as it takes the registers' ports. With pooled tokens the sums count
// in the tokens' scales, and so a product needs one operation and not two.
#pragma once

#include "tile/byte_levels.hpp"
#include "tile/tile_reader.hpp"

#include <sycl/ext/tandem/byte_matrix.hpp>

namespace tandem::ggml::tuned {

struct byte_sums {
  static constexpr std::uint32_t bands = byte_tokens::columns / fragment_rows;

  ext::sum_tile atoms[bands][2] = {}; ///< by row block

  /// Calls `function(sum, band, block, element)`.
  template <class Function> void transform(Function function) {
#pragma unroll
    for (std::uint32_t at = 0; at < bands * 8; ++at) {
      const std::uint32_t band = at / 8, block = at / 4 % 2;
      float &sum = atoms[band][block].element[at % 4];
      sum = function(sum, band, block, at % 4);
    }
  }

  /// As an `accumulator`'s.
  void store_transposed(float *first, std::uint32_t pitch, std::uint32_t lane) const {
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * bands; ++i)
#pragma unroll
      for (std::uint32_t block = 0; block < 2; ++block) {
        const float *const two = atoms[i / 2][block].element + i % 2 * 2;
        reinterpret_cast<vec<float, 2> *>(first + (8 * i + lane / 4) * pitch +
                                          block * row_block_size)[lane % 4] = {{two[0], two[1]}};
      }
  }
};

template <class Format> class byte_matmul {
public:
  using reader = block_pair_reader<Format, memory::global>;

  /// `exchange` is the sub-group's own local memory.
  byte_matmul(sycl::sub_group sub_group, std::uint8_t *exchange)
      : m_sub_group(sub_group), m_lane(sub_group.get_local_linear_id()), m_exchange(exchange) {
    constexpr auto bits = std::bit_cast<std::int32_t>(carrier);
    if (m_lane == 0) {
      kept_start() = {{bits, bits, bits, bits}};
      kept_tops() = 0x80 * all_bytes;
    }
  }

  /// Meanwhile the reader loads the `next` weights.
  void multiply_add(reader &weights, const tile_pair &next, const std::uint8_t *tokens,
                    byte_sums &total) {
    ext::right_tile offsets[2];
#pragma unroll
    for (std::uint32_t run = 0; run < 2; ++run) {
      sycl::group_barrier(m_sub_group);
      send_run(weights, run, offsets);
      // Any earlier, the loads would need a second set of registers, and copying waits for them.
      if (run == 1)
        weights.load(next);
      sycl::group_barrier(m_sub_group);
      const start_tile start = kept_start();
      if constexpr (is_pooled)
        change_units(run, tokens, total);
#pragma unroll
      for (std::uint32_t slice = 0; slice < tile_slices; ++slice)
        multiply_run(run, slice, start, tokens, total);
    }
    if constexpr (is_pooled)
      m_units = token_scales::at(tokens, byte_tokens::second_scale, m_lane);
    if constexpr (Format::has_offset)
      add_offsets(offsets, tokens, total);
  }

  /// After the last tile.
  void finish(byte_sums &total) const {
    if constexpr (is_pooled)
      total.transform([&](float sum, std::uint32_t band, std::uint32_t /*block*/, std::uint32_t i) {
        return sum * m_units.of(band, i);
      });
  }

private:
  using levels = byte_levels<Format>;
  using token_tile = ext::left_byte_tile<std::int8_t>;
  using start_tile = vec<std::int32_t, 4>;

  static constexpr bool is_pooled = takes_pooled_bytes<Format>;
  static constexpr std::uint32_t groups = 32 / Format::group_weights; ///< in a run
  static constexpr std::uint32_t scales_at = block_pair_rows * 32, padding_at = scales_at + 128;
  /// A sum that starts as the bits of this stays a float, which spares its conversion.
  static constexpr float carrier = 0x1.8p23F;

  /// A run of a row block, with the scales of a lane's two rows.
  struct row_run {
    ext::right_byte_tile codes;
    float scales[groups][2];
  };

  /// For a lane's own tokens.
  struct token_scales {
    float4 fours[byte_sums::bands / 2];

    static token_scales at(const std::uint8_t *tokens, byte_tokens::slot place,
                           std::uint32_t lane) {
      token_scales found;
#pragma unroll
      for (std::uint32_t i = 0; i < byte_sums::bands / 2; ++i)
        found.fours[i] = *reinterpret_cast<const float4 *>(
            tokens + byte_tokens::scales_at(place.run, place.slice, 32 * i + lane / 4));
      return found;
    }
    /// Of an element of an atom.
    [[nodiscard]] float of(std::uint32_t band, std::uint32_t element) const {
      return fours[band / 2].at[band % 2 * 2 + element / 2];
    }
  };

  [[nodiscard]] std::uint8_t *place_of(std::uint32_t slice) const {
    return m_exchange + slice * byte_layout::slice_pitch;
  }

  /// In the exchange's padding. The assembler would set up a constant again for each instruction.
  [[nodiscard]] start_tile &kept_start() const {
    return reinterpret_cast<start_tile *>(place_of(0) + padding_at)[1];
  }
  [[nodiscard]] std::uint32_t &kept_tops() const {
    return reinterpret_cast<std::uint32_t *>(place_of(1) + padding_at)[4];
  }
  /// There too: what takes a run's carriers out, for the rows of the lanes with this `lane % 4`.
  [[nodiscard]] float4 &biases_of(std::uint32_t quad_lane) const {
    return *reinterpret_cast<float4 *>(place_of(quad_lane) + padding_at);
  }

  void send_run(reader &weights, std::uint32_t run, ext::right_tile *offsets) const {
    const std::uint32_t row = m_lane / tile_slices;
    std::uint8_t *const place = place_of(m_lane % tile_slices);
    const std::uint32_t tops = kept_tops();
    affine terms[2][2];
#pragma unroll
    for (std::uint32_t half = 0; half < 2; ++half) {
      const std::uint32_t step = 2 * run + half;
      token_tile codes[2];
      weights.unpack_codes(step, codes);
      terms[0][half] = levels::adjusted(weights.upper().affine_at(step));
      terms[1][half] = levels::adjusted(weights.lower().affine_at(step));
#pragma unroll
      for (std::uint32_t side = 0; side < 2; ++side) {
        vec<std::uint32_t, 4> words;
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i)
          words.at[i] =
              levels::four(codes[i / 2].block[side], codes[i / 2].block[2 + side], i % 2, tops);
        reinterpret_cast<decltype(words) *>(place)[(2 * side + half) * row_block_size + row] =
            words;
        if (half < groups)
          reinterpret_cast<float *>(place +
                                    scales_at)[16 * half + row / 2 * 4 + 2 * side + row % 2] =
              terms[side][half].scale;
      }
    }
    float scales[2];
#pragma unroll
    for (std::uint32_t side = 0; side < 2; ++side) {
      offsets[side].block[run] = ext::pack_halves(terms[side][0].offset, terms[side][1].offset);
      scales[side] = terms[side][0].scale + (groups == 1 ? -0.0F : terms[side][1].scale);
    }
    if constexpr (is_pooled) {
      // Of a row's four lanes, the even ones add up the upper scales, and the odd ones the lower.
      const std::uint32_t side = m_lane % 2;
      float total = (side == 0 ? scales[0] : scales[1]) +
                    sycl::permute_group_by_xor(m_sub_group, side == 0 ? scales[1] : scales[0], 1);
      total += sycl::permute_group_by_xor(m_sub_group, total, 2);
      if (m_lane % 4 < 2)
        biases_of(row / 2).at[2 * side + row % 2] = -carrier * total;
    }
  }

  /// Brings the sums to the scales of a run's tokens, less the carriers that are to come.
  void change_units(std::uint32_t run, const std::uint8_t *tokens, byte_sums &total) const {
    const token_scales found = token_scales::at(
        tokens, run == 0 ? byte_tokens::first_inverse : byte_tokens::first_over_second, m_lane);
    const float4 biases = biases_of(m_lane % 4);
    total.transform([&](float sum, std::uint32_t band, std::uint32_t block, std::uint32_t i) {
      const float ratio = found.of(band, i) * (run == 0 ? m_units.of(band, i) : 1);
      return sycl::fma(sum, ratio, biases.at[2 * block + i % 2]);
    });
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
                    const std::uint8_t *tokens, byte_sums &total) const {
    row_run rows[2];
    receive_run(place_of(slice), rows);
    const token_scales scales =
        is_pooled ? token_scales{} : token_scales::at(tokens, {run, slice}, m_lane);
#pragma unroll
    for (std::uint32_t band = 0; band < byte_sums::bands; ++band) {
      f16x2 words[4];
      ext::load_blocks(words, tokens + byte_tokens::codes_at(run, slice, m_lane / 16 * 16,
                                                             16 * band + m_lane % 16));
      const token_tile codes{{words[0].bits, words[1].bits, words[2].bits, words[3].bits}};
#pragma unroll
      for (std::uint32_t block = 0; block < 2; ++block)
        multiply(codes, scales, band, rows[block], start, total.atoms[band][block]);
    }
  }

  /// A format's scale has so few bits that its product with the carrier is exact.
  static void multiply(const token_tile &codes, const token_scales &scales, std::uint32_t band,
                       const row_run &rows, const start_tile &start, ext::sum_tile &total) {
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
        const auto carried = sycl::bit_cast<float>(dots.element[i]);
        float &sum = total.element[i];
        sum = is_pooled ? sycl::fma(carried, scale, sum)
                        : sum + scales.of(band, i) * sycl::fma(carried, scale, -carrier * scale);
      }
    }
  }

  void add_offsets(const ext::right_tile (&offsets)[2], const std::uint8_t *tokens,
                   byte_sums &total) const {
#pragma unroll
    for (std::uint32_t band = 0; band < byte_sums::bands; ++band) {
      ext::left_tile token_sums;
      ext::load_blocks(token_sums.block,
                       tokens + byte_tokens::sums_at(m_lane / 16, 16 * band + m_lane % 16));
#pragma unroll
      for (std::uint32_t block = 0; block < 2; ++block)
        ext::multiply_add(total.atoms[band][block], token_sums, offsets[block]);
    }
  }

  sycl::sub_group m_sub_group;
  std::uint32_t m_lane;
  std::uint8_t *m_exchange;
  token_scales m_units{}; ///< With pooled tokens, what the sums count in.
};

} // namespace tandem::ggml::tuned
