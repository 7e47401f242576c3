// Turns a lane's share of a tile into pairs of f16, or into bytes of codes, for any format.
#pragma once

#include "tile/fragments.hpp"
#include "tile/packed_tile.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/cache.hpp>

namespace tandem::ggml::tuned {

/// A tile is unpacked in steps, each of 16 weights a lane.
inline constexpr std::uint32_t tile_steps = 4;
inline constexpr std::uint32_t step_pairs = 8;

/// How a lane finds its share of a tile. In a short tile, lanes past its end read a neighbour's
/// weights, which meet zeros.
struct tile_place {
  std::uint32_t used_lanes;
  std::uint32_t lane;

  tile_place(std::uint32_t own_lane, std::uint32_t slices)
      : used_lanes(row_block_size * slices),
        lane(slices == tile_slices
                 ? own_lane
                 : own_lane / 4 * slices + (own_lane % 4 < slices ? own_lane % 4 : 0)) {}
};

enum class memory : std::uint8_t { global, local };

/// `IsSpacious` if the kernel has registers to spare.
template <class Format, memory Source, bool IsSpacious> class row_block_reader {
  using layout = packed_tile<Format>;
  using coding = coding_of<Format>;

public:
  void load(const std::uint8_t *tile, tile_place place) {
    load_rounds(tile, place, [](std::uint32_t) { return true; });
    load_sides(tile, place);
  }

  /// Loads the registers that `step` is the first to need.
  void load_step(std::uint32_t step, const std::uint8_t *tile, tile_place place) {
    if (step == 0)
      load_sides(tile, place);
    load_rounds(tile, place, [&](std::uint32_t round) {
      return round * tile_steps / std::max(rounds, 1U) == step;
    });
  }

  /// Loads, from the next tile, the registers that `step` was the last to need.
  void refill(std::uint32_t step, const std::uint8_t *tile, tile_place place) {
    if (step == 0)
      load_sides(tile, place);
    load_rounds(tile, place, [&](std::uint32_t round) {
      return ((round + 1) * tile_steps - 1) / std::max(rounds, 1U) == step;
    });
  }

  /// Steps come in order.
  void unpack(const Format &format, std::uint32_t step, std::uint32_t lane,
              f16x2 (&pairs)[step_pairs]) {
    if (step == 0)
      take_sides(lane);
#pragma unroll
    for (std::uint32_t i = 0; i < step_pairs; ++i)
      pairs[i] = coding::levels(format, m_share, step * step_pairs + i);
    if constexpr (Format::quantised) {
      const affine group = affine_at(step);
      const f16x2 scale = ext::pack_halves(group.scale, group.scale);
      const f16x2 offset = ext::pack_halves(group.offset, group.offset);
#pragma unroll
      for (f16x2 &pair : pairs)
        pair = Format::has_offset ? multiply_add(pair, scale, offset) : pair * scale;
    }
  }

  /// As `unpack`, without the scales: a byte each, `code_lift` times too large.
  void unpack_codes(const Format &format, std::uint32_t step, std::uint32_t lane,
                    std::uint32_t (&words)[4]) {
    if (step == 0)
      take_sides(lane);
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      words[i] = coding::code_bytes(format, m_share, 4 * step + i);
  }

  /// Of the group that a step of the current tile lies in.
  [[nodiscard]] affine affine_at(std::uint32_t step) const {
    const std::uint32_t weight = step * 2 * step_pairs;
    const std::uint32_t codes = coding::group_codes(m_share, weight / Format::group_weights);
    const std::uint32_t factor_bit = weight / Format::block_weights * 8 * Format::factor_bytes;
    return Format::unpack(
        low_bits(m_share.factors[factor_bit / 32] >> factor_bit % 32, 8 * Format::factor_bytes),
        low_bits(codes, Format::scale_bits),
        low_bits(codes >> Format::scale_bits, Format::offset_bits));
  }

  /// The dot product of a group's weights with some numbers, from that of its codes and their sum.
  [[nodiscard]] float weigh(std::uint32_t step, std::int32_t dot, float sum) const {
    const affine group = affine_at(step);
    auto levels = static_cast<float>(dot);
    if constexpr (Format::zero != 0)
      levels -= Format::zero * sum;
    return Format::has_offset ? group.scale * levels + group.offset * sum : group.scale * levels;
  }

private:
  /// A single round is needed in every step, and so is loaded ahead like the other sections. So are
  /// two from global memory: a wait for one load is a wait for all, also for the latest.
  static constexpr bool loads_ahead =
      layout::main_rounds == 1 || (layout::main_rounds == 2 && Source == memory::global &&
                                   (IsSpacious || coding::extra_words == 0));
  static constexpr std::uint32_t rounds = loads_ahead ? 0 : layout::main_rounds;
  static constexpr std::uint32_t factor_words = divide_up(layout::lane_factor_bytes, 4U);

  template <int Words> static void load_words(std::uint32_t *words, const std::uint8_t *address) {
    const auto *source = reinterpret_cast<const vec<std::uint32_t, Words> *>(address);
    const auto loaded = Source == memory::global ? ext::load_once(source) : *source;
    __builtin_memcpy(words, &loaded, sizeof loaded);
  }

  static const std::uint8_t *block_of(const std::uint8_t *tile, tile_place place) {
    return tile + place.lane / tile_slices * Format::block_bytes;
  }

  template <class Test>
  void load_rounds(const std::uint8_t *tile, tile_place place, Test is_wanted) {
#pragma unroll
    for (std::uint32_t round = 0; round < rounds; ++round) {
      if (!is_wanted(round))
        continue;
      std::uint32_t *const words = m_share.main + 4 * round;
      if constexpr (computes_codes<Format>) {
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i)
          words[i] = Format::four_codes(block_of(tile, place),
                                        place.lane % tile_slices * slice_k + 16 * round + 4 * i);
      } else {
        load_words<4>(words, tile + 16 * place.lane + 16 * round * place.used_lanes);
      }
    }
  }

  void load_sides(const std::uint8_t *tile, tile_place place) {
    if constexpr (loads_ahead) {
#pragma unroll
      for (std::uint32_t round = 0; round < layout::main_rounds; ++round)
        load_words<layout::round_words>(m_next_main + 4 * round,
                                        tile + 4 * layout::round_words * place.lane +
                                            16 * round * place.used_lanes);
    }
    if constexpr (coding::extra_words != 0)
      load_words<coding::extra_words>(m_next_extra, tile + 4 * coding::extra_words * place.lane +
                                                        layout::extra_at * place.used_lanes);
    if constexpr (coding::stream_bits != 0) {
      const std::uint8_t *stream =
          tile + place.lane * coding::stream_bits / 32 * 4 + layout::stream_at * place.used_lanes;
      load_words<1>(m_next_stream, stream);
      if constexpr (32 % coding::stream_bits != 0)
        load_words<1>(m_next_stream + 1, stream + 4);
    }
    const std::uint8_t *const factors =
        tile + place.lane / layout::block_lanes * layout::lane_factor_bytes +
        layout::factors_at(place.used_lanes);
    if constexpr (computes_codes<Format>)
      m_next_factors[0] = factors_of<Format>(block_of(tile, place));
    else if constexpr (layout::lane_factor_bytes == 2)
      m_next_factors[0] = *reinterpret_cast<const std::uint16_t *>(factors);
    else if constexpr (factor_words != 0)
      load_words<factor_words>(m_next_factors, factors);
  }

  void take_sides(std::uint32_t lane) {
    static_assert(layout::whole_tiles || coding::stream_bits % 32 == 0);
    if constexpr (loads_ahead)
      __builtin_memcpy(m_share.main, m_next_main, sizeof m_next_main);
    __builtin_memcpy(m_share.extra, m_next_extra, sizeof m_next_extra);
    __builtin_memcpy(m_share.factors, m_next_factors, sizeof m_next_factors);
    m_share.stream = (std::uint64_t{m_next_stream[1]} << 32 | m_next_stream[0]) >>
                     lane * coding::stream_bits % 32;
  }

  lane_share m_share;
  std::uint32_t m_next_main[8] = {};
  std::uint32_t m_next_extra[4] = {};
  std::uint32_t m_next_stream[2] = {};
  std::uint32_t m_next_factors[2] = {};
};

/// The same tile of two row blocks.
struct tile_pair {
  const std::uint8_t *upper;
  const std::uint8_t *lower;
  std::uint32_t slices;
};

/// A group starts to copy a format's grid, if it has one. After `wait_for_copies` and a barrier,
/// the format that this returns can be read with.
template <class Format>
Format with_local_grid(Format format, sycl::nd_item<1> item, const std::uint32_t *grid,
                       std::uint8_t *local) {
  if constexpr (has_grid<Format>) {
#pragma nounroll
    for (auto at = static_cast<std::uint32_t>(16 * item.get_local_id(0)); at < grid_bytes<Format>();
         at += 16 * item.get_local_range(0))
      ext::start_copy(local + at, grid + at / 4);
    ext::commit_copies();
    format.grid = reinterpret_cast<const std::uint32_t *>(local);
  }
  return format;
}

/// Reads two row blocks as the upper and lower rows of an A fragment.
template <class Format, memory Source, bool IsSpacious = false> class block_pair_reader {
  using row_block = row_block_reader<Format, Source, IsSpacious>;

public:
  block_pair_reader(const Format &format, std::uint32_t lane) : m_format(format), m_lane(lane) {}

  void load(const tile_pair &tiles) {
    m_upper.load(tiles.upper, {m_lane, tiles.slices});
    m_lower.load(tiles.lower, {m_lane, tiles.slices});
  }

  void load_step(std::uint32_t step, const tile_pair &tiles) {
    m_upper.load_step(step, tiles.upper, {m_lane, tiles.slices});
    m_lower.load_step(step, tiles.lower, {m_lane, tiles.slices});
  }

  void refill(std::uint32_t step, const tile_pair &tiles) {
    m_upper.refill(step, tiles.upper, {m_lane, tiles.slices});
    m_lower.refill(step, tiles.lower, {m_lane, tiles.slices});
  }

  /// The other operand must have its K in the order of `packed_k_offset`.
  void unpack(std::uint32_t step, a_fragment &weights) {
    f16x2 upper[step_pairs];
    f16x2 lower[step_pairs];
    m_upper.unpack(m_format, step, m_lane, upper);
    m_lower.unpack(m_format, step, m_lane, lower);
    interleave(upper, lower, weights.atoms);
  }

  template <class Atom> void unpack_codes(std::uint32_t step, Atom (&atoms)[2]) {
    std::uint32_t upper[4];
    std::uint32_t lower[4];
    m_upper.unpack_codes(m_format, step, m_lane, upper);
    m_lower.unpack_codes(m_format, step, m_lane, lower);
    interleave(upper, lower, atoms);
  }

  [[nodiscard]] const row_block &upper() const { return m_upper; }
  [[nodiscard]] const row_block &lower() const { return m_lower; }

  static void prefetch(const tile_pair &tiles) {
    ext::prefetch_range(tiles.upper, tiles.slices * packed_tile<Format>::slice_bytes);
    ext::prefetch_range(tiles.lower, tiles.slices * packed_tile<Format>::slice_bytes);
  }

private:
  template <class Word, std::uint32_t Count, class Atom>
  static void interleave(const Word (&upper)[Count], const Word (&lower)[Count], Atom *atoms) {
#pragma unroll
    for (std::uint32_t i = 0; i < Count; i += 2)
      atoms[i / 2] = {{upper[i], lower[i], upper[i + 1], lower[i + 1]}};
  }

  Format m_format;
  std::uint32_t m_lane;
  row_block m_upper;
  row_block m_lower;
};

/// A tile's steps meet a shared tile each, one after the other. This is where in those one column
/// has the same pair of weights of all four slices, side by side.
constexpr std::uint32_t packed_k_offset(std::uint32_t pair, std::uint32_t column,
                                        std::uint32_t columns) {
  return pair / step_pairs * shared_tile::bytes(columns) +
         shared_tile::offset(pair % step_pairs * 8, column);
}

} // namespace tandem::ggml::tuned
