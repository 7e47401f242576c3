// What the prefill kernels share that take heads of any size, soft caps, ALiBi, listed rows and any
// number of keys. Their cache holds f16.
#pragma once

#include "kernels/attention/prefill_softmax.hpp"

namespace tandem::ggml::tuned {

constexpr std::uint32_t key_tiles(std::uint32_t head_size) {
  return divide_up(head_size, shared_tile::k);
}

/// The keys or the values of one head.
struct cache_head {
  const std::uint8_t *first_row;
  std::int64_t stride;
  std::uint32_t size;
};

/// Starts to copy the elements from `first` to `end` of a block of keys, at most `Tiles` tiles.
/// Past the end of a row, its last eight elements stand in. The keys are in the order that `Scores`
/// wants.
template <std::uint32_t Tiles, class Scores>
void fetch_block(sycl::nd_item<1> item, const attention_rows &rows, std::uint32_t key,
                 const cache_head &cache, std::uint32_t first, std::uint32_t end,
                 std::uint8_t *tiles) {
  constexpr std::uint32_t run = Scores::columns;
  const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
#pragma unroll
  for (std::uint32_t half = 0; half < 2; ++half) {
    const std::uint32_t column = 32 * half + id / 8;
    const std::uint32_t own_key = key + column / run * run + Scores::item_of(column % run);
    const std::uint8_t *const row =
        cache.first_row + std::max(rows.cache_row(own_key), 0) * cache.stride;
#pragma unroll
    for (std::uint32_t tile = 0; tile < Tiles; ++tile)
      if (first + tile * shared_tile::k < end)
        ext::start_copy(
            tiles + tile * prefill_shape::tile_bytes + shared_tile::offset(id % 8 * 8, column),
            row + 2 * std::min(first + tile * shared_tile::k + id % 8 * 8, cache.size - 8));
  }
  ext::commit_copies();
}

/// Writes the group's queries as shared tiles, and fills them up with zeros.
template <std::uint32_t Rows>
void stage_queries(sycl::nd_item<1> item, const attention_operands &work,
                   const prefill_task<Rows> &mine, std::uint8_t *tiles) {
  constexpr std::uint32_t team = prefill_shape::sub_groups * lanes / Rows;
  const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
  const std::uint32_t row = id / team;
  const float *const source = mine.rows.query(mine.first_row + row);
#pragma unroll 4
  for (std::uint32_t at = id % team * 8; at < key_tiles(work.head_size) * shared_tile::k;
       at += team * 8) {
    f16x8 halves{};
#pragma unroll
    for (std::uint32_t i = 0; i < 4 && at < static_cast<std::uint32_t>(work.head_size); i += 2) {
      const float4 four = *reinterpret_cast<const float4 *>(source + at + 2 * i);
      halves.at[i] = ext::pack_halves(four.at[0], four.at[1]).bits;
      halves.at[i + 1] = ext::pack_halves(four.at[2], four.at[3]).bits;
    }
    *reinterpret_cast<f16x8 *>(tiles + at / shared_tile::k * shared_tile::bytes(Rows) +
                               shared_tile::offset(at % shared_tile::k, row)) = halves;
  }
}

/// Turns a lane's products into scores.
template <class Scores> class any_scoring {
public:
  /// `first_row` is the sub-group's.
  any_scoring(const attention_operands &work, const attention_rows &rows, std::uint32_t first_row,
              std::uint32_t lane)
      : m_work(work), m_rows(rows), m_lane(lane),
        m_slopes{rows.slope(first_row + Scores::row(lane, 0)),
                 rows.slope(first_row + Scores::row(lane, 1))} {
    prefill_mask<Scores>::find_rows(rows, first_row, lane, m_masks);
  }

  /// Starts to load it.
  [[nodiscard]] prefill_mask<Scores> mask_of(std::uint32_t key) const {
    return {m_work, m_masks, key};
  }

  /// Of the keys from `key` on.
  void apply(sycl::nd_item<1> item, std::uint32_t key, const prefill_mask<Scores> &mask,
             Scores &products) const {
    if (m_work.op.soft_cap != 0)
      products.transform([&](float product) { return m_rows.capped(product); });
    else
      products.transform([&](float product) { return product * m_work.scale; });
    mask.add_to(item, products, m_slopes);
    if (m_work.op.cache_rows.data == nullptr && key + Scores::columns <= m_work.key_count)
      return;
    std::uint32_t absent = 0;
#pragma unroll 4
    for (std::uint32_t i = 0; i < Scores::own_columns; ++i)
      absent |= std::uint32_t{m_rows.cache_row(key + Scores::first_item(m_lane) + i) < 0} << i;
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * Scores::own_columns; ++i)
      if ((absent >> i / 2 & 1) != 0)
        products.at(i % 2, i / 2) = minus_infinity;
  }

private:
  const attention_operands &m_work;
  const attention_rows &m_rows;
  std::uint32_t m_lane;
  float m_slopes[Scores::own_rows];
  prefill_mask<Scores>::row_starts m_masks;
};

} // namespace tandem::ggml::tuned
