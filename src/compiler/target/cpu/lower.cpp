#include "compiler/target/cpu/lower.hpp"

#include "compiler/outline/run_passes.hpp"
#include "compiler/target/cpu/collectives.hpp"
#include "compiler/target/cpu/debug_variables.hpp"
#include "compiler/target/cpu/group_function.hpp"
#include "compiler/target/cpu/item_function.hpp"
#include "compiler/target/cpu/portable_builtins.hpp"
#include "compiler/target/cpu/tuning.hpp"

#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {
namespace {

using namespace llvm;
using namespace cpu;

// Leaves no builtin in `item`.
group_plan lower_item(Function &item, const kernel &k) {
  const uint32_t width = sub_group_width(k);
  group_plan plan;
  // The size of a group's scratch memory follows from the width, also through branches.
  if (fold_sub_group_width(item, width))
    run_passes(item, "sccp,instsimplify");
  if (item.hasOptNone()) {
    keep_variables_in_memory(item);
  } else {
    relax_arithmetic(item);
    run_passes(item, "sroa,early-cse,instsimplify,simplifycfg,adce");
    plan.access_group = mark_independent_accesses(item);
  }
  const std::vector<CallInst *> local_atomics = find_local_atomics(item);

  lower_exchanges(item, width);
  plan.cuts = cut_at_barriers(item, plan.access_group);
  if (plan.cuts.sub_group_cuts > 0)
    keep_loops_rolled(item);
  if (plan.cuts.order == schedule::independent)
    item.addFnAttr(Attribute::NoInline);

  for (CallInst *call : local_atomics)
    lower_unshared_atomic(*call);
  lower_portable_builtins(item);
  // The workspace's arrays start at multiples of 64 bytes, so vectors do not straddle cache lines.
  plan.group_bytes = alignTo(lower_queries(item, k), std::max(plan.cuts.item_alignment, Align(64)));
  return plan;
}

cpu_code finish(Function &item, const kernel &k, const group_plan &plan,
                tandem_instruction_set instruction_set) {
  Function *entry = make_group_function(item, k, plan);
  if (item.use_empty())
    item.eraseFromParent();
  return {entry, instruction_set, plan.group_bytes, plan.cuts.item_bytes};
}

} // namespace

std::vector<cpu_code> lower_for_cpu(const kernel &k) {
  Function &item = *make_item_function(k);
  const group_plan plan = lower_item(item, k);

  // Lanes that run in turn gain too little to be compiled twice.
  Function *wide = nullptr;
  if (!item.hasOptNone() && plan.cuts.sub_group_cuts == 0 && gains_from_x86_64_v3(item)) {
    ValueToValueMapTy copies;
    wide = CloneFunction(&item, copies);
    target_x86_64_v3(*wide);
  }
  std::vector<cpu_code> codes{finish(item, k, plan, TANDEM_ISA_BASELINE)};
  if (wide)
    codes.push_back(finish(*wide, k, plan, TANDEM_ISA_X86_64_V3));
  return codes;
}

} // namespace tandem::compiler
