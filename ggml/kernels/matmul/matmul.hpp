// Activations times weights, with a norm before and an epilogue after.
#pragma once

#include "format/tensor_view.hpp"
#include "program/epilogue.hpp"
#include "program/matvec_prologue.hpp"
#include "tile/stream.hpp"

#include <span>
#include <vector>

namespace tandem::ggml::tuned {

/// Rows of K floats, aligned to 16 bytes.
struct matmul_input {
  const float *data = nullptr;
  std::int64_t stride = 0;
  std::int64_t tokens = 0;
  /// If given, each row is first divided by its root mean square and multiplied by this.
  const float *norm_weight = nullptr;
  float norm_epsilon = 0;

  friend bool operator==(const matmul_input &, const matmul_input &) = default;
};

/// A token takes several routes, each through one matrix of a stack, and each route gets a row of
/// the destination. A route to an expert that does not exist has sums of zero.
struct routing {
  bool exists = false;
  /// MUL_MAT_ID's. Without them, as in a batched MUL_MAT, route `i` goes through matrix `i`.
  const std::int32_t *expert_ids = nullptr;
  std::int64_t id_stride = 0;
  std::int64_t routes_per_token = 1;
  bool has_input_per_route = false; ///< else a token's routes share one row
  /// If given, a token gets one row: the sum of its routes' rows, each times its share. The
  /// epilogue follows that sum, and has no operand of an expert's. Only a matvec can do this.
  const float *shares = nullptr;
  std::int64_t share_stride = 0;

  [[nodiscard]] std::int64_t results_per_token() const { return shares ? 1 : routes_per_token; }
  friend bool operator==(const routing &, const routing &) = default;
};

/// How a job's weights reach its kernel.
enum class weight_path : std::uint8_t {
  direct, ///< in ggml's layout, without tensor cores or routes
  packed, ///< They have the packed layout when the job runs.
  plain,  ///< in ggml's layout, to the tensor cores
  spans,  ///< in ggml's layout, to the kernels that any GPU runs
};

/// Rows of the destination have room for N rounded up to 16. Unless N is a multiple of that, the
/// epilogue has no operands.
struct matmul_job {
  tensor_view weights;                   ///< [K, N, expert]
  const uint8_t *gate_weights = nullptr; ///< For a gated epilogue: a second matrix, just alike.
  weight_path path = weight_path::direct;
  matmul_input input;
  routing routes;
  epilogue finish;
  epilogue_rope rope;
  matvec_prologue prologue = {};
  bool may_round_to_bytes = true; ///< Its input, if the weights are quantised.
};

/// Jobs of which none reads or overwrites what another writes. Each format takes one launch.
struct matmul {
  std::vector<matmul_job> jobs;
  /// Launches that follow one another overlap best if every second one says so. No result changes.
  bool is_alternate = false;
  /// An earlier kernel has waited for the ids, or for the scores that the prologue ranks, so they
  /// can be read before the previous one ends.
  bool has_settled_routes = false;
  /// It takes turns with matmuls that sum routes, and so their kernel: the instruction cache has
  /// room for one. No result changes.
  bool is_among_sums = false;
  /// Those that the next matmul is sure to read, and the steps before it does. No result changes.
  std::vector<std::span<const std::uint8_t>> next_weights = {};
  int steps_to_next = 0;
};

inline constexpr std::int64_t matmul_row_multiple = 16;

/// A device that runs the code for Turing or Ampere may use no more local memory than those have.
int most_local_bytes(const sycl::device &device);

/// These read sizes, types and flags, and of pointers only their alignment.
bool serves(const matmul_job &job, const device_facts &device);
bool can_apply_rope(const rope_terms &rope, std::int64_t rows);
bool can_join(const matmul &work, const matmul_job &job, const device_facts &device);
/// Whether a matmul right after this one is to be alternate.
bool wants_alternate_successor(const matmul &work, const device_facts &device);
std::int64_t scratch_bytes(const matmul &work, const device_facts &device);

/// Only submits kernels, so it can be recorded. `scratch` is aligned to 256 bytes, and the next
/// step may use it again.
void enqueue(stream &stream, const matmul &work, void *scratch);

} // namespace tandem::ggml::tuned
