#include "compiler/target/cpu/variants.hpp"

#include "compiler/builtins.hpp"
#include "compiler/simd/private_memory.hpp"
#include "compiler/target/cpu/collectives.hpp"
#include "compiler/target/cpu/item_function.hpp"
#include "compiler/target/cpu/tuning.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

// With fewer work-items, a vector is slower than a loop over them.
constexpr uint32_t fewest_lanes = 4;

bool is_short(const Function &item) { return item.getInstructionCount() < 150; }

bool any_in_a_loop(Function &item, function_ref<bool(const Instruction &)> matches) {
  for (auto blocks = scc_begin(&item); !blocks.isAtEnd(); ++blocks)
    if (blocks.hasCycle() &&
        any_of(*blocks, [&](const BasicBlock *block) { return any_of(*block, matches); }))
      return true;
  return false;
}

// A value that is stored is taken to come back, as it may through private or local memory.
bool may_steer_a_branch(const Instruction &source) {
  SmallSetVector<const Instruction *, 16> derived;
  derived.insert(&source);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (const Use &use : derived[next]->uses()) {
      const auto *user = cast<Instruction>(use.getUser());
      if (user->isTerminator() || (isa<StoreInst>(user) && use.getOperandNo() == 0))
        return true;
      derived.insert(user);
    }
  }
  return false;
}

// All lanes are together in a round that has a group barrier.
bool may_repeat_alone(const BasicBlock &start) {
  SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert(&start);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (any_of(*reached[next], [](const Instruction &each) {
          return called_builtin(each) == builtin::group_barrier;
        }))
      continue;
    if (is_contained(successors(reached[next]), &start))
      return true;
    reached.insert_range(successors(reached[next]));
  }
  return false;
}

// A lane that holds a lock would wait for the lanes that spin on it.
bool may_poll(const Instruction &instruction) {
  const auto which = called_builtin(instruction);
  return (which == builtin::atomic || which == builtin::compare_exchange ||
          instruction.isAtomic() || instruction.isVolatile()) &&
         may_steer_a_branch(instruction) && may_repeat_alone(*instruction.getParent());
}

// Merged calls do this. Every access to those variables would be gathered or scattered.
bool chooses_among_variables(const Instruction &instruction) {
  constexpr unsigned many = 16;
  const auto *phi = dyn_cast<PHINode>(&instruction);
  return phi && phi->getNumIncomingValues() >= many && phi->getType()->isPointerTy() &&
         !phi->hasConstantValue() && any_of(phi->incoming_values(), [](const Use &address) {
           return isa<AllocaInst>(address->stripInBoundsOffsets());
         });
}

bool is_slow_function(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getType()->isFloatTy() &&
         !is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs, Intrinsic::minnum,
                        Intrinsic::maxnum},
                       call->getIntrinsicID());
}

uint32_t lanes_for(Function &item, const kernel &k, const instruction_set &instructions) {
  // Two registers hide the latency of a loop or of a function's polynomial, and a plain range has
  // the work-items for them.
  const bool waits = any_in_a_loop(item, [](const Instruction &) { return true; }) ||
                     any_of(llvm::instructions(item), is_slow_function);
  const bool doubles = k.form == TANDEM_FORM_RANGE && is_short(item) && waits;
  return instructions.register_bits / 32 * (doubles ? 2 : 1);
}

} // namespace

StringRef reason_not_to_widen(Function &item, const kernel &k) {
  // All lanes' variables are on one stack.
  constexpr uint64_t most_private_bytes = 16 << 10;
  if (k.required_sub_group_size == 1)
    return "it requires sub-groups of one";
  if (k.form == TANDEM_FORM_SINGLE_TASK ||
      (!calls_any(item, {builtin::global_id, builtin::local_id}) && !sees_sub_groups(item)))
    return "they all do the same";
  if (!is_contained({8U, 16U, 32U}, sub_group_width(k)))
    return "it requires a size of sub-group that the CPU lacks";
  if (is_sanitised(item))
    return "a sanitizer watches it";
  if (simd::private_bytes(item) > most_private_bytes)
    return "it has more than 16 KiB of private memory";
  if (any_of(instructions(item), chooses_among_variables))
    return "it passes its variables to a noinline function in many places";
  return any_in_a_loop(item, may_poll) ? "they may wait for one another in a loop" : "";
}

std::vector<variant> vector_variants(Function &item, const kernel &k,
                                     ArrayRef<instruction_set> sets) {
  // Code from GPUs requires a size also to have that many work-items run in step.
  const bool lanes_are_sub_groups =
      sees_sub_groups(item) || (k.form == TANDEM_FORM_ND_RANGE && k.required_sub_group_size != 0);
  const tandem_cpu_groups in_rows{.least_row = lanes_are_sub_groups ? 0 : fewest_lanes,
                                  .least_items = 0,
                                  .row_multiple = lanes_are_sub_groups ? sub_group_width(k) : 1};
  const tandem_cpu_groups packed{
      .least_row = 0, .least_items = in_rows.least_row, .row_multiple = 1};
  const std::array known{known_local_size(k, 0), known_local_size(k, 1), known_local_size(k, 2)};
  const bool is_known = known[0] != 0;
  const bool rows_may_suit = !is_known || tandem_cpu_groups_admit(&in_rows, known.data());
  const bool rows_may_fail = is_known ? !rows_may_suit : k.dimensions > 1;
  // Narrow groups are rare, so one instruction set serves them if others may come. A short kernel
  // over a plain range is cheap to compile, and has no choice of its rows.
  const bool packing_is_rare = rows_may_suit && !(k.form == TANDEM_FORM_RANGE && is_short(item));

  std::vector<variant> variants;
  const auto add = [&](const instruction_set &instructions, bool packs_rows) {
    const uint32_t lanes =
        lanes_are_sub_groups ? sub_group_width(k) : lanes_for(item, k, instructions);
    const bool tries_dense_rows =
        packs_rows && k.form == TANDEM_FORM_RANGE && !lanes_are_sub_groups && is_short(item);
    variants.push_back(
        {&instructions, {lanes, packs_rows, tries_dense_rows}, packs_rows ? packed : in_rows});
    // A row that would leave most lanes empty is better packed.
    if (!packs_rows && !lanes_are_sub_groups && rows_may_fail)
      variants.back().groups.least_row = std::max(fewest_lanes, lanes / 2);
  };
  if (rows_may_fail)
    for (const instruction_set &instructions : packing_is_rare ? sets.take_front() : sets)
      add(instructions, true);
  if (rows_may_suit)
    for (const instruction_set &instructions : sets)
      add(instructions, false);
  return variants;
}

} // namespace tandem::compiler::cpu
