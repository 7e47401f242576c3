// Brings a few tokens' activations into local memory, in the form that an operand wants.
#pragma once

#include "kernels/matmul/launches.hpp"
#include "tile/group_tools.hpp"
#include "tile/local_tokens.hpp"

namespace tandem::ggml::tuned {

/// A lane's part of a tile.
using eight_floats = vec<float4, 2>;

inline float *squares_of(const matvec_shape &shape, std::uint8_t *local, std::uint32_t token) {
  return reinterpret_cast<float *>(local + shape.squares_at) + token * matvec_shape::sub_groups;
}

/// Each sub-group that has converted some of a token calls this with its turn.
template <bool Single>
void leave_squares(const matvec_shape &shape, const local_tokens<Single> &place,
                   std::uint32_t token, std::uint32_t turn, float squares) {
  squares_of(shape, place.local, token)[turn] =
      across_lanes<1, lanes>(place.sub_group, squares, sycl::plus<float>());
}

/// Once the input is converted.
inline float norm_scale(const activations &input, const matvec_shape &shape, std::uint8_t *local,
                        std::uint32_t token) {
  if (input.norm_weight == nullptr)
    return 1;
  const auto *const squares = reinterpret_cast<const float4 *>(squares_of(shape, local, token));
  float4 totals{};
#pragma unroll
  for (std::uint32_t first = 0; first < matvec_shape::sub_groups; first += 4) {
    const float4 four = squares[first / 4];
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      totals.at[i] += first + i < shape.square_parts ? four.at[i] : 0;
  }
  const float total = (totals.at[0] + totals.at[1]) + (totals.at[2] + totals.at[3]);
  return sycl::native::rsqrt(total * sycl::native::recip(static_cast<float>(input.k)) +
                             input.norm_epsilon);
}

inline void weigh(eight_floats &values, const eight_floats &weights, float &squares) {
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float &value = values.at[i / 4].at[i % 4];
    squares += value * value;
    value *= weights.at[i / 4].at[i % 4];
  }
}

template <class Operand, bool Single>
void store_tile(const local_tokens<Single> &place, std::uint32_t token, std::uint32_t tile,
                const eight_floats &loaded) {
  float values[8];
  std::uint32_t peak = 0; // as bits, among which a NaN's are the largest
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    values[i] = loaded.at[i / 4].at[i % 4];
    peak = sycl::max(peak, sycl::bit_cast<std::uint32_t>(sycl::fabs(values[i])));
  }
  place.scales(tile)[token] =
      Operand::convert(place, token, tile, values, ext::largest_in_sub_group(peak));
}

/// A sub-group converts every `row_converters`th tile of one row: a token's, or that of a route
/// which is summed.
template <class Operand, matvec_form Form, bool WholeTiles> class local_input {
  static constexpr bool is_single = Form != matvec_form::tokens;

public:
  local_input(const activations &input, const matvec_shape &shape,
              const local_tokens<is_single> &place, std::uint32_t converter)
      : m_input(input), m_shape(shape),
        m_turn(Form == matvec_form::single ? converter : converter / shape.input_rows),
        m_row(Form == matvec_form::single ? 0 : converter - m_turn * shape.input_rows.value()),
        m_place(place.of_route(is_single ? m_row : 0)) {}

  /// All converters call this, and then all the group a barrier. It waits for the previous kernel
  /// with its addresses ready, and calls `meanwhile()` while the first loads are under way.
  template <class Work> void convert(std::uint32_t first_row, Work meanwhile) const {
    const std::int64_t to_row = (first_row + m_row) * m_input.stride;
    const std::uint32_t tiles = m_shape.tiles.value();
    std::uint32_t tile = m_turn < m_shape.row_converters ? m_turn : tiles;
    float squares = 0;
    bool is_first = true;
#pragma nounroll
    do {
      eight_floats loaded[loads]; // NOLINT(*-member-init): zeros would delay the loads
      load(tile * tile_k + m_place.first_element(), to_row, loaded);
      if (is_first)
        meanwhile();
      is_first = false;
      if (tile >= tiles)
        break;
      if (m_input.norm_weight != nullptr) {
        weigh(loaded[0], loaded[2], squares);
        if (tile + m_shape.row_converters < tiles)
          weigh(loaded[1], loaded[3], squares);
        leave_squares(m_shape, m_place, token(), m_turn, squares);
      }
#pragma unroll
      for (std::uint32_t i = 0; i < loads; ++i) {
        store_tile<Operand>(m_place, token(), tile, loaded[i]);
        tile += m_shape.row_converters;
        if (tile >= tiles || i + 1 == m_shape.round_tiles)
          break;
      }
    } while (tile < tiles);
  }

private:
  static constexpr std::uint32_t loads = matvec_shape::round_loads;

  [[nodiscard]] std::uint32_t token() const { return is_single ? 0 : m_row; }

  void load(std::uint32_t at, std::int64_t to_row, eight_floats (&loaded)[loads]) const {
    const float4 *sources[loads];
    std::uintptr_t address_bits = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < loads; ++i) {
      const bool is_input = i < loads / 2 || m_input.norm_weight == nullptr;
      sources[i] =
          reinterpret_cast<const float4 *>(m_shape.loads[i].first + (is_input ? to_row : 0) + at);
      address_bits |= reinterpret_cast<std::uintptr_t>(sources[i]);
      if constexpr (!WholeTiles)
        loaded[i] = {};
    }
    // Always true, but it keeps the assembler from moving the wait above the addresses.
    if (address_bits % 2 == 0)
      ext::wait_for_predecessor();
#pragma unroll
    for (std::uint32_t i = 0; i < loads; ++i)
      if (at < m_shape.loads[i].length)
        loaded[i] = {{sources[i][0], sources[i][1]}};
  }

  const activations &m_input;
  const matvec_shape &m_shape;
  std::uint32_t m_turn; ///< among the converters of its row
  std::uint32_t m_row;
  local_tokens<is_single> m_place;
};

} // namespace tandem::ggml::tuned
