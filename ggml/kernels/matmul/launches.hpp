// The launch shapes of the matvec and matmul kernels, and their entry points for each format.
#pragma once

#include "format/tensor_view.hpp"
#include "kernels/matmul/matmul_set.hpp"
#include "kernels/matvec/head_start.hpp"
#include "program/matvec_prologue.hpp"
#include "tile/stream.hpp"
#include "tile/token_layout.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

enum class matvec_form : std::uint8_t {
  tokens,  ///< Several.
  summing, ///< A group takes one token, one route, or the routes of a token that it sums.
  single,  ///< It cannot sum, and is a little quicker. Only roomy cards have code for it.
};

/// Few tokens: each group converts all the input for itself, then streams its share of the block
/// pairs.
struct matvec_shape {
  /// With 64 registers each, these take half of a compute unit's.
  static constexpr std::uint32_t sub_groups = 16;
  /// A sub-group that converts the input has so many tiles under way at a time.
  static constexpr std::uint32_t round_loads = 4;
  static constexpr std::uint32_t staged_epilogue_bytes = 48;

  /// How some groups share some block pairs. The first few get one more than the others.
  struct deal {
    std::uint32_t first_block_pair;
    std::uint32_t least_block_pairs;
    std::uint32_t larger_shares;
    divisor runs[2]; ///< the tiles for each reader, in a smaller share and in a larger
  };

  /// What a converter loads at the place of its first tile, as far as that is within `length`.
  struct input_load {
    const float *first;
    std::uint32_t length;
  };

  // These two wait in local memory, as the readers have no registers to spare.
  struct share {
    std::uint32_t group;
    std::uint32_t first_block_pair;
    std::uint32_t block_pairs;
    divisor run;          ///< tiles for each reader
    std::uint32_t result; ///< Zero without routes.
  };
  struct route_terms {
    std::uint32_t expert;
    float share;
  };

  matvec_form form;
  std::uint32_t groups;
  std::uint32_t main_groups;           ///< These take the set's main block pairs.
  std::uint32_t first_companion_group; ///< From here on they read the kernel's companion format.
  divisor results; ///< Those of routes, or of their sums, take the main groups in turn.
  std::uint32_t favoured_results; ///< These get one group more.
  deal deals[3];                  ///< for a favoured result, any other, and the companion format
  divisor tiles;
  std::uint32_t readers;
  std::uint32_t slots; ///< in each reader's ring
  std::uint32_t companion_slots;
  std::uint32_t lookahead;       ///< tiles past its ring that a waiting reader asks the cache for
  std::uint32_t first_converter; ///< sub-groups from this one on convert the input
  divisor input_rows;            ///< They take the converters in turn.
  std::uint32_t row_converters;  ///< Zero after a first norm, which has converted it all.
  std::uint32_t square_parts;    ///< of a row, for its RMS norm
  /// So many loads are tiles of the input. With an RMS norm, load `i + 2` has the weights of load
  /// `i`.
  std::uint32_t round_tiles;
  input_load loads[round_loads];
  std::uint32_t staged_epilogues; ///< All of a group's wait in local memory, or none.

  // Local memory: the rings, then these.
  token_layout input; ///< A group takes all the tokens, or the routes of one result.
  std::uint32_t squares_at;
  std::uint32_t sums_at; ///< float[reader + block pair][token or route][block_pair_rows]
  std::uint32_t epilogues_at;
  std::uint32_t grid_at;
  std::uint32_t copies_at;
  std::uint32_t share_at;
  std::uint32_t routes_at;
  std::uint32_t choice_at;
  std::uint32_t moments_at;  ///< for a first norm
  std::uint32_t progress_at; ///< a word that says how far the input has come
  std::uint32_t local_bytes;

  head_start successor;
};

/// Many tokens: each sub-group multiplies a block pair with `columns` tokens, over one
/// of `splits` parts of the K.
struct matmul_shape {
  static constexpr std::uint32_t stages = 3, byte_stages = 2;

  std::uint32_t columns;
  std::uint32_t sub_groups;
  std::uint32_t token_blocks;
  std::uint32_t main_n_blocks;
  std::uint32_t n_blocks;
  std::uint32_t splits;
  std::uint32_t split_tiles;
  bool takes_bytes; ///< The tokens are int8, and not f16.

  [[nodiscard]] std::uint32_t groups() const { return n_blocks * token_blocks * splits; }
  /// With routes, some of them have no token.
  [[nodiscard]] std::uint32_t used_columns(const matmul_set &set) const {
    return set.routes.exists() ? token_blocks * columns : set.input.tokens;
  }

  static constexpr std::uint32_t stage_bytes(std::uint32_t columns) { return columns * tile_k * 2; }
  /// The stages, their copies' states, and two words for each column. A format's grid follows.
  static constexpr std::uint32_t local_bytes(std::uint32_t columns) {
    return stages * stage_bytes(columns) + 64 + 8 * columns;
  }
  /// With bytes, each block pair's exchange follows the stages.
  static constexpr std::uint32_t byte_local_bytes(std::uint32_t sub_groups) {
    return byte_stages * byte_layout::tile_bytes + sub_groups * byte_layout::exchange_bytes + 64 +
           8 * byte_layout::columns;
  }
};

/// Columns whose routes go through the same expert.
struct route_block {
  std::uint32_t expert;
  std::uint32_t routes; ///< zero in a block that is not needed
};

/// What passes between a launch's kernels and groups.
struct matmul_scratch {
  std::uint8_t
      *shared_tiles; ///< [token block][tile][step], in the order of a block_pair_reader's columns
  float *column_scales;
  route_block *route_blocks;
  std::uint32_t *route_columns;
  std::uint32_t *column_routes;
  float *partial_sums; ///< [column][split][block pair][row]

  /// Of the first or the second four rows of a block pair's row blocks.
  [[nodiscard]] float *partials_of(const matmul_set &set, std::uint32_t column_and_split,
                                   std::uint32_t half) const {
    return partial_sums +
           ((column_and_split * set.block_pairs + half / 2) * block_pair_rows + half % 2 * 4);
  }
};

/// Marks the column of a route to an expert that does not exist. No other scale is negative.
inline constexpr float missing_expert_scale = -1;

inline constexpr std::uint32_t max_experts = 1024;

/// Deals the routes to blocks of columns.
void sort_routes(sycl::queue &queue, const matmul_set &set, const matmul_shape &shape,
                 const matmul_scratch &scratch);

/// A row with a first norm stays in the registers of one group.
inline constexpr std::uint32_t longest_first_norm = 8192;

/// Normalises the input and writes it as shared tiles of f16 or bytes, with each column's scale and
/// route.
void write_shared_tiles(sycl::queue &queue, const matmul_set &set, const matvec_prologue &prologue,
                        const matmul_shape &shape, const matmul_scratch &scratch, bool is_pooled);

/// Adds the sums of the splits, and runs the epilogues. `are_scaled` if the sums include their
/// columns' scales.
void join_splits(sycl::queue &queue, const matmul_set &set, const matmul_shape &shape,
                 const matmul_scratch &scratch, bool are_scaled);

/// For weights in ggml's layout, of which `format` is one matrix.
void multiply_plain(sycl::queue &queue, const tensor_view &format, const matmul_set &set,
                    const matmul_shape &shape, const matmul_scratch &scratch);

template <class Format> struct format_kernels {
  static void matvec(sycl::queue &queue, const matmul_set &set, const matvec_shape &shape,
                     const matvec_prologue &prologue);
  static void matmul(sycl::queue &queue, const matmul_set &set, const matmul_shape &shape,
                     const matmul_scratch &scratch);
};

} // namespace tandem::ggml::tuned
