#include "plan/operation.hpp"

#include "plan/selectors.hpp"

#include <algorithm>

namespace tandem::ggml {
namespace {

using enum unary_function;

constexpr operation view(std::string_view name) { return {name, nullptr}; }

constexpr operation binary(std::string_view name, binary_function combine) {
  return {name, select_elementwise, 2, 2, 0, identity, combine};
}

/// An op of its own, whose parameters are the function's constants.
constexpr operation function(std::string_view name, unary_function which, int constants = 0) {
  return {name, select_elementwise, 1, 1, constants, which};
}

/// A case of UNARY, whose one parameter names the function.
constexpr operation unary(std::string_view name, unary_function which) {
  return {name, select_elementwise, 1, 1, 1, which};
}

constexpr operation gated(std::string_view name, unary_function which) {
  return {name, select_gated_unit, 1, 2, 2, which, binary_function::multiply};
}

// Name, selector, required sources, allowed sources, parameters.
constexpr operation operations[] = {
    view("NONE"),
    view("PERMUTE"),
    view("RESHAPE"),
    view("TRANSPOSE"),
    view("VIEW"),

    binary("ADD", binary_function::add),
    binary("ADD1", binary_function::add),
    binary("DIV", binary_function::divide),
    binary("MUL", binary_function::multiply),
    binary("SUB", binary_function::subtract),

    function("CLAMP", clamp, 2),
    function("COS", cos),
    function("LEAKY_RELU", leaky_relu, 1),
    function("LOG", log),
    function("SCALE", affine, 2),
    function("SIN", sin),
    function("SQR", square),
    function("SQRT", sqrt),

    unary("ABS", abs),
    unary("CEIL", ceil),
    unary("ELU", elu),
    unary("EXP", exp),
    unary("EXPM1", expm1),
    unary("FLOOR", floor),
    unary("GELU", gelu),
    unary("GELU_ERF", gelu_erf),
    unary("GELU_QUICK", gelu_quick),
    unary("HARDSIGMOID", hard_sigmoid),
    unary("HARDSWISH", hard_swish),
    unary("NEG", negate),
    unary("RELU", relu),
    unary("ROUND", round),
    unary("SGN", sign),
    unary("SIGMOID", sigmoid),
    unary("SILU", silu),
    unary("SOFTPLUS", softplus),
    unary("STEP", step),
    unary("TANH", tanh),
    unary("TRUNC", trunc),

    gated("GEGLU", gelu),
    gated("GEGLU_ERF", gelu_erf),
    gated("GEGLU_QUICK", gelu_quick),
    gated("REGLU", relu),
    gated("SWIGLU", silu),
    {"SWIGLU_OAI", select_gated_unit, 1, 2, 4, limited_swish, binary_function::limited_gate},

    {"CONCAT", select_concatenation, 2, 2, 1},
    {"CONT", select_copy, 1, 1, 0},
    {"CPY", select_copy, 1, 2, 0},
    {"DUP", select_copy, 1, 1, 0},
    {"GET_ROWS", select_get_rows, 2, 2, 0},
    {"REPEAT", select_repeat, 1, 1, 0},
    {"SET_ROWS", select_set_rows, 2, 3, 0},

    {"ARGSORT", select_sort, 1, 1, 1},
    {"L2_NORM", select_norm, 1, 1, 1},
    {"MEAN", select_sum, 1, 1, 0},
    {"NORM", select_norm, 1, 1, 1},
    {"RMS_NORM", select_norm, 1, 1, 1},
    {"SOFT_MAX", select_soft_max, 1, 3, 2},
    {"SUM_ROWS", select_sum, 1, 1, 0},
    {"TOP_K", select_sort, 1, 1, 0},

    {"FLASH_ATTN_EXT", select_attention, 3, 5, 4},
    {"MUL_MAT", select_product, 2, 2, 2},
    {"MUL_MAT_ID", select_routed_product, 3, 3, 1},
    {"ROPE", select_rope, 2, 3, 15},
};

} // namespace

const operation *operation_named(std::string_view name) {
  const auto *found = std::ranges::find(operations, name, &operation::name);
  return found == std::end(operations) ? nullptr : found;
}

refusal select_kernels(const node &work, std::vector<kernel> &kernels) {
  if (!work.op)
    return "there is no kernel for this op";
  const operation &op = *work.op;
  if (!op.select)
    return nullptr;
  for (int slot = 0; slot < max_sources; ++slot) {
    if (slot < op.required_sources && !work.sources[slot])
      return "a source is missing";
    if (slot >= op.allowed_sources && work.sources[slot])
      return "it has a source of unknown meaning";
  }
  const auto &words = work.parameters.words;
  if (std::any_of(words.begin() + op.parameters, words.end(), [](int32_t word) { return word; }))
    return "it has a parameter of unknown meaning";
  return op.select(work, kernels);
}

node node_of(const graph &work, tensor_id id) {
  const tensor &result = work.tensors[id];
  node made{result.op, result.parameters, result.view};
  for (int slot = 0; slot < max_sources; ++slot)
    if (result.sources[slot] != no_tensor)
      made.sources[slot] = &work.tensors[result.sources[slot]].view;
  return made;
}

} // namespace tandem::ggml
