// 128 queries stream over the keys together. Keys and values arrive as ready shared tiles.
#pragma once

#include "kernels/attention/exact_row.hpp"
#include "kernels/attention/unmasked.hpp"
#include "kernels/row/float4_arithmetic.hpp"
#include "tile/fragments.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {

struct unmasked_operands {
  heads queries, keys, values;
  float *output;
  float scale;
  generic_attention op;
};

/// Keys, then values, as f16 in blocks of 64 positions. Each block has been divided by a power
/// of two that makes it fit.
struct attention_tiles {
  static constexpr std::uint32_t block_keys = shared_tile::k;
  static constexpr std::uint32_t tile_bytes = shared_tile::bytes(block_keys);
  using exponent_pair = vec<std::int32_t, 2>;

  std::uint8_t *memory;
  std::uint32_t block_tiles;
  std::uint32_t head_blocks;
  std::uint32_t blocks; ///< of keys, through all heads

  [[nodiscard]] std::int64_t offset_of(std::uint32_t block) const {
    return std::int64_t{block} * block_tiles * tile_bytes;
  }
  [[nodiscard]] std::int64_t bytes() const {
    return offset_of(2 * blocks) + std::int64_t{8} * blocks;
  }
  /// For each block, that of its keys and that of its values.
  [[nodiscard]] exponent_pair *exponents() const {
    return reinterpret_cast<exponent_pair *>(memory + offset_of(2 * blocks));
  }
};

/// A group computes `ValueTiles` shared tiles of the results, and so finds the scores again if the
/// head has more.
template <std::uint32_t KeyTiles, std::uint32_t ValueTiles> struct unmasked_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t rows = fragment_rows * sub_groups;
  /// One group's exponentials run beside the other's matmuls.
  static constexpr std::uint32_t residents = KeyTiles == 1 ? 2 : 1;
  static constexpr std::uint32_t stages = KeyTiles == 1 ? 3 : 2;
  static constexpr std::uint32_t key_bytes = KeyTiles * attention_tiles::tile_bytes;
  static constexpr std::uint32_t value_bytes = ValueTiles * attention_tiles::tile_bytes;
  static constexpr std::uint32_t local_bytes =
      stages * (key_bytes + value_bytes + 2 * sizeof(ext::bulk_copy));

  unmasked_operands work;
  attention_tiles shared_tiles;
  std::uint32_t row_blocks;
  std::uint32_t slices;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t lane = lane_of(item);
    const task mine{group % row_blocks * rows +
                        item.get_sub_group().get_group_linear_id() * fragment_rows,
                    group / row_blocks / slices, group / row_blocks % slices};
    const std::uint32_t blocks = shared_tiles.head_blocks;
    const std::uint32_t first_block =
        mine.head / narrow(work.queries.count / work.keys.count) * blocks;
    auto *const copies =
        reinterpret_cast<ext::bulk_copy *>(local + stages * (key_bytes + value_bytes));
    const ring<key_bytes> keys{local, copies,
                               shared_tiles.memory + shared_tiles.offset_of(first_block), blocks};
    const ring<value_bytes> values{local + stages * key_bytes, copies + stages,
                                   shared_tiles.memory +
                                       shared_tiles.offset_of(shared_tiles.blocks + first_block) +
                                       mine.slice * value_bytes,
                                   blocks};
    for (std::uint32_t i = 0; i < 2 * stages; ++i)
      copies[i].initialize();
    sycl::group_barrier(item.get_group());
    ext::wait_for_predecessor();
    ext::release_successor();
#pragma unroll
    for (std::uint32_t block = 0; block < stages; ++block) {
      keys.fetch(block);
      if (block + 1 < stages)
        values.fetch(block);
    }

    running_softmax state;
    a_fragment queries[KeyTiles];
    load_queries(item, mine, queries, state);
    const attention_tiles::exponent_pair *const all_exponents =
        shared_tiles.exponents() + first_block;
    attention_tiles::exponent_pair exponents = all_exponents[0];
    score_tiles scores;
    a_fragment weights;
    const auto take_scores = [&](std::uint32_t block) {
      if (block + 1 == blocks)
        hide_padding(scores, narrow(work.keys.first.rows) - block * block_keys, lane);
      const two_floats fade = weigh(item, scores, exponents, state);
      exponents = all_exponents[std::min(block + 1, blocks - 1)];
      return fade;
    };
    start_scores(scores, queries, keys.wait(0));
    scores.finish();
    take_scores(0);
    weights.set(scores);
#pragma nounroll
    for (std::uint32_t block = 0; block + 1 < blocks; ++block) {
      const std::uint8_t *const value_tiles = values.wait(block);
      const std::uint8_t *const key_tiles = keys.wait(block + 1);
      finish_sums(state);
      start_matmuls([&] { start_scores(scores, queries, key_tiles); },
                    [&] { start_sums(state, weights, value_tiles); });
      // All are done with the matmuls of the round before, and the tensor cores have work.
      sycl::group_barrier(item.get_group());
      keys.fetch(block + stages);
      values.fetch(block + stages - 1);
      scores.finish_earlier();
      const two_floats fade = take_scores(block + 1);
      scores.finish_earlier(); // or the compiler would put off the exponentials
      fade_sums(item, state, fade);
      scores.finish();
      weights.set(scores);
    }
    const std::uint8_t *const value_tiles = values.wait(blocks - 1);
    finish_sums(state);
    start_sums(state, weights, value_tiles);
    finish_sums(state);
    store(item, mine, state);
  }

private:
  static constexpr std::uint32_t block_keys = attention_tiles::block_keys;
  using two_floats = vec<float, 2>;
  using score_tiles = accumulator<block_keys>;

  static constexpr std::uint32_t own_pairs = score_tiles::own_columns / 2;
  /// One matmul takes so many of the values' tiles.
  static constexpr std::uint32_t part_tiles = ValueTiles % 2 == 0 ? 2 : 1;
  using sum_tiles = accumulator<part_tiles * shared_tile::k>;

  struct task {
    std::uint32_t first_row; ///< the sub-group's
    std::uint32_t head;
    std::uint32_t slice;
  };

  template <std::uint32_t Bytes> struct ring {
    std::uint8_t *local;
    ext::bulk_copy *copies;
    const std::uint8_t *source;
    std::uint32_t blocks;

    void fetch(std::uint32_t block) const {
      if (block < blocks)
        copies[block % stages].start(local + block % stages * Bytes,
                                     source + std::uint64_t{block} * key_bytes, Bytes);
    }
    [[nodiscard]] const std::uint8_t *wait(std::uint32_t block) const {
      copies[block % stages].wait(block / stages);
      return local + block % stages * Bytes;
    }
  };

  /// Scores count in powers of two.
  struct running_softmax {
    sum_tiles sums[ValueTiles / part_tiles];
    float query_scale[2] = {};
    float highest[2] = {-1e37F, -1e37F};
    float total[2] = {};
  };

  static float larger(float a, float b) { return sycl::fmax(a, b); }

  [[nodiscard]] std::uint32_t head_size() const { return narrow(work.queries.first.columns); }

  void load_queries(sycl::nd_item<1> item, const task &mine, a_fragment (&queries)[KeyTiles],
                    running_softmax &state) const {
    const float_matrix &matrix = work.queries.first;
    const float scale = work.scale * log2_e;
#pragma unroll
    for (std::uint32_t row = 0; row < score_tiles::own_rows; ++row) {
      const float *const source =
          matrix.data + mine.head * work.queries.stride +
          std::min(mine.first_row + a_fragment::row(lane_of(item), row), narrow(matrix.rows) - 1) *
              matrix.row_stride;
      const auto pair_at = [&](std::uint32_t i) {
        const std::uint32_t at = a_fragment::column(lane_of(item), 2 * i);
        return at < head_size() ? *reinterpret_cast<const two_floats *>(source + at) : two_floats{};
      };
      float largest = 0;
#pragma unroll 8
      for (std::uint32_t i = 0; i < own_pairs * KeyTiles; ++i)
        largest =
            larger(largest, larger(sycl::fabs(pair_at(i).at[0]), sycl::fabs(pair_at(i).at[1])));
      const std::int32_t excess = excess_exponent(
          score_tiles::across_row(item.get_sub_group(), largest, larger) * sycl::fabs(scale));
      state.query_scale[row] = power_of_two(excess);
      const float factor = scale * power_of_two(-excess);
#pragma unroll
      for (std::uint32_t i = 0; i < own_pairs * KeyTiles; ++i) {
        const two_floats pair = pair_at(i);
        queries[i / own_pairs].set_pair(row, i % own_pairs * 2, pair.at[0] * factor,
                                        pair.at[1] * factor);
      }
    }
  }

  static void start_scores(score_tiles &scores, a_fragment (&queries)[KeyTiles],
                           const std::uint8_t *keys) {
    scores = {};
#pragma unroll
    for (std::uint32_t tile = 0; tile < KeyTiles; ++tile)
      scores.start_matmul(queries[tile], keys + tile * attention_tiles::tile_bytes);
  }

  static void start_sums(running_softmax &state, a_fragment &weights, const std::uint8_t *values) {
#pragma unroll
    for (std::uint32_t tile = 0; tile < ValueTiles; tile += part_tiles)
      state.sums[tile / part_tiles].start_transposed_matmul(
          weights, values + tile * attention_tiles::tile_bytes);
  }

  /// Before a matmul, this keeps the compiler from moving writes to the sums in among the matmuls.
  static void finish_sums(running_softmax &state) {
#pragma unroll
    for (sum_tiles &sums : state.sums)
      sums.finish();
  }

  /// The branch also keeps the assembler from waiting for the sums before the exponentials. With
  /// sums in several parts it would make it run each matmul alone.
  static void fade_sums(sycl::nd_item<1> item, running_softmax &state, const two_floats &fade) {
    if (ValueTiles != part_tiles ||
        sycl::any_of_group(item.get_sub_group(), fade.at[0] != 1 || fade.at[1] != 1)) {
      finish_sums(state);
#pragma unroll
      for (sum_tiles &sums : state.sums) {
        sums.scale_row(0, fade.at[0]);
        sums.scale_row(1, fade.at[1]);
      }
    }
    finish_sums(state);
  }

  static void hide_padding(score_tiles &scores, std::uint32_t keys, std::uint32_t lane) {
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * score_tiles::own_columns; ++i)
      if (score_tiles::column(lane, i / 2) >= keys)
        scores.at(i % 2, i / 2) = -__builtin_inff();
  }

  /// Turns scores into weights, and returns what the sums fade by. The values' exponent joins the
  /// scores, so that the weights make up for it.
  static two_floats weigh(sycl::nd_item<1> item, score_tiles &scores,
                          attention_tiles::exponent_pair exponents, running_softmax &state) {
    // Weights of up to two to this power spare most blocks the fading.
    constexpr float slack = 7;
    two_floats fades;
    const auto boost = static_cast<float>(exponents.at[1]);
#pragma unroll
    for (std::uint32_t row = 0; row < score_tiles::own_rows; ++row) {
      // Zero would turn the scores of the padding into NaN.
      const float scale =
          larger(state.query_scale[row] * power_of_two(exponents.at[0]), power_of_two(-126));
      const auto score = [&](std::uint32_t i) { return scores.at(row, i); };
      float best[2] = {score(0), score(1)};
#pragma unroll
      for (std::uint32_t i = 2; i < score_tiles::own_columns; ++i)
        best[i % 2] = larger(best[i % 2], score(i));
      const float own =
          score_tiles::across_row(item.get_sub_group(), larger(best[0], best[1]), larger) * scale +
          boost;
      const float highest = own > state.highest[row] + slack ? own : state.highest[row];
      const float fade = fades.at[row] = sycl::native::exp2(state.highest[row] - highest);
      const float shift = boost - highest;
      state.highest[row] = highest;
      float total[2];
#pragma unroll
      for (std::uint32_t i = 0; i < own_pairs; ++i) {
        const float first = sycl::native::exp2(score(2 * i) * scale + shift);
        const float second = sycl::native::exp2(score(2 * i + 1) * scale + shift);
        total[0] = i == 0 ? first : total[0] + first;
        total[1] = i == 0 ? second : total[1] + second;
        scores.at(row, 2 * i) = first;
        scores.at(row, 2 * i + 1) = second;
      }
      state.total[row] =
          state.total[row] * fade + (total[0] + total[1]) * power_of_two(-exponents.at[1]);
    }
    return fades;
  }

  void store(sycl::nd_item<1> item, const task &mine, const running_softmax &state) const {
    std::uint32_t doubtful = 0;
#pragma unroll
    for (std::uint32_t row = 0; row < score_tiles::own_rows; ++row) {
      const float scale =
          1 / score_tiles::across_row(item.get_sub_group(), state.total[row], sycl::plus<float>());
      const std::uint32_t query = mine.first_row + score_tiles::row(lane_of(item), row);
      float *const output = work.output + (query * work.queries.count + mine.head) * head_size();
#pragma unroll
      for (std::uint32_t i = 0; i < own_pairs * ValueTiles; ++i) {
        const std::uint32_t at =
            mine.slice * ValueTiles * shared_tile::k + score_tiles::column(lane_of(item), 2 * i);
        const sum_tiles &sums = state.sums[2 * i / sum_tiles::own_columns];
        const std::uint32_t own = 2 * i % sum_tiles::own_columns;
        if (query < work.queries.first.rows && at < head_size())
          *reinterpret_cast<two_floats *>(output + at) = {
              {sums.at(row, own) * scale, sums.at(row, own + 1) * scale}};
      }
      // The rounding of larger scores shows in their exponentials.
      if (query < work.queries.first.rows && sycl::fabs(state.highest[row]) > 0x1p16F)
        doubtful |= 1U << query % fragment_rows;
    }
    const sycl::sub_group sub_group = item.get_sub_group();
    const std::uint32_t first = mine.slice * ValueTiles * shared_tile::k;
    sycl::group_barrier(sub_group);
#pragma nounroll
    for (doubtful = sycl::reduce_over_group(sub_group, doubtful, sycl::bit_or<std::uint32_t>());
         doubtful != 0; doubtful &= doubtful - 1)
      attend_exactly(sub_group, work.op, {0, mine.first_row + sycl::ctz(doubtful), mine.head, 0},
                     first, std::min(first + ValueTiles * shared_tile::k, head_size()));
  }
};

} // namespace tandem::ggml::tuned
