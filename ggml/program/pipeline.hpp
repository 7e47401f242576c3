// Row programs of a fixed form, whose values stay in registers. Most rows of a model have it, and
// take a third of the interpreter's time.
//
// A row passes through stages. Each does, in this order and as far as it is asked to:
//   x = a new source, after the old x has been kept
//   x = function(norm(x) * factor * scale + offset + addend)
//   x = Hadamard(RoPE(x))
#pragma once

#include "program/program.hpp"

namespace tandem::ggml {

/// An index into the bundle's accesses.
using operand_id = uint8_t;
inline constexpr operand_id no_operand = 255;

inline constexpr uint32_t max_series_terms = 4;

/// How a kernel reads an operand.
enum class operand_form : uint8_t {
  absent,
  kept,
  float4s,
  scalar,
  combination,
  series,
  repeated, ///< a factor with one element for each run of 4, 8, 16, ... columns
  irregular,
  doubled,   ///< every second element, twice; the rows of the pairs are aligned
  alternate, ///< the same, once
};

struct pipeline_stage {
  operand_form source_form = operand_form::absent;
  operand_form factor_form = operand_form::absent;
  operand_form addend_form = operand_form::absent;
  bool gathers = false;
  operand_id source = 0; ///< With `sum.terms`, the first of a weighted sum's accesses.
  operand_id factor = 0;
  operand_id addend = 0;
  opcode norm = opcode::map; ///< Or one of the three norms.
  bool keeps = false;
  bool computes = false; ///< It has a factor, a scale, an offset or an addend.
  bool rotates = false;
  bool transforms = false;
  unary_function function = unary_function::identity; ///< One that `quick` cannot say.
  weighted_terms sum;
  uint32_t count = 0; ///< As in `instruction`.
  float epsilon = 0;
  float scale = 1;
  float offset = -0.0F;
  activation quick;
  function_constants constants{};
};

struct pipeline : row_shape {
  static constexpr uint32_t longest_run = 8;

  uint32_t length = 0;
  uint32_t rows = 0;
  uint32_t neighbours = 0; ///< The rows along their first axis.
  uint32_t strands = 1;    ///< As in `row_team`.
  uint8_t first_stage = 0, end_stage = 0;
  operand_id first_access = 0;
  operand_id destination = 0; ///< Its last access.
  operand_id destination_row = no_operand;
  operand_id positions = no_operand;
  operand_id frequency_factors = no_operand;
  uint8_t rope = 0;
  bool needs_whole_rows = false;
};

/// Pipelines that run side by side: none reads what another writes.
struct pipeline_bundle {
  static constexpr int max_programs = 8;
  static constexpr int max_stages = 12;
  static constexpr int max_accesses = 28;
  static constexpr int max_ropes = 2;
  static constexpr uint32_t middle_width = 4, max_width = 6;

  uint32_t program_count = 0;
  uint32_t groups = 0;
  /// The float4s that a work-item takes: one, or one of the above.
  uint32_t width = 1;
  /// Some operand is neither aligned f32 nor a scalar, or some function is slow. Only kernels of
  /// width one have code for that, or else for RoPE.
  bool is_irregular = false;
  bool has_series = false;
  bool has_pairs = false; ///< Some operand is `doubled` or `alternate`.
  /// It has a Hadamard transform or a quantised store, which go with the code for RoPE.
  bool writes_caches = false;
  /// It has RoPE, and each program is one stage with at most a norm, weights and a line besides.
  bool only_turns_heads = false;
  bool keeps = false;
  uint8_t rope_count = 0;
  pipeline programs[max_programs];
  pipeline_stage stages[max_stages];
  access accesses[max_accesses];
  rope_terms ropes[max_ropes];
};

} // namespace tandem::ggml
