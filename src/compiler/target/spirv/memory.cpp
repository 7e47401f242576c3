#include "compiler/target/spirv/memory.hpp"

#include "compiler/outline/run_passes.hpp"
#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/local_memory.hpp"
#include "compiler/target/spirv/back_end.hpp"
#include "compiler/target/spirv/calls.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Target/TargetMachine.h>
#include <tandem/abi/spirv.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

// One instruction lists a constant's elements, and its length is counted in 16 bits.
constexpr uint64_t most_constant_words = 65532;

void expand_constant_expressions(Function &entry) {
  SmallVector<Constant *> expressions;
  for (Instruction &instruction : instructions(entry))
    for (Value *operand : instruction.operands())
      if (auto *expression = dyn_cast<ConstantExpr>(operand))
        expressions.push_back(expression);
  convertUsersOfConstantsToInstructions(expressions, &entry, /*RemoveDeadConstants=*/false,
                                        /*IncludeSelf=*/true);
}

Value *align_up(IRBuilder<> &builder, Value *start, uint64_t alignment) {
  Value *address = builder.CreatePtrToInt(start, builder.getInt64Ty());
  return builder.CreateInBoundsPtrAdd(start,
                                      builder.CreateAnd(builder.CreateNeg(address), alignment - 1));
}

void use_words(AllocaInst &variable) {
  BasicBlock &first = variable.getFunction()->front();
  IRBuilder<> builder(&first, first.begin());
  const uint64_t alignment = variable.getAlign().value();
  const uint64_t padding = alignment > greatest_alignment ? alignment : 0;
  // Drivers lay the work-items' copies side by side, with no gaps that would align them.
  const uint64_t bytes = alignTo(
      std::max<uint64_t>(*variable.getAllocationSize(variable.getDataLayout()), 1) + padding,
      alignment);
  const uint64_t step = std::min<uint64_t>(alignment, 4);
  AllocaInst *words =
      builder.CreateAlloca(ArrayType::get(builder.getIntNTy(8 * step), divideCeil(bytes, step)));
  words->setAlignment(Align(std::min(alignment, greatest_alignment)));
  builder.SetInsertPoint(first.getFirstNonPHIOrDbgOrAlloca());
  variable.replaceAllUsesWith(padding != 0 ? align_up(builder, words, alignment) : words);
  variable.eraseFromParent();
}

Expected<Constant *> as_words(Constant *value, const DataLayout &layout) {
  Type *byte = Type::getInt8Ty(value->getContext());
  const uint64_t bytes = layout.getTypeAllocSize(value->getType());
  if (bytes > 8 * most_constant_words)
    return createStringError("use a constant of " + Twine(bytes) + " bytes, more than " +
                             Twine(8 * most_constant_words) + "; copy it to device memory");
  std::vector<uint64_t> words(divideCeil(std::max<uint64_t>(bytes, 1), 8));
  for (uint64_t offset = 0; offset < bytes; ++offset) {
    Constant *found = ConstantFoldLoadFromConst(value, byte, APInt(64, offset), layout);
    if (!isa_and_present<ConstantInt, UndefValue>(found))
      return createStringError("use a constant that holds addresses or integers of odd widths; "
                               "store indices and standard integers");
    if (auto *known = dyn_cast<ConstantInt>(found))
      words[offset / 8] |= known->getZExtValue() << (offset % 8 * 8);
  }
  return ConstantDataArray::get(value->getContext(), words);
}

Error move_constants(Module &module) {
  for (GlobalVariable &variable : make_early_inc_range(reverse(module.globals()))) {
    variable.removeDeadConstantUsers();
    if (variable.getAddressSpace() != 0 || none_of(variable.users(), IsaPred<Instruction>))
      continue;
    Expected<Constant *> words = as_words(variable.getInitializer(), module.getDataLayout());
    if (!words)
      return words.takeError();
    auto *moved = new GlobalVariable(module, (*words)->getType(), /*isConstant=*/true,
                                     GlobalValue::InternalLinkage, *words, "constant", nullptr,
                                     GlobalValue::NotThreadLocal, gpu::global_space);
    moved->setAlignment(std::max(variable.getPointerAlignment(module.getDataLayout()), Align(8)));
    variable.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(moved, variable.getType()));
  }
  return Error::success();
}

// A builtin takes the variables that lower_maths made for it as they are.
void use_generically(Value &variable, PointerType *generic, BasicBlock::iterator place) {
  auto *cast = new AddrSpaceCastInst(&variable, generic, "", place);
  for (Use &use : make_early_inc_range(variable.uses()))
    if (use.getUser() != cast &&
        (!isa<CallInst>(use.getUser()) || isa<IntrinsicInst>(use.getUser())))
      use.set(cast);
}

void make_pointers_generic(Function &entry) {
  auto *plain = PointerType::getUnqual(entry.getContext());
  auto *generic = PointerType::get(entry.getContext(), generic_space);
  SmallVector<Value *> variables;
  for (Argument &parameter : entry.args())
    if (parameter.getType() == plain)
      variables.push_back(&parameter);
  for (Instruction &instruction : instructions(entry)) {
    if (isa<AllocaInst>(instruction))
      variables.push_back(&instruction);
    else if (instruction.getType() == plain)
      instruction.mutateType(generic);
    for (Use &operand : instruction.operands())
      if (operand->getType() == plain && isa<ConstantData>(operand))
        operand.set(ConstantPointerNull::get(generic));
  }
  for (Value *variable : variables)
    use_generically(*variable, generic, entry.front().getFirstNonPHIOrDbgOrAlloca());
  for (Instruction &instruction : instructions(entry))
    if (auto *copy = dyn_cast<MemCpyInst>(&instruction))
      copy->setCalledFunction(Intrinsic::getOrInsertDeclaration(
          entry.getParent(), Intrinsic::memcpy,
          {copy->getRawDest()->getType(), copy->getRawSource()->getType(),
           copy->getLength()->getType()}));
}

} // namespace

void use_local_parameter(Function &entry) {
  GlobalVariable *array = entry.getParent()->getNamedGlobal(gpu::launch_local_memory);
  if (!array)
    return;
  convertUsersOfConstantsToInstructions(array);
  IRBuilder<> builder(&entry.front(), entry.front().begin());
  array->replaceAllUsesWith(
      align_up(builder, entry.getArg(TANDEM_SPIRV_LOCAL_MEMORY), TANDEM_LOCAL_ALIGNMENT));
  array->eraseFromParent();
}

void name_local_variables(Function &entry) {
  for (GlobalVariable &variable : entry.getParent()->globals())
    if (variable.getAddressSpace() == gpu::local_space)
      variable.setName(entry.getName() + "." + variable.getName().str());
}

void protect_partial_fills(Function &entry) {
  const auto is_inside_variable = [](const Value *address) {
    return !isa<AllocaInst>(address) && isa<AllocaInst>(getUnderlyingObject(address));
  };
  for (Instruction &instruction : instructions(entry)) {
    if (auto *fill = dyn_cast<MemSetInst>(&instruction);
        fill && is_inside_variable(fill->getRawDest()))
      fill->setVolatile(ConstantInt::getTrue(entry.getContext()));
    auto *store = dyn_cast<StoreInst>(&instruction);
    if (store && is_inside_variable(store->getPointerOperand()) &&
        isBytewiseValue(store->getValueOperand(), entry.getDataLayout()))
      store->setVolatile(true);
  }
}

void use_byte_offsets(Function &entry) {
  expand_constant_expressions(entry);
  const DataLayout &layout = entry.getDataLayout();
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    if (auto *variable = dyn_cast<AllocaInst>(&instruction)) {
      use_words(*variable);
    } else if (auto *address = dyn_cast<GetElementPtrInst>(&instruction);
               address && !address->getType()->isVectorTy()) {
      IRBuilder<> builder(address);
      address->replaceAllUsesWith(builder.CreatePtrAdd(address->getPointerOperand(),
                                                       emitGEPOffset(&builder, layout, address), "",
                                                       address->getNoWrapFlags()));
      address->eraseFromParent();
    }
  }
}

Error assign_address_spaces(Function &entry) {
  Module &module = *entry.getParent();
  expand_constant_expressions(entry);
  if (Error problem = move_constants(module))
    return problem;
  expand_constant_expressions(entry);
  make_pointers_generic(entry);
  module.setDataLayout(machine().createDataLayout());
  run_passes(module, "globaldce,function(infer-address-spaces)", &machine());
  return Error::success();
}

void use_integers_for_stored_pointers(Function &entry) {
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    IRBuilder<NoFolder> builder(&instruction);
    if (isa<LoadInst>(instruction) && instruction.getType()->isPointerTy()) {
      Instruction *bits = instruction.clone();
      bits->mutateType(builder.getInt64Ty());
      instruction.replaceAllUsesWith(
          builder.CreateIntToPtr(builder.Insert(bits), instruction.getType()));
      instruction.eraseFromParent();
    } else if (isa<StoreInst, ICmpInst>(instruction) &&
               instruction.getOperand(0)->getType()->isPointerTy()) {
      for (Use &operand : drop_end(instruction.operands(), isa<StoreInst>(instruction) ? 1 : 0))
        operand.set(builder.CreatePtrToInt(operand, builder.getInt64Ty()));
    }
  }
  expand_constant_expressions(entry);
}

} // namespace tandem::compiler::spirv
