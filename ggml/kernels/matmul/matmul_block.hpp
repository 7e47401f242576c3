// What a group does with its block of a matmul of many tokens, however it reads the weights.
#pragma once

#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/launches.hpp"
#include "tile/tile_reader.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {

/// Each shape has code only for the cards whose local memory makes `choose_matmul` take it.
constexpr const char *matmul_targets(std::uint32_t columns, std::uint32_t sub_groups, bool light) {
  const char *const any = "cpu,ptx";
  if (sub_groups == 16)
    return columns == 32 ? "cpu,sm_75,sm_80,sm_86,sm_87,sm_89,sm_120" : geforce_targets;
  if (columns == 32)
    return light ? targets_from_ampere : any;
  return columns == 64 && !light ? targets_from_ampere : roomy_targets;
}

/// Each sub-group has a block pair.
template <std::uint32_t M, std::uint32_t SubGroups, bool TakesBytes = false> struct matmul_block {
  static constexpr std::uint32_t stages =
      TakesBytes ? matmul_shape::byte_stages : matmul_shape::stages;
  static constexpr std::uint32_t stage_bytes =
      TakesBytes ? byte_layout::tile_bytes : matmul_shape::stage_bytes(M);
  static constexpr std::uint32_t local_bytes =
      TakesBytes ? matmul_shape::byte_local_bytes(SubGroups) : matmul_shape::local_bytes(M);
  /// Up to the states of the copies. In the end it takes the sums.
  static constexpr std::uint32_t work_bytes = local_bytes - 64 - 8 * M;
  static constexpr std::uint32_t rows = SubGroups * block_pair_rows;
  static constexpr std::uint32_t sum_pitch = rows + 4;
  /// A work-item finishes half a block pair for every so many tokens.
  static constexpr std::uint32_t token_step = lanes / 2;
  /// Residuals wait behind the sums, as far as there is room.
  static constexpr std::uint32_t staged_tokens =
      std::min(M, (work_bytes / 4 - M * sum_pitch) / rows / token_step * token_step);

  matmul_set set;
  matmul_shape shape;
  matmul_scratch scratch;

  struct task {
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
    return {group % shape.splits, token_block,
            is_main ? n_block * SubGroups
                    : set.main_block_pairs + (n_block - shape.main_n_blocks) * SubGroups,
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

  /// All of a group's work, where `multiply(format, task, sums)` takes weights of either format.
  template <class Sums, class Format, class Multiply>
  void run_packed(const Format &format, sycl::nd_item<1> item, std::uint8_t *local,
                  Multiply multiply) const {
    task mine = task_of(static_cast<std::uint32_t>(item.get_group(0)));
    if (!find_routes(mine))
      return;
    Sums sums;
    if (std::is_same_v<Format, companion_of<Format>> ||
        mine.first_block_pair < set.main_block_pairs)
      multiply(with_local_grid(format, item, set.grid, local + local_bytes), mine, sums);
    else if constexpr (!std::is_same_v<Format, companion_of<Format>>)
      multiply(companion_of<Format>{}, mine, sums);
    store(item, local, mine, sums);
    finish(item, local, mine);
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
      if (tile >= count)
        return;
      // Columns without a token may hold anything, and the cache's rate is what limits experts.
      if constexpr (TakesBytes)
        copy_of(tile).start(at(tile, 0), m_source + std::uint64_t{tile} * stage_bytes, stage_bytes);
      else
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
      return reinterpret_cast<ext::bulk_copy *>(m_local + work_bytes)[tile % stages];
    }

    const std::uint8_t *m_source;
    std::uint8_t *m_local;
    std::uint32_t m_tokens;
  };

  /// Starts to copy what `finish` needs to know of each column, once the routes are there.
  void fetch_columns(sycl::nd_item<1> item, std::uint8_t *local, const task &mine) const {
    if (const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
        id < mine.tokens && shape.splits == 1) {
      column &own = columns_in(local)[id];
      const std::uint32_t at = mine.token_block * M + id;
      ext::start_word_copy(&own.scale, scratch.column_scales + at);
      if (set.routes.exists())
        ext::start_word_copy(&own.token, scratch.column_routes + at);
      else
        own.token = at;
    }
    ext::commit_copies();
  }

  /// Leaves finished sums in the place of the activations, and lets the residuals arrive meanwhile.
  template <class Sums>
  void store(sycl::nd_item<1> item, std::uint8_t *local, const task &mine, const Sums &sums) const {
    ext::wait_for_copies<0>();
    sycl::group_barrier(item.get_group());
    const finisher own = finisher_of(item, mine);
    if (shape.splits == 1 && own.block_pair < mine.end_block_pair)
      fetch_operands(local, mine, own);
    ext::commit_copies();
    sums.store_transposed(reinterpret_cast<float *>(local) + sub_group_of(item) * block_pair_rows,
                          sum_pitch, lane_of(item));
    ext::wait_for_copies<0>();
    sycl::group_barrier(item.get_group());
  }

  /// `AreScaled` if the sums include their columns' scales.
  template <bool AreScaled = false>
  void finish(sycl::nd_item<1> item, std::uint8_t *local, const task &mine) const {
    const finisher own = finisher_of(item, mine);
    if (own.block_pair >= mine.end_block_pair)
      return;
    if (shape.splits > 1) {
      write_partials(local, mine, own);
      return;
    }

    epilogue_loader loader = loader_of(own);
    epilogue_operands<4> operands = loader.constants();
    const auto for_each_token = [&](auto finish_token) {
#pragma nounroll
      for (std::uint32_t at = own.first_token; at < mine.tokens; at += token_step) {
        const auto [scale, token] = columns_in(local)[at];
        if (loader.has_row_residual())
          operands.residual = staged_tokens == M || at < staged_tokens
                                  ? row_sums::at(residuals_in(local, own, at))
                                  : row_sums::at(loader.residual_of(token), loader.row_distance());
        const bool has_expert = scale != missing_expert_scale;
        finish_token(has_expert ? row_sums::at(sums_in(local, own, at)) : row_sums{},
                     AreScaled && has_expert ? 1 : scale, token);
      }
    };
    if (operands.is_plain) {
      for_each_token([&](const row_sums &sums, float scale, std::uint32_t token) {
        loader.find_plain_place(operands, token);
        operands.finish_plainly(sums, scale);
      });
      return;
    }
    loader.find_frequencies();
    bool has_terms = false;
    for_each_token([&](const row_sums &sums, float scale, std::uint32_t token) {
      loader.load_place(operands, token);
      const bool has_expert = scale != missing_expert_scale;
      if (!has_terms || !has_expert)
        loader.load_terms(operands, token, has_expert ? mine.expert : no_expert);
      has_terms = has_expert && !loader.has_varying_terms();
      operands.finish_fully(sums, scale);
    });
  }

private:
  struct alignas(8) column {
    float scale;
    std::uint32_t token;
  };

  /// A work-item's part in finishing.
  struct finisher {
    std::uint32_t block_pair;
    std::uint32_t half;
    std::uint32_t row; ///< in the block
    std::uint32_t first_token;
  };

  static finisher finisher_of(sycl::nd_item<1> item, const task &mine) {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t pair = id % (2 * SubGroups) / 2;
    return {mine.first_block_pair + pair, id % 2, pair * block_pair_rows + id % 2 * 4,
            id / (2 * SubGroups)};
  }
  [[nodiscard]] epilogue_loader loader_of(const finisher &own) const {
    return {set.part_of(own.block_pair), set.rope, own.block_pair, own.half};
  }

  static column *columns_in(std::uint8_t *local) {
    return reinterpret_cast<column *>(local + local_bytes) - M;
  }
  static float *sums_in(std::uint8_t *local, const finisher &own, std::uint32_t token) {
    return reinterpret_cast<float *>(local) + token * sum_pitch + own.row;
  }
  static float *residuals_in(std::uint8_t *local, const finisher &own, std::uint32_t token) {
    return reinterpret_cast<float *>(local) + M * sum_pitch + token * rows + own.row;
  }

  /// All tokens' operands travel together, where a load in the epilogue would be waited for alone.
  void fetch_operands(std::uint8_t *local, const task &mine, const finisher &own) const {
    const epilogue_loader loader = loader_of(own);
    if (!loader.has_row_residual() && loader.constants().is_plain)
      return;
#pragma nounroll
    for (std::uint32_t at = own.first_token; at < std::min(mine.tokens, staged_tokens);
         at += token_step) {
      const std::uint32_t token = columns_in(local)[at].token;
      float *const place = residuals_in(local, own, at);
      if (loader.has_row_residual()) {
        ext::start_copy(place, loader.residual_of(token));
        ext::start_copy(place + row_block_size, loader.residual_of(token) + loader.row_distance());
      } else {
        loader.warm_cache(token, place);
      }
    }
  }

  void write_partials(std::uint8_t *local, const task &mine, const finisher &own) const {
#pragma nounroll
    for (std::uint32_t at = own.first_token; at < mine.tokens; at += token_step) {
      const row_sums sums = row_sums::at(sums_in(local, own, at));
      auto *const to = reinterpret_cast<float4 *>(
          scratch.partials_of(set, (mine.token_block * M + at) * shape.splits + mine.split,
                              2 * own.block_pair + own.half));
      to[0] = sums.upper;
      to[2] = sums.lower;
    }
  }
};

} // namespace tandem::ggml::tuned
