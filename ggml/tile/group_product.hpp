// Products that a whole group works out on the matrix units of any vendor.
#pragma once

#include "tile/f16.hpp"

#include <sycl/ext/tandem/native_tile.hpp>
#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t product_group_size = 256;
/// Of a row of an operand in local memory. The padding sends rows to different banks.
inline constexpr std::uint32_t product_depth = 64;
inline constexpr std::uint32_t product_octets = product_depth / 8;
using operand_row = std::array<f16x8, product_octets + 1>;

/// Calls `visitor.operator()<Lanes>()`.
template <class Visitor> auto visit_lanes(std::uint32_t lanes, Visitor visitor) {
  return lanes == 8    ? visitor.template operator()<8>()
         : lanes == 16 ? visitor.template operator()<16>()
         : lanes == 32 ? visitor.template operator()<32>()
                       : visitor.template operator()<64>();
}

/// NVIDIA's cards have kernels of their own, and the CPU's code only serves tests.
constexpr const char *product_targets(std::uint32_t lanes) {
  return lanes == 64 ? "amdgcn" : lanes == 32 ? "cpu,vulkan,amdgcn" : "vulkan,spirv";
}

/// The attributes of a kernel with a `group_product`, after the size of its groups.
#define TANDEM_PRODUCT_KERNEL(Lanes)                                                               \
  [[sycl::reqd_sub_group_size(Lanes)]] TANDEM_GROUPS_PER_UNIT(2)                                   \
      TANDEM_TARGETS(product_targets(Lanes))

/// Sums in the registers of a group. Each sub-group has two tiles side by side in each band of
/// rows.
template <std::uint32_t Lanes, std::uint32_t Rows, std::uint32_t Columns> class group_product {
public:
  /// A row of sums in local memory, with padding.
  using sum_row = std::array<float4, Columns / 4 + 1>;

  explicit group_product(sycl::sub_group sub_group)
      : m_first_row(number_of(sub_group) / column_parts * tile::rows),
        m_first_column(number_of(sub_group) % column_parts * across * tile::columns) {}

  /// Adds to the element (i, j) of the first `Count` rows the dot product of `left[i]` and
  /// `right[j]`, over `depth` halves rounded up to 16.
  template <std::uint32_t Count = Rows>
  void add(const operand_row *left, const operand_row *right, std::uint32_t depth) {
#pragma nounroll
    for (std::uint32_t octet = 0; 8 * octet < depth; octet += tile::depth / 8)
      add_from<Count>(left, right, octet);
  }

  /// The same over whole operands.
  template <std::uint32_t Count = Rows>
  void add_whole(const operand_row *left, const operand_row *right) {
#pragma unroll
    for (std::uint32_t octet = 0; octet < product_octets; octet += tile::depth / 8)
      add_from<Count>(left, right, octet);
  }

  /// `factors` is local memory.
  void scale_columns(const float *factors) {
#pragma unroll
    for (std::uint32_t side = 0; side < across; ++side) {
      tile found;
      load_tile(found, factors + m_first_column + side * tile::columns, 0);
#pragma unroll
      for (std::uint32_t i = 0; i < bands * tile::share; ++i)
        m_sums[i / tile::share][0][side].element[i % tile::share] *= found.element[i % tile::share];
    }
  }

  /// Stores the first `Count` rows, whose place the next ones of the `used` then take.
  template <std::uint32_t Count = Rows> void move_out(sum_row *to, std::uint32_t used = Rows) {
#pragma unroll
    for (std::uint32_t i = 0; i < bands * across; ++i) {
      const std::uint32_t band = i / across, side = i % across;
      if (band < bands_in<Count>())
        store_tile(
            m_sums[band][0][side],
            to[m_first_row + band * band_rows][(m_first_column + side * tile::columns) / 4].at,
            sizeof(sum_row) / sizeof(float));
      if (band + bands_in<Count>() < bands && band * band_rows + Count < used)
        m_sums[band][0][side] = m_sums[band + bands_in<Count>()][0][side];
    }
  }

private:
  using tile = ext::native_tile<Lanes>;

  static constexpr std::uint32_t across = 2;
  static constexpr std::uint32_t column_parts = Columns / (across * tile::columns);
  static constexpr std::uint32_t band_rows = product_group_size / Lanes / column_parts * tile::rows;
  static constexpr std::uint32_t bands = Rows / band_rows;

  template <std::uint32_t Count> static constexpr std::uint32_t bands_in() {
    static_assert(Count % band_rows == 0 && Count <= Rows);
    return Count / band_rows;
  }

  template <std::uint32_t Count>
  void add_from(const operand_row *left, const operand_row *right, std::uint32_t octet) {
#pragma unroll
    for (std::uint32_t band = 0; band < bands_in<Count>(); ++band)
      multiply_add(m_sums[band], &left[m_first_row + band * band_rows][octet],
                   &right[m_first_column][octet], sizeof(operand_row) / 2);
  }

  /// In a form that the device can tell is the same in all lanes.
  static std::uint32_t number_of(sycl::sub_group sub_group) {
    return sycl::group_broadcast(sub_group,
                                 static_cast<std::uint32_t>(sub_group.get_group_linear_id()));
  }

  std::uint32_t m_first_row, m_first_column;
  tile m_sums[bands][1][across] = {};
};

} // namespace tandem::ggml::tuned
