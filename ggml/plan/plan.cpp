#include "plan/plan.hpp"

#include "plan/fusions.hpp"
#include "plan/operation.hpp"
#include "plan/picture/picture_plan.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace tandem::ggml {
namespace {

struct fusion_rule {
  std::string_view first_op;
  bool needs_tuned_kernels;
  bool (*fuse)(draft &steps, tensor_id first);
};

// The first rule that succeeds wins. A node that none takes gets its general kernels.
constexpr fusion_rule fusion_rules[] = {
    {"RMS_NORM", true, fuse_normed_projection},   //
    {"RMS_NORM", true, fuse_head_norms},          //
    {"RMS_NORM", true, fuse_router},              //
    {"RMS_NORM", false, fuse_weighted_norm},      //
    {"NORM", false, fuse_weighted_norm},          //
    {"MUL_MAT", true, fuse_hadamard},             //
    {"MUL_MAT", true, fuse_shared_projection},    //
    {"MUL_MAT", true, fuse_single_projection},    //
    {"MUL_MAT_ID", true, fuse_routed_projection}, //
    {"MUL", true, fuse_expert_mix},               //
    {"FLASH_ATTN_EXT", true, fuse_attention},
};

bool fuse(draft &steps, tensor_id first) {
  return std::ranges::any_of(fusion_rules, [&](const fusion_rule &rule) {
    return steps.flow().is(first, rule.first_op) &&
           (steps.limits().uses_tuned_kernels || !rule.needs_tuned_kernels) &&
           rule.fuse(steps, first);
  });
}

void add_general_steps(draft &steps, tensor_id id) {
  const graph &work = steps.flow().source_graph();
  std::vector<kernel> kernels;
  node wanted = node_of(work, id);
  wanted.lender = [&](int64_t bytes) { return steps.lend_scratch(bytes); };
  if (const refusal reason = select_kernels(wanted, kernels))
    throw std::invalid_argument("cannot compute the node \"" + std::string(work.tensors[id].name) +
                                "\": " + reason +
                                "; ask ggml_backend_supports_op first, or use ggml's scheduler");
  for (const kernel &each : kernels)
    steps.add(each, {id});
}

std::string_view family_of(const kernel &work) {
  if (std::holds_alternative<tuned::projection>(work))
    return "projection";
  if (std::holds_alternative<tuned::head_norms>(work))
    return "heads";
  if (std::holds_alternative<tuned::hadamard>(work))
    return "hadamard";
  if (std::holds_alternative<tuned::router>(work))
    return "router";
  if (std::holds_alternative<tuned::expert_mix>(work))
    return "mix";
  if (std::holds_alternative<dense::row_pass>(work))
    return "rows";
  if (std::holds_alternative<dense::filter_pass>(work))
    return "filters";
  if (std::holds_alternative<dense::product>(work))
    return "product";
  const bool attends = std::holds_alternative<tuned::attention>(work) ||
                       std::holds_alternative<dense::attention>(work);
  return attends ? "attention" : "general";
}

} // namespace

plan make_plan(graph work, const plan_limits &limits) {
  if (std::optional<plan> made = picture::make_plan(work, limits))
    return std::move(*made);
  draft steps(work, limits);
  for (const tensor_id node : steps.flow().order()) {
    if (steps.is_done(node))
      continue;
    steps.advance_to(steps.flow().position(node));
    if (!fuse(steps, node))
      add_general_steps(steps, node);
  }
  return std::move(steps).finish();
}

std::string describe(const plan &steps, const graph &work) {
  std::ostringstream text;
  text << "plan of " << steps.steps.size() << " steps for " << work.nodes.size() << " nodes, with "
       << steps.scratch_bytes << " bytes of scratch\n";
  int number = 0;
  for (const step &each : steps.steps) {
    text << "  " << ++number << ". " << family_of(each.work) << ':';
    for (const tensor_id node : each.nodes)
      text << ' ' << work.tensors[node].op->name;
    const tensor &last = work.tensors[each.nodes.back()];
    const index4 &extent = last.view.extent;
    text << " -> " << last.name << " [" << extent[0] << ", " << extent[1] << ", " << extent[2]
         << ", " << extent[3] << "]\n";
  }
  return text.str();
}

} // namespace tandem::ggml
