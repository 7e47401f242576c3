// What a group does with its block of a matmul of many tokens, however it reads the weights.
#pragma once

#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/launches.hpp"
#include "tile/tile_reader.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

#include <algorithm>
#include <utility>

namespace tandem::ggml::tuned {

template <std::uint32_t M, std::uint32_t SubGroups> struct matmul_block {
  static constexpr std::uint32_t sub_groups = SubGroups;
  static constexpr std::uint32_t stages = matmul_shape::stages;
  static constexpr std::uint32_t stage_bytes = matmul_shape::stage_bytes(M);
  static constexpr std::uint32_t rows = sub_groups * block_pair_rows;
  static constexpr std::uint32_t sum_pitch = rows + 4;
  static_assert(M * sum_pitch * sizeof(float) <= stages * stage_bytes);

  matmul_set set;
  matmul_shape shape;
  matmul_scratch scratch;

  struct task {
    std::uint32_t block; ///< of rows and tokens
    std::uint32_t split;
    std::uint32_t token_block;
    std::uint32_t first_block_pair;
    std::uint32_t end_block_pair; ///< of its format
    std::uint32_t tokens;
    std::uint32_t expert = 0;
  };

  /// Groups that share weights, or else routes, are neighbours, so that memory delivers those once.
  [[nodiscard]] task task_of(std::uint32_t group) const {
    const std::uint32_t block = group / shape.splits;
    const bool is_routed = set.routes.exists();
    const std::uint32_t n_block = is_routed ? block % shape.n_blocks : block / shape.token_blocks;
    const std::uint32_t token_block =
        is_routed ? block / shape.n_blocks : block % shape.token_blocks;
    const bool is_main = n_block < shape.main_n_blocks;
    return {block,
            group % shape.splits,
            token_block,
            is_main ? n_block * sub_groups
                    : set.main_block_pairs + (n_block - shape.main_n_blocks) * sub_groups,
            is_main ? set.main_block_pairs : set.block_pairs,
            std::min(M, set.input.tokens - token_block * M)};
  }

  /// Waits for the routes, if there are any. False if the block has none.
  [[nodiscard]] bool find_routes(task &mine) const {
    if (!set.routes.exists())
      return true;
    ext::wait_for_predecessor();
    const route_block routes = scratch.route_blocks[mine.token_block];
    mine.expert = routes.expert;
    mine.tokens = routes.routes;
    return routes.routes != 0;
  }

  /// A split's activations, which arrive in local memory as ready shared tiles.
  class input_tiles {
  public:
    input_tiles(const matmul_block &block, const task &mine, std::uint8_t *local)
        : first(mine.split * block.shape.split_tiles),
          count(std::min(block.shape.split_tiles, block.set.input.tiles() - first)),
          m_source(block.scratch.shared_tiles +
                   (std::uint64_t{mine.token_block} * block.set.input.tiles() + first) *
                       stage_bytes),
          m_local(local), m_tokens(mine.tokens) {}

    /// A barrier follows.
    void initialize() const {
      for (std::uint32_t stage = 0; stage < stages; ++stage)
        copy_of(stage).initialize();
    }
    void fetch(std::uint32_t tile) const {
      // Columns without a token may hold anything, and the cache's rate is what limits experts.
      if (tile < count)
        copy_of(tile).template start_strided<tile_steps>(
            at(tile, 0), m_source + std::uint64_t{tile} * stage_bytes, shared_tile::bytes(m_tokens),
            shared_tile::bytes(M));
    }
    void wait(std::uint32_t tile) const { copy_of(tile).wait(tile / stages); }
    [[nodiscard]] std::uint8_t *at(std::uint32_t tile, std::uint32_t step) const {
      return m_local + tile % stages * stage_bytes + step * shared_tile::bytes(M);
    }

    std::uint32_t first;
    std::uint32_t count;

  private:
    [[nodiscard]] ext::bulk_copy &copy_of(std::uint32_t tile) const {
      return reinterpret_cast<ext::bulk_copy *>(m_local + stages * stage_bytes)[tile % stages];
    }

    const std::uint8_t *m_source;
    std::uint8_t *m_local;
    std::uint32_t m_tokens;
  };

  /// Leaves finished sums in the place of the activations. A barrier follows.
  static void store(sycl::nd_item<1> item, std::uint8_t *local, std::uint32_t sub_group,
                    const accumulator<M> &sums) {
    sycl::group_barrier(item.get_group());
    sums.store_transposed(reinterpret_cast<float *>(local) + sub_group * block_pair_rows, sum_pitch,
                          lane_of(item));
  }

  /// A work-item finishes half a block pair for every sixteenth token. `AreScaled` if the sums
  /// include their columns' scales.
  template <bool AreScaled = false>
  void finish(sycl::nd_item<1> item, std::uint8_t *local, const task &mine) const {
    constexpr std::uint32_t token_step = lanes / 2;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t own_half = id % (2 * sub_groups);
    const std::uint32_t row = own_half / 2 * block_pair_rows + own_half % 2 * 4;
    const std::uint32_t first_column = mine.token_block * M;
    const std::uint32_t tokens = mine.tokens;
    const float *const own_sums = reinterpret_cast<const float *>(local) + row;
    float *const partials =
        scratch.partial_sums + std::uint64_t{mine.block} * shape.splits * M * rows + row;

    if (shape.splits > 1) {
#pragma nounroll
      for (std::uint32_t token = id / (2 * sub_groups); token < tokens; token += token_step) {
        const auto *from = reinterpret_cast<const float4 *>(own_sums + token * sum_pitch);
        auto *to = reinterpret_cast<float4 *>(partials + (mine.split * M + token) * rows);
        to[0] = from[0];
        to[2] = from[2];
      }
      auto *answer = reinterpret_cast<std::uint32_t *>(
          local + stages * (stage_bytes + sizeof(ext::bulk_copy)));
      if (!arrives_last(item, scratch.arrivals[mine.block], shape.splits, *answer))
        return;
    }

    const std::uint32_t block_pair = mine.first_block_pair + own_half / 2;
    if (block_pair >= mine.end_block_pair)
      return;
    epilogue_loader own(set.part_of(block_pair), set.rope, block_pair, own_half % 2);
    const auto column_of = [&](std::uint32_t token) {
      const std::uint32_t column = first_column + std::min(token, tokens - 1);
      return std::pair(scratch.column_scales[column],
                       set.routes.exists() ? scratch.column_routes[column] : column);
    };
    const auto for_each_token = [&](auto finish_token) {
      auto next = column_of(id / (2 * sub_groups));
#pragma nounroll
      for (std::uint32_t token = id / (2 * sub_groups); token < tokens; token += token_step) {
        const auto [scale, row_of_destination] = std::exchange(next, column_of(token + token_step));
        row_sums sums{};
        if (shape.splits == 1) {
          sums = row_sums::at(own_sums + token * sum_pitch);
        } else {
#pragma unroll 4
          for (std::uint32_t split = 0; split < shape.splits; ++split)
            sums.add(row_sums::at(partials + (split * M + token) * rows));
        }
        finish_token(scale != missing_expert_scale ? sums : row_sums{},
                     AreScaled && scale != missing_expert_scale ? 1 : scale, row_of_destination);
      }
    };
    epilogue_operands<4> operands = own.constants();
    if (operands.is_plain) {
      for_each_token([&](const row_sums &sums, float scale, std::uint32_t token) {
        own.load_plain_place(operands, token);
        operands.finish_plainly(sums, scale);
      });
      return;
    }
    own.find_frequencies();
    bool has_terms = false;
    for_each_token([&](const row_sums &sums, float scale, std::uint32_t token) {
      own.load_place(operands, token);
      const bool has_expert = scale != missing_expert_scale;
      if (!has_terms || !has_expert)
        own.load_terms(operands, token, has_expert ? mine.expert : no_expert);
      has_terms = has_expert && !own.has_varying_terms();
      operands.finish_fully(sums, scale);
    });
  }
};

} // namespace tandem::ggml::tuned
