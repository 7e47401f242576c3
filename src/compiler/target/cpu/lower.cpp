#include "compiler/target/cpu/lower.hpp"

#include "compiler/outline/run_passes.hpp"
#include "compiler/simd/prepare.hpp"
#include "compiler/simd/widen.hpp"
#include "compiler/target/cpu/collectives.hpp"
#include "compiler/target/cpu/debug_variables.hpp"
#include "compiler/target/cpu/deferred_additions.hpp"
#include "compiler/target/cpu/dense_dispatch.hpp"
#include "compiler/target/cpu/group_function.hpp"
#include "compiler/target/cpu/item_function.hpp"
#include "compiler/target/cpu/large_variables.hpp"
#include "compiler/target/cpu/portable_builtins.hpp"
#include "compiler/target/cpu/remarks.hpp"
#include "compiler/target/cpu/sub_group_parts.hpp"
#include "compiler/target/cpu/tuning.hpp"
#include "compiler/target/cpu/variants.hpp"

#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {
namespace {

using namespace llvm;
using namespace cpu;

Function &copy_of(Function &function) {
  ValueToValueMapTy copies;
  return *CloneFunction(&function, copies);
}

void tidy(Function &item, const kernel &k) {
  // The size of a group's scratch memory follows from the width, also through branches.
  if (fold_sub_group_width(item, sub_group_width(k)))
    run_passes(item, "sccp,instsimplify");
  if (item.hasOptNone()) {
    keep_variables_in_memory(item);
  } else {
    relax_arithmetic(item);
    run_passes(item, "sroa,early-cse,instsimplify,simplifycfg,adce");
  }
  mark_local_atomics(item);
  if (!item.hasOptNone() && !is_sanitised(item))
    mark_deferrable_additions(item);
}

// On GPUs and in OpenCL an integer divided by zero is any value, and code counts on that.
void guard_divisions(Function &item) {
  for (Instruction &division : instructions(item)) {
    if (!division.isIntDivRem() || isa<ConstantInt, ConstantDataVector>(division.getOperand(1)))
      continue;
    Value *divisor = division.getOperand(1);
    division.setOperand(1, IRBuilder<>(&division).CreateBinaryIntrinsic(
                               Intrinsic::umax, divisor, ConstantInt::get(divisor->getType(), 1)));
  }
}

// Uses `item` up.
cpu_code finish(Function &item, const kernel &k, lane_layout layout) {
  group_plan plan;
  plan.layout = layout;
  if (layout.lanes == 1 && !item.hasOptNone())
    plan.access_group = mark_independent_accesses(item);
  plan.has_sub_group_parts = has_sub_group_parts(item);
  if (plan.has_sub_group_parts)
    post_member_masks(item, sub_group_width(k));
  lower_exchanges(item, sub_group_width(k));
  plan.cuts = cut_at_barriers(item, plan.access_group);
  if (plan.cuts.sub_group_cuts > 0 || (layout.lanes > 1 && is_long(item)))
    keep_loops_rolled(item);
  if (plan.cuts.order == schedule::independent)
    item.addFnAttr(Attribute::NoInline);

  for (CallInst *call : local_atomics(item))
    lower_unshared_atomic(*call);
  plan.defers_additions = defer_additions(item);
  lower_portable_builtins(item);
  guard_divisions(item);
  const uint64_t group_bytes = move_large_variables(item, lower_queries(item, k, layout.lanes));
  // The workspace's arrays start at multiples of 64 bytes, so vectors do not straddle cache lines.
  plan.group_bytes = alignTo(group_bytes, std::max(plan.cuts.item_alignment, Align(64)));
  Function *entry = make_group_function(item, k, plan);
  if (item.use_empty())
    item.eraseFromParent();
  return {.entry = entry,
          .group_bytes = plan.group_bytes,
          .item_bytes = plan.cuts.item_bytes,
          .lanes = layout.lanes};
}

cpu_code compile_scalar(Function &item, const kernel &k, const instruction_set &instructions) {
  Function &copy = copy_of(item);
  instructions.enable(copy);
  cpu_code code = finish(copy, k, {});
  code.instruction_set = instructions.id;
  return code;
}

cpu_code compile_vector(Function &item, const kernel &k, const variant &wanted,
                        simd::slow_listener is_slow) {
  Function &copy = copy_of(item);
  wanted.instructions->enable(copy);
  lay_out_lanes(copy, k, wanted.layout);
  simd::widen(copy, wanted.layout.lanes, wanted.instructions->processor, is_slow);
  cpu_code code = finish(copy, k, wanted.layout);
  code.instruction_set = wanted.instructions->id;
  code.groups = wanted.groups;
  return code;
}

std::vector<cpu_code> compile_tuned(Function &item, const kernel &k,
                                    ArrayRef<instruction_set> sets) {
  remarks said(k);
  std::vector<cpu_code> codes;
  if (const StringRef reason = reason_not_to_widen(item, k); !reason.empty()) {
    said.about_kernel("runs its work-items one by one, because " + reason);
    // Lanes that run in turn gain too little to be compiled again.
    if (!has_exchanges(item))
      for (const instruction_set &instructions : sets)
        codes.push_back(compile_scalar(item, k, instructions));
    return codes;
  }
  Function &simple = copy_of(item);
  drop_member_masks(simple);
  simd::simplify_for_lanes(simple);
  const std::vector<variant> variants = vector_variants(simple, k, sets);
  said.about_kernel("runs " + Twine(variants.back().layout.lanes) + " work-items to a vector");
  for (const variant &wanted : variants)
    codes.push_back(compile_vector(simple, k, wanted, [&](const Instruction &slow, StringRef how) {
      if (&wanted == &variants.back())
        said.about(slow, how);
    }));
  for (const auto [first, packed] : zip(variants, codes))
    for (const auto [second, in_rows] : zip(variants, codes))
      if (first.layout.tries_dense_rows && !second.layout.packs_rows &&
          first.instructions == second.instructions)
        pass_on_dense_launches(simple, k, in_rows, packed);
  simple.eraseFromParent();
  return codes;
}

} // namespace

std::vector<cpu_code> lower_for_cpu(kernel k, uint32_t vector_sets) {
  constexpr uint32_t warp_size = 32;
  Function &item = *make_item_function(k);
  keep_tangles_in_their_rounds(item);
  const bool has_added_barriers = keep_volatile_accesses_in_step(item);
  if (has_added_barriers && k.required_sub_group_size == 0)
    k.required_sub_group_size = warp_size;
  tidy(item, k);
  ArrayRef<instruction_set> sets = instruction_sets_for(*item.getParent());
  // The program would not start on a processor that needs the older set.
  while (sets.size() > 1 && sets[1].is_enabled(item))
    sets = sets.drop_front();
  sets = sets.take_front(vector_sets);
  std::vector<cpu_code> codes;
  if (!item.hasOptNone() && !sets.empty())
    codes = compile_tuned(item, k, sets);
  if (!has_added_barriers)
    start_rounds_in_step(item);
  codes.insert(codes.begin(), finish(item, k, {}));
  return codes;
}

} // namespace tandem::compiler
