// Attention for 128 rows that stream over the keys together, through panels in local memory.
#pragma once

#include "kernels/tuned/attention_rows.hpp"
#include "kernels/tuned/group_tools.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/early_launch.hpp>
#include <sycl/ext/tandem/panel.hpp>

namespace tandem::ggml::tuned {

struct many_queries_shape {
  static constexpr std::uint32_t rows = 128;
  static constexpr std::uint32_t keys = 64; ///< taken at a time

  std::uint32_t row_blocks;
  std::uint32_t heads; ///< of keys, through all sequences

  /// Keys and values, twice.
  static constexpr std::uint32_t local_bytes(std::uint32_t head_size) {
    return 4 * keys * head_size * 2;
  }
};

/// Serves heads of any multiple of 8 up to `HeadSize`.
template <std::uint32_t HeadSize, bool AnyCache> struct many_queries_kernel {
  static constexpr std::uint32_t sub_groups = many_queries_shape::rows / 16;
  static constexpr std::uint32_t residents = 1;

  attention work;
  many_queries_shape shape;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    // Under a causal mask the last rows have the most to do, so they go first.
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const attention_rows rows(work, group % shape.heads);
    const std::uint32_t first_row =
        (shape.row_blocks - 1 - group / shape.heads) * many_queries_shape::rows;
    const std::uint32_t lane = lane_of(item);
    const std::uint32_t own_row =
        first_row + item.get_sub_group().get_group_linear_id() * 16 + lane / 4;
    const std::uint16_t *const masks[2] = {rows.mask(rows.position(own_row)) + lane % 4 * 16,
                                           rows.mask(rows.position(own_row + 8)) + lane % 4 * 16};
    ext::wait_for_predecessor();
    ext::release_successor();

    fetch(item, rows, 0, local);
    ext::left_tile queries[panels][4];
    load_queries(rows, own_row, lane, queries);
    const std::uint32_t end = end_of_visible_keys(item, rows, first_row);

    running_softmax state;
    mask_block next_mask = load_mask(masks, 0);
#pragma nounroll
    for (std::uint32_t key = 0; key < end; key += block_keys) {
      const std::uint32_t stage = key / block_keys % 2;
      const mask_block mask = next_mask;
      ext::wait_for_copies<0>();
      ext::publish_panel();
      sycl::group_barrier(item.get_group());

      ext::sum_tile scores[block_keys / 8] = {};
#pragma unroll
      for (std::uint32_t panel = 0; panel < panels; ++panel)
        ext::start_panel_product(scores, queries[panel],
                                 local + stage * stage_bytes + panel * panel_bytes);
      // The last round fetches its own keys again: a branch here would stall the products.
      const std::uint32_t next = key + block_keys < end ? key + block_keys : key;
      next_mask = load_mask(masks, next);
      fetch(item, rows, next, local + (1 - stage) * stage_bytes);
      ext::finish_panel_products(scores);
      ext::left_tile weights[4];
      weigh(item, scores, mask, state, weights);
      ext::start_transposed_panel_product(state.sums, weights,
                                          local + stage * stage_bytes + panels * panel_bytes);
      ext::finish_panel_products(state.sums);
    }
    ext::wait_for_copies<0>();
    store(item, rows, own_row, state);
  }

private:
  using mask_words = packet<ext::half_pair, 4>;
  using two_floats = packet<float, 2>;
  static constexpr std::uint32_t block_keys = many_queries_shape::keys;
  static constexpr std::uint32_t panels = HeadSize / ext::panel_depth;
  static constexpr std::uint32_t panel_bytes = block_keys * ext::panel_column_bytes;
  static constexpr std::uint32_t stage_bytes = 2 * panels * panel_bytes;

  /// For a lane's two rows.
  struct mask_block {
    mask_words at[2][2];
  };

  struct running_softmax {
    ext::sum_tile sums[HeadSize / 8] = {};
    float highest[2] = {lowest_score, lowest_score};
    float weight[2] = {};
  };

  [[nodiscard]] bool in_head(std::uint32_t at) const {
    return at < static_cast<std::uint32_t>(work.head_size);
  }

  [[nodiscard]] mask_block load_mask(const std::uint16_t *const (&rows)[2],
                                     std::uint32_t key) const {
    mask_block mask{};
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      if (work.mask != nullptr)
        mask.at[i / 2][i % 2] = reinterpret_cast<const mask_words *>(rows[i / 2] + key)[i % 2];
    return mask;
  }

  /// Column `8 * i + 2 * t + e` gets key `16 * t + 2 * i + e`, so a lane's mask entries are
  /// adjacent.
  void fetch(sycl::nd_item<1> item, const attention_rows &rows, std::uint32_t first,
             std::uint8_t *stage) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t column = id / 8;
    const std::uint32_t key = first + column / 2 % 4 * 16 + column / 8 * 2 + column % 2;
    std::uint8_t *const own = stage + ext::panel_offset(id % 8 * 8, column);
    const auto copy_rows = [&](std::uint8_t *to, const std::uint8_t *head,
                               const cache_rows &cache) {
      with_reader<AnyCache>(cache.type, [&](auto read) {
        const auto place_of = [&](std::uint32_t i) {
          return to + i % panels * panel_bytes + i / panels * 32 * ext::panel_column_bytes;
        };
        eight_halves unpacked[2 * panels];
#pragma unroll
        for (std::uint32_t i = 0; i < 2 * panels; ++i) {
          const std::uint32_t at = rows.within_head(i % panels * ext::panel_depth + id % 8 * 8);
          const std::uint8_t *const row = head + (key + i / panels * 8) * cache.position_stride;
          if constexpr (AnyCache)
            unpacked[i] = read(row, at);
          else
            ext::start_copy(place_of(i), row + std::size_t{2} * at);
        }
        if constexpr (AnyCache) {
#pragma unroll
          for (std::uint32_t i = 0; i < 2 * panels; ++i)
            *reinterpret_cast<eight_halves *>(place_of(i)) = unpacked[i];
        }
      });
    };
    copy_rows(own, rows.keys(), work.keys);
    copy_rows(own + panels * panel_bytes, rows.values(), work.values);
    ext::commit_copies();
  }

  void load_queries(const attention_rows &rows, std::uint32_t own_row, std::uint32_t lane,
                    ext::left_tile (&queries)[panels][4]) const {
    const float *const sources[2] = {rows.query(own_row), rows.query(own_row + 8)};
#pragma unroll
    for (std::uint32_t i = 0; i < HeadSize / 4; ++i) {
      const std::uint32_t at = i / 2 * 8 + lane % 4 * 2;
      const two_floats pair =
          in_head(at) ? *reinterpret_cast<const two_floats *>(sources[i % 2] + at) : two_floats{};
      queries[i / 16][i / 4 % 4].block[i % 4] = ext::pack_halves(pair.at[0], pair.at[1]);
    }
  }

  /// Searches the rows' mask from its end, a window of keys at a time.
  [[nodiscard]] std::uint32_t end_of_visible_keys(sycl::nd_item<1> item, const attention_rows &rows,
                                                  std::uint32_t first_row) const {
    constexpr std::uint32_t window = 8 * sub_groups * lanes / 2;
    auto end = static_cast<std::uint32_t>(work.key_count);
    if (work.mask == nullptr)
      return end;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t last_position = rows.position(first_row + many_queries_shape::rows - 1);
#pragma nounroll
    for (; end > 0; end -= std::min(end, window)) {
      const std::uint32_t back = 8 * (id % (window / 8) + 1);
      std::uint32_t differences = 0;
      if (back <= end) {
#pragma unroll 8
        for (std::uint32_t position = rows.position(first_row) + id / (window / 8);
             position <= last_position; position += 2) {
          const mask_words eight =
              *reinterpret_cast<const mask_words *>(rows.mask(position) + end - back);
          for (const ext::half_pair pair : eight.at)
            differences |= pair.bits ^ masked_half * 0x10001;
        }
      }
      const std::uint32_t found = sycl::reduce_over_group(
          item.get_group(), differences != 0 ? end - back + 8 : 0, sycl::maximum<std::uint32_t>());
      if (found != 0)
        return found;
    }
    return 0;
  }

  void weigh(sycl::nd_item<1> item, ext::sum_tile (&scores)[block_keys / 8], const mask_block &mask,
             running_softmax &state, ext::left_tile (&weights)[4]) const {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float highest = state.highest[row];
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        float &score = scores[i / 2].element[2 * row + i % 2];
        score = score * work.scale + mask.at[row][i / 8].at[i / 2 % 4][i % 2];
        highest = larger(highest, score);
      }
      highest = across_lanes<1, 4>(item.get_sub_group(), highest, larger);
      const float fade = sycl::native::exp2((state.highest[row] - highest) * log2_e);
      const float shift = -highest * log2_e;
      state.highest[row] = highest;
      state.weight[row] *= fade;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const float first = sycl::native::exp2(scores[i].element[2 * row] * log2_e + shift);
        const float second = sycl::native::exp2(scores[i].element[2 * row + 1] * log2_e + shift);
        state.weight[row] += first + second;
        weights[i / 2].block[i % 2 * 2 + row] = ext::pack_halves(first, second);
      }
#pragma unroll
      for (ext::sum_tile &sum : state.sums) {
        sum.element[2 * row] *= fade;
        sum.element[2 * row + 1] *= fade;
      }
    }
  }

  void store(sycl::nd_item<1> item, const attention_rows &rows, std::uint32_t own_row,
             const running_softmax &state) const {
#pragma unroll
    for (std::uint32_t row = 0; row < 2; ++row) {
      const float scale = rows.final_factor(
          own_row + 8 * row, state.highest[row] * log2_e,
          across_lanes<1, 4>(item.get_sub_group(), state.weight[row], sycl::plus<float>()));
      float *const output = rows.output(own_row + 8 * row);
#pragma unroll
      for (std::uint32_t i = 0; i < HeadSize / 8; ++i) {
        const std::uint32_t at = 8 * i + lane_of(item) % 4 * 2;
        const float *const sums = state.sums[i].element + 2 * row;
        if (own_row + 8 * row < rows.count() && in_head(at))
          *reinterpret_cast<two_floats *>(output + at) = {{sums[0] * scale, sums[1] * scale}};
      }
    }
  }
};

} // namespace tandem::ggml::tuned
