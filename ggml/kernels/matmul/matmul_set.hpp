// A matmul as its kernels see it.
//
// The block pair of work is two row blocks that one sub-group multiplies together. They are chosen
// so that rows which meet afterwards are in one block pair: a gate's and its partner's, or the
// halves of a NeoX head.
#pragma once

#include "program/divisor.hpp"
#include "program/epilogue.hpp"
#include "tile/packed_tile.hpp"

#include <cstdint>
#include <type_traits>

namespace tandem::ggml::tuned {

/// Whether the format is a K-quant or has a grid, and takes less than four bits a weight.
template <class Format>
inline constexpr bool is_coarse =
    Format::scale_bits != 0 && 8 * Format::block_bytes < 4 * Format::block_weights;

/// Models keep some of a layer's matrices in a wider format, so their kernels read that as well,
/// and queries, keys and values still take one launch.
template <class Format>
using companion_of = std::conditional_t<std::is_base_of_v<q4_k, Format>, q6_k,
                                        std::conditional_t<is_coarse<Format>, q4_k, Format>>;

/// Whether a matmul of up to 64 tokens needs so few registers that 16 sub-groups fit a compute
/// unit.
template <class Format>
inline constexpr bool is_light = 8 * Format::block_bytes <= 9 * Format::block_weights;

/// What finishing a sum needs of its epilogue, in few registers.
struct alignas(8) epilogue_constants {
  float own_scale;
  float linear, limit, cubic; ///< The activation's.
  float gate_limit;
  activation::form function : 3;
  bool squares : 1, is_gated : 1, lifts_gate : 1, has_rope : 1, split_halves : 1, stores_f16 : 1;
  /// It is a gate with a swish, or else only adds a residual. It stores f32, to the token's row.
  bool is_plain;
};

/// What a kernel would otherwise have to work out from the epilogue. A plain one needs no more.
struct epilogue_summary {
  epilogue_constants constants;
  std::uint8_t *destination;
  std::int64_t row_bytes;
  const float *row_residual; ///< Null for one that is a scalar or an expert's.
  std::int32_t residual_stride;
  std::uint32_t
      lower_distance; ///< From a block pair's upper rows to its lower ones, in the result.
  std::uint32_t row_limit;
  bool has_terms; ///< Any other operand, or a late scale.
  bool has_varying_terms;

  /// Of a row of the weights, in a row of the destination. Null if that is dropped.
  [[nodiscard]] std::uint8_t *place_of(std::uint32_t column, std::uint32_t row) const {
    return row < row_limit ? destination + column * (constants.stores_f16 ? 2 : 4) + row * row_bytes
                           : nullptr;
  }
};

/// What a kernel reads late lies together, as each cache line of its arguments may cost a miss.
struct matmul_part {
  const std::uint8_t *weights;
  std::int64_t lower_offset; ///< bytes from a block pair's upper row block to its lower one
  std::uint64_t expert_bytes;
  std::uint32_t first_block_pair;
  divisor run; ///< this many upper row blocks are followed by their lower ones
  epilogue_summary summary;
  epilogue finish;

  [[nodiscard]] std::uint32_t upper_row_block(std::uint32_t block_pair) const {
    const std::uint32_t own = block_pair - first_block_pair;
    return own + own / run * run.value();
  }
};

/// In a routed matmul each route counts as a token.
struct route_table {
  const std::int32_t *expert_ids;
  std::int64_t id_stride;
  divisor per_token;
  divisor per_input_row;
  std::uint32_t experts;
  bool is_routed;
  bool is_settled;
  divisor per_result; ///< So many routes are added up, if there are shares.
  const float *shares;
  std::int64_t share_stride;

  [[nodiscard]] bool exists() const { return is_routed; }
  [[nodiscard]] const std::int32_t &id_of(std::uint32_t route) const {
    return expert_ids[route / per_token * id_stride + route % per_token];
  }
  /// It may not exist.
  [[nodiscard]] std::uint32_t expert_of(std::uint32_t route) const {
    return expert_ids != nullptr ? id_of(route) : route % per_token;
  }
  /// The first expert's weights stand in for those of one that does not exist.
  [[nodiscard]] std::uint32_t bounded(std::uint32_t expert) const {
    return expert < experts ? expert : 0;
  }
};

struct activations {
  const float *data;
  std::int64_t stride;
  const float *norm_weight;
  float norm_epsilon;
  std::uint32_t tokens;
  std::uint32_t k;

  [[nodiscard]] std::uint32_t tiles() const { return divide_up(k, tile_k); }
};

/// Block pairs are numbered through all parts. Those in the kernel's own format come first, then
/// those in its companion format.
struct matmul_set {
  static constexpr std::uint32_t absent = ~0U;

  static constexpr int max_parts = 4;

  matmul_part parts[max_parts];
  epilogue_rope rope;
  divisor head_size; ///< RoPE's
  std::uint32_t first_block_pairs[max_parts] = {absent, absent, absent, absent};
  std::uint32_t main_block_pairs;
  std::uint32_t block_pairs;
  route_table routes;
  activations input;
  const std::uint32_t *grid;
  std::uint32_t grid_bytes;

  [[nodiscard]] std::uint32_t part_index(std::uint32_t block_pair) const {
    std::uint32_t index = 0;
#pragma unroll
    for (int i = 1; i < max_parts; ++i)
      index += static_cast<std::uint32_t>(block_pair >= first_block_pairs[i]);
    return index;
  }
  [[nodiscard]] const matmul_part &part_of(std::uint32_t block_pair) const {
    return parts[part_index(block_pair)];
  }
};

} // namespace tandem::ggml::tuned
