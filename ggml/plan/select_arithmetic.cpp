#include "plan/selectors.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tandem::ggml {
namespace {

bool has_only_floats(const node &work) {
  return is_float(work.output.type) &&
         std::ranges::all_of(work.sources,
                             [](const tensor_view *view) { return !view || is_float(view->type); });
}

// The pair that makes this many turns over the context that the model was trained with.
float pair_turning(float turns, const op_parameters &parameters) {
  const auto size = static_cast<float>(parameters.integer(rope_parameter::rotated_size));
  const auto context = static_cast<float>(parameters.integer(rope_parameter::original_context));
  return size * std::log(context / (turns * 2 * std::numbers::pi_v<float>)) /
         (2 * std::log(parameters.real(rope_parameter::frequency_base)));
}

void apply_yarn(const op_parameters &parameters, rotate_pairs &rotation) {
  const float fastest = pair_turning(parameters.real(rope_parameter::beta_fast), parameters);
  const float slowest = pair_turning(parameters.real(rope_parameter::beta_slow), parameters);
  rotation.ramp_start = std::max(0.0F, std::floor(fastest));
  rotation.ramp_end = std::min(static_cast<float>(rotation.rotated - 1), std::ceil(slowest));
  rotation.magnitude *= 1 - std::log(rotation.position_scale) / 10;
}

} // namespace

refusal select_elementwise(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  kernels.emplace_back(elementwise{work.source(0),
                                   work.optional_source(1),
                                   work.output,
                                   work.op->function,
                                   work.op->combine,
                                   {work.parameters.real(0), work.parameters.real(1)}});
  return nullptr;
}

refusal select_gated_unit(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  tensor_view gate = work.source(0);
  tensor_view values = work.optional_source(1);
  if (!work.sources[1]) {
    // One source holds both, as the halves of its rows.
    gate.extent[0] = work.output.extent[0];
    values = gate;
    tensor_view &second_half = work.parameters.integer(1) != 0 ? gate : values;
    if (second_half.data)
      second_half.data = second_half.address({gate.extent[0], 0, 0, 0});
  }
  kernels.emplace_back(elementwise{gate,
                                   values,
                                   work.output,
                                   work.op->function,
                                   work.op->combine,
                                   {work.parameters.real(2), work.parameters.real(3)}});
  return nullptr;
}

refusal select_norm(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  norm_kind kind = norm_kind::root_mean_square;
  if (work.op->name == "NORM")
    kind = norm_kind::standard_score;
  else if (work.op->name == "L2_NORM")
    kind = norm_kind::unit_length;
  kernels.emplace_back(
      normalise_rows{work.source(0), {}, work.output, kind, work.parameters.real(0)});
  return nullptr;
}

refusal select_sum(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  const auto length = static_cast<float>(work.source(0).extent[0]);
  kernels.emplace_back(
      sum_rows{work.source(0), work.output, work.op->name == "MEAN" ? 1 / length : 1});
  return nullptr;
}

refusal select_soft_max(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  kernels.emplace_back(soft_max{work.source(0), work.optional_source(1), work.optional_source(2),
                                work.output, work.parameters.real(0),
                                alibi{work.parameters.real(1), work.output.extent[2]}});
  return nullptr;
}

refusal select_sort(const node &work, std::vector<kernel> &kernels) {
  if (work.source(0).type != element_type::f32 || work.output.type != element_type::i32)
    return "only F32 can be sorted";
  static_assert(sort_rows::max_length == 16384);
  if (work.source(0).extent[0] > sort_rows::max_length)
    return "its rows are longer than 16384";
  const bool is_descending = work.op->name == "TOP_K" || work.parameters.integer(0) != 0;
  kernels.emplace_back(sort_rows{work.source(0), work.output, is_descending});
  return nullptr;
}

refusal select_rope(const node &work, std::vector<kernel> &kernels) {
  const op_parameters &parameters = work.parameters;
  const int32_t mode = parameters.integer(rope_parameter::mode);
  if (mode != rope_parameter::plain_mode && mode != rope_parameter::neox_mode)
    return "only the plain and NeoX modes have a kernel";
  if (!is_float(work.source(0).type) || !is_float(work.output.type))
    return needs_floats;
  const int32_t rotated = parameters.integer(rope_parameter::rotated_size);
  if (rotated % 2 != 0 || work.output.extent[0] % 2 != 0 || rotated > work.output.extent[0])
    return "its rows do not divide into pairs";

  rotate_pairs rotation{work.source(0), work.source(1), work.optional_source(2), work.output};
  rotation.rotated = rotated;
  rotation.pairs_halves = mode == rope_parameter::neox_mode;
  rotation.frequency_ratio =
      std::pow(parameters.real(rope_parameter::frequency_base), -2 / static_cast<float>(rotated));
  rotation.position_scale = parameters.real(rope_parameter::frequency_scale);
  rotation.extrapolation = parameters.real(rope_parameter::extrapolation);
  rotation.magnitude = parameters.real(rope_parameter::attention_factor);
  if (rotation.extrapolation != 0)
    apply_yarn(parameters, rotation);
  kernels.emplace_back(rotation);
  return nullptr;
}

} // namespace tandem::ggml
