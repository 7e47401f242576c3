#include "compiler/target/cpu/live_state.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/cpu/item_function.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

struct slot {
  uint64_t offset;
  uint64_t bytes;
};

slot allocate(uint64_t &total, Align &strictest, uint64_t bytes, Align alignment) {
  const slot result{alignTo(total, alignment), alignTo(bytes, alignment)};
  total = result.offset + result.bytes;
  strictest = std::max(strictest, alignment);
  return result;
}

Value *slot_address(IRBuilder<> &builder, schedule order, context_field base, slot place) {
  if (order == schedule::independent)
    return builder.CreateConstInBoundsGEP1_64(
        builder.getInt8Ty(), read_context(builder, context_field::record), place.offset);
  Value *array_offset = builder.CreateNUWMul(read_context(builder, context_field::capacity),
                                             builder.getInt64(place.offset));
  Value *array = builder.CreateInBoundsPtrAdd(read_context(builder, base), array_offset);
  return builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), place.bytes), array,
                                   read_context(builder, context_field::item));
}

// Private memory

bool is_marker(const Value &value, Intrinsic::ID id) {
  const auto *marker = dyn_cast<IntrinsicInst>(&value);
  return marker && marker->getIntrinsicID() == id;
}

bool lives_across_a_cut(const AllocaInst &variable) {
  SmallVector<const Instruction *> pending;
  for (const User *user : variable.users())
    if (is_marker(*user, Intrinsic::lifetime_start))
      pending.push_back(cast<Instruction>(user));
  // An address computed in one lifetime could be saved for another.
  if (pending.size() != 1)
    return true;
  SmallPtrSet<const BasicBlock *, 8> seen;
  while (!pending.empty()) {
    const Instruction *at = pending.pop_back_val();
    while (!at->isTerminator() &&
           !(is_marker(*at, Intrinsic::lifetime_end) && at->getOperand(0) == &variable))
      at = at->getNextNode();
    if (const auto *exit = dyn_cast<ReturnInst>(at); exit && cut_reached(*exit) != kernel_end)
      return true;
    if (at->isTerminator())
      for (const BasicBlock *next : successors(at))
        if (seen.insert(next).second)
          pending.push_back(&next->front());
  }
  return false;
}

void move_private_memory(Function &item, cut_plan &plan) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : item.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      if (lives_across_a_cut(*variable))
        variables.push_back(variable);

  IRBuilder<> builder(item.getEntryBlock().getTerminator());
  // A debugger finds the variables through a pointer that stays on the stack.
  AllocaInst *record = nullptr;
  if (item.hasOptNone() && item.getSubprogram()) {
    record = builder.CreateAlloca(builder.getPtrTy(), nullptr, "record");
    builder.CreateStore(read_context(builder, context_field::record), record);
  }
  for (AllocaInst *variable : variables) {
    const uint64_t bytes = variable->getAllocationSize(item.getDataLayout())->getFixedValue();
    const slot place = allocate(plan.item_bytes, plan.item_alignment, bytes, variable->getAlign());
    for (User *user : make_early_inc_range(variable->users()))
      if (auto *marker = dyn_cast<LifetimeIntrinsic>(user))
        marker->eraseFromParent();
    if (record) {
      DIBuilder debug_info(*item.getParent());
      replaceDbgDeclare(variable, record, debug_info, DIExpression::DerefBefore,
                        static_cast<int>(place.offset));
    }
    at::deleteAssignmentMarkers(variable);
    variable->replaceAllUsesWith(slot_address(builder, plan.order, context_field::arrays, place));
    variable->eraseFromParent();
  }
}

// Values

// A cut lies between a definition and exactly those of its uses that it no longer dominates.
SmallVector<Use *> uses_beyond_a_cut(Instruction &definition, const DominatorTree &dominators) {
  SmallVector<Use *> uses;
  for (Use &use : definition.uses())
    if (!dominators.dominates(&definition, use))
      uses.push_back(&use);
  return uses;
}

BasicBlock *block_of(const Use &use) {
  if (const auto *phi = dyn_cast<PHINode>(use.getUser()))
    return phi->getIncomingBlock(use);
  return cast<Instruction>(use.getUser())->getParent();
}

bool is_always_available(const Value &value) {
  const auto *instruction = dyn_cast<Instruction>(&value);
  return !instruction || instruction->getParent()->isEntryBlock();
}

bool gives_same_result_anywhere(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return reads_kernel_object(*load);
  if (const auto which = called_builtin(instruction))
    return *which >= builtin::global_id && !instruction.mayReadOrWriteMemory();
  // Floating-point arithmetic could be contracted differently in another place.
  return isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, SelectInst, InsertElementInst,
             ShuffleVectorInst>(instruction) &&
         !instruction.getType()->isFPOrFPVectorTy() && isSafeToSpeculativelyExecute(&instruction);
}

bool is_cheap_to_recompute(const Value &value, int &budget) {
  if (is_always_available(value))
    return true;
  const auto &instruction = cast<Instruction>(value);
  --budget;
  return budget >= 0 && gives_same_result_anywhere(instruction) &&
         all_of(instruction.operand_values(),
                [&](const Value *operand) { return is_cheap_to_recompute(*operand, budget); });
}

// Repeats computations at the starts of blocks, each at most once in a block.
class recomputer {
public:
  Value *in(BasicBlock &block, Value &value) {
    if (is_always_available(value))
      return &value;
    if (Value *known = m_copies.lookup({&block, &value}))
      return known;
    Instruction *copy = cast<Instruction>(value).clone();
    for (Use &operand : copy->operands())
      operand.set(in(block, *operand));
    Instruction *first = m_first.try_emplace(&block, &*block.getFirstInsertionPt()).first->second;
    copy->insertBefore(first->getIterator());
    copy->dropLocation();
    return m_copies[{&block, &value}] = copy;
  }

private:
  DenseMap<std::pair<BasicBlock *, Value *>, Value *> m_copies;
  DenseMap<BasicBlock *, Instruction *> m_first;
};

void recompute_cheap_values(Function &item, const DominatorTree &dominators, schedule order) {
  // Loops over work-items hoist most of the work, and vectorise only if they see the addresses.
  const int most_instructions = order == schedule::lockstep ? 40 : 4;
  SmallVector<Use *> uses;
  for (Instruction &definition : instructions(item))
    if (int budget = most_instructions; is_cheap_to_recompute(definition, budget))
      append_range(uses, uses_beyond_a_cut(definition, dominators));
  recomputer recompute;
  for (Use *use : uses)
    use->set(recompute.in(*block_of(*use), **use));
}

void save_value(Instruction &definition, ArrayRef<Use *> uses, bool is_shared, MDNode *access_group,
                cut_plan &plan) {
  Type *type = definition.getType();
  const DataLayout &layout = definition.getDataLayout();
  const uint64_t bytes = layout.getTypeAllocSize(type);
  const Align alignment = layout.getABITypeAlign(type);
  const slot place = is_shared
                         ? allocate(plan.uniform_bytes, plan.uniform_alignment, bytes, alignment)
                         : allocate(plan.item_bytes, plan.item_alignment, bytes, alignment);
  IRBuilder<> builder(definition.getContext());
  const auto address = [&] {
    if (!is_shared)
      return slot_address(builder, plan.order, context_field::spills, place);
    return builder.CreateConstInBoundsGEP1_64(
        builder.getInt8Ty(), read_context(builder, context_field::uniforms), place.offset);
  };
  MDNode *group = is_shared ? nullptr : access_group;

  builder.SetInsertPoint(*definition.getInsertionPointAfterDef());
  builder.CreateStore(&definition, address())->setMetadata(LLVMContext::MD_access_group, group);
  SmallDenseMap<BasicBlock *, LoadInst *> reloads;
  for (Use *use : uses) {
    BasicBlock *block = block_of(*use);
    LoadInst *&reload = reloads[block];
    if (!reload) {
      builder.SetInsertPoint(block, block->getFirstInsertionPt());
      builder.SetCurrentDebugLocation(DebugLoc());
      reload = builder.CreateLoad(type, address(), definition.getName());
      reload->setMetadata(LLVMContext::MD_access_group, group);
    }
    use->set(reload);
  }
}

} // namespace

bool reads_kernel_object(const LoadInst &load) {
  return load.isSimple() &&
         getUnderlyingObject(load.getPointerOperand(), 0) == object_of(*load.getFunction());
}

void keep_live_state(Function &item, const value_set &shared, MDNode *access_group,
                     cut_plan &plan) {
  if (plan.order == schedule::independent)
    allocate(plan.item_bytes, plan.item_alignment, record_header_bytes, Align(4));
  const DominatorTree dominators(item);
  recompute_cheap_values(item, dominators, plan.order);
  const SmallVector<Instruction *> definitions(make_pointer_range(instructions(item)));
  for (Instruction *definition : definitions)
    if (const SmallVector<Use *> uses = uses_beyond_a_cut(*definition, dominators); !uses.empty())
      save_value(*definition, uses, shared.contains(definition), access_group, plan);
  move_private_memory(item, plan);
  plan.item_bytes = alignTo(plan.item_bytes, plan.item_alignment);
}

} // namespace tandem::compiler::cpu
