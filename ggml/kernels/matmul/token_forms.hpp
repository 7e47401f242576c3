// How a sub-group reads a token's tiles, and writes them as shared tiles of f16 or of bytes.
#pragma once

#include "kernels/matmul/launches.hpp"
#include "tile/byte_tokens.hpp"
#include "tile/local_tokens.hpp"

namespace tandem::ggml::tuned {

using two_floats = vec<float, 2>;
/// A lane's part of a tile.
using tile_values = two_floats[tile_slices];

/// A lane takes the same pair of each slice.
struct f16_form {
  using converted = vec<f16x2, tile_slices>;
  static constexpr float headroom = 1;

  static std::uint32_t pair_of(std::uint32_t lane, std::uint32_t i) { return i * lanes + lane; }
  static std::uint32_t tile_bytes(std::uint32_t columns) {
    return matmul_shape::stage_bytes(columns);
  }
  static converted convert(sycl::sub_group /*sub_group*/, const tile_values &values, float factor) {
    converted made;
#pragma unroll
    for (std::uint32_t i = 0; i < tile_slices; ++i)
      made.at[i] = ext::pack_halves(values[i].at[0] * factor, values[i].at[1] * factor);
    return made;
  }
  static void store(std::uint8_t *tile, std::uint32_t column, std::uint32_t columns,
                    std::uint32_t lane, const converted &own) {
    *reinterpret_cast<converted *>(tile + packed_k_offset(lane, column, columns)) = own;
  }
};

/// A lane takes eight neighbours.
struct byte_form {
  bool is_pooled;

  using converted = byte_tokens::octet;
  static constexpr float headroom = byte_tokens::headroom;

  static std::uint32_t pair_of(std::uint32_t lane, std::uint32_t i) { return 4 * lane + i; }
  static std::uint32_t tile_bytes(std::uint32_t /*columns*/) { return byte_layout::tile_bytes; }
  [[nodiscard]] converted convert(sycl::sub_group sub_group, const tile_values &values,
                                  float factor) const {
    float scaled[8];
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i)
      scaled[i] = values[i / 2].at[i % 2] * factor;
    return byte_tokens::round(sub_group, scaled, is_pooled);
  }
  static void store(std::uint8_t *tile, std::uint32_t column, std::uint32_t /*columns*/,
                    std::uint32_t lane, const converted &own) {
    byte_tokens::store(tile, column, lane, own);
  }
};

/// A lane's pairs in the tiles from `first` on, as far as they lie before element `end`.
template <class Form> struct row_stretch {
  std::uint32_t first, end, lane;

  [[nodiscard]] std::uint32_t pair(std::uint32_t index) const {
    return index / tile_slices * tile_k / 2 + Form::pair_of(lane, index % tile_slices);
  }
  [[nodiscard]] bool has(std::uint32_t index) const {
    return static_cast<int>(2 * pair(index) / slice_k) <
           static_cast<int>(end / slice_k - first * tile_slices);
  }
  template <class Pair> [[nodiscard]] Pair &at(Pair *row, std::uint32_t index) const {
    return (row + first * tile_k / 2)[pair(index)];
  }
  [[nodiscard]] two_floats load(const float *row, std::uint32_t index) const {
    return has(index) ? at(reinterpret_cast<const two_floats *>(row), index) : two_floats{};
  }
  /// The row may be null.
  template <std::uint32_t Count>
  void load(const float *row, float absent, two_floats (&pairs)[Count]) const {
#pragma unroll
    for (std::uint32_t index = 0; index < Count; ++index) {
      pairs[index] = {{absent, absent}};
      if (row != nullptr && has(index))
        pairs[index] = at(reinterpret_cast<const two_floats *>(row), index);
    }
  }
};

} // namespace tandem::ggml::tuned
