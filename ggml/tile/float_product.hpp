// Products that a group works out in f32, without matrix units.
#pragma once

#include "tile/vec.hpp"

#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

/// 128 rows by 128 columns, of which each work-item has 8 by 8. The operands pass through local
/// memory 16 elements at a time, transposed.
class float_product {
public:
  static constexpr std::uint32_t side = 128, group_size = 256, run = 8;

  /// One run of each line of an operand. The padding sends the next one to other banks.
  struct runs {
    float4 elements[run][side / 4];
    float4 padding[4];
  };
  struct stage {
    runs rows[2], columns[2];
  };

  /// An operand has its work-item's `line` and `half`, and offers `fetch(first)`, which starts to
  /// load a run, and `element(i)`. It gives zeros past `depth`.
  template <class Rows, class Columns>
  float_product(sycl::nd_item<3> item, stage &local, std::uint32_t depth, Rows rows,
                Columns columns)
      : m_across(item.get_local_id(2) % 16), m_down(item.get_local_id(2) / 16) {
#pragma nounroll
    for (std::uint32_t first = 0; first < depth; first += 2 * run) {
      // There are no registers to fetch further ahead. A unit's other group works meanwhile.
      rows.fetch(first + run * rows.half);
      columns.fetch(first + run * columns.half);
      item.barrier(sycl::access::fence_space::local_space);
      leave(rows, local.rows);
      leave(columns, local.columns);
      item.barrier(sycl::access::fence_space::local_space);
#pragma nounroll
      for (std::uint32_t half = 0; half < 2; ++half)
        add(local.rows[half], local.columns[half]);
    }
  }

  /// Calls `visit(row, column, sums)` for four rows at a time.
  template <class Visit> void for_each(Visit visit) const {
#pragma unroll
    for (std::uint32_t i = 0; i < 16; ++i)
      visit(i % 2 * 64 + 4 * m_across, i / 8 * 64 + 4 * m_down + i / 2 % 4, m_sums[i / 2][i % 2]);
  }

private:
  template <class Operand> static void leave(const Operand &operand, runs (&to)[2]) {
#pragma unroll
    for (std::uint32_t i = 0; i < run; ++i)
      reinterpret_cast<float *>(to[operand.half].elements[i])[operand.line] = operand.element(i);
  }

  void add(const runs &rows, const runs &columns) {
#pragma unroll
    for (std::uint32_t k = 0; k < run; ++k) {
      const float4 left[2] = {rows.elements[k][m_across], rows.elements[k][16 + m_across]};
      const float4 right[2] = {columns.elements[k][m_down], columns.elements[k][16 + m_down]};
#pragma unroll
      for (std::uint32_t i = 0; i < 64; ++i) {
        float &sum = m_sums[i / 8][i / 4 % 2].at[i % 4];
        sum = sycl::fma(left[i / 4 % 2].at[i % 4], right[i / 32].at[i / 8 % 4], sum);
      }
    }
  }

  std::uint32_t m_across, m_down;
  float4 m_sums[8][2] = {};
};

} // namespace tandem::ggml::tuned
