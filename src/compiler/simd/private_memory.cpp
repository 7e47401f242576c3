#include "compiler/simd/private_memory.hpp"

#include "compiler/builtins.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

constexpr StringLiteral interleaved_mark = "tandem.interleaved";

uint64_t bytes_of(const AllocaInst &variable) {
  return variable.getAllocationSize(variable.getDataLayout())->getFixedValue();
}

uint64_t bytes_accessed(const Instruction &access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

// Adds up what is known, and leaves the rest to run time.
Value *offset_in(IRBuilder<> &builder, AllocaInst &variable, Value *address) {
  if (address == &variable)
    return builder.getInt64(0);
  if (auto *step = dyn_cast<GetElementPtrInst>(address)) {
    Value *before = offset_in(builder, variable, step->getPointerOperand());
    return builder.CreateAdd(before, emitGEPOffset(&builder, variable.getDataLayout(), step,
                                                   /*NoAssumptions=*/true));
  }
  Value *start = builder.CreatePtrToInt(&variable, builder.getInt64Ty());
  return builder.CreateSub(builder.CreatePtrToInt(address, builder.getInt64Ty()), start);
}

// Nothing if the variable's address is used otherwise, or if an access may straddle two pieces of
// its own size.
std::optional<SmallVector<Instruction *>> aligned_accesses(AllocaInst &variable) {
  SmallSetVector<Instruction *, 16> addresses;
  addresses.insert(&variable);
  SmallVector<Instruction *> accesses;
  for (size_t next = 0; next < addresses.size(); ++next) {
    for (const Use &use : addresses[next]->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(user))
        addresses.insert(user);
      else if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1))
        accesses.push_back(user);
      else if (!isa<LifetimeIntrinsic, ICmpInst>(user))
        return std::nullopt;
    }
  }
  for (Instruction *address : addresses)
    for (Value *source : address->operand_values())
      if (source->getType()->isPointerTy() && !addresses.contains(dyn_cast<Instruction>(source)))
        return std::nullopt;
  for (Instruction *access : accesses) {
    const uint64_t bytes = bytes_accessed(*access);
    const Align known =
        std::max(getLoadStoreAlignment(access),
                 getKnownAlignment(getLoadStorePointerOperand(access), variable.getDataLayout()));
    if (!isPowerOf2_64(bytes) || std::min(known, variable.getAlign()).value() < bytes)
      return std::nullopt;
  }
  return accesses;
}

void resize(AllocaInst &variable, uint64_t bytes) {
  variable.setAllocatedType(ArrayType::get(Type::getInt8Ty(variable.getContext()), bytes));
  variable.setOperand(0, ConstantInt::get(variable.getArraySize()->getType(), 1));
  variable.setAlignment(std::max(variable.getAlign(), Align(64)));
}

// Byte `i` of piece `p` of lane `l` goes to (p * lanes + l) * piece + i.
void interleave(AllocaInst &variable, ArrayRef<Instruction *> accesses, Value *lane,
                unsigned lanes) {
  uint64_t piece = 1;
  for (const Instruction *access : accesses)
    piece = std::max(piece, bytes_accessed(*access));
  for (Instruction *access : accesses) {
    IRBuilder<> builder(access);
    Value *offset = offset_in(builder, variable, getLoadStorePointerOperand(access));
    Value *place = builder.CreateMul(lane, builder.getInt64(piece));
    if (bytes_accessed(*access) < piece) {
      place = builder.CreateAdd(place, builder.CreateAnd(offset, piece - 1));
      offset = builder.CreateAnd(offset, -piece);
    }
    place = builder.CreateAdd(builder.CreateMul(offset, builder.getInt64(lanes)), place);
    access->setOperand(isa<StoreInst>(access) ? 1 : 0, builder.CreatePtrAdd(&variable, place));
    setLoadStoreAlignment(access, Align(bytes_accessed(*access)));
    access->setMetadata(interleaved_mark, MDNode::get(access->getContext(), {}));
  }
  resize(variable, alignTo(bytes_of(variable), piece) * lanes);
}

void set_side_by_side(IRBuilder<> &builder, AllocaInst &variable, Value *lane, unsigned lanes) {
  const uint64_t bytes = alignTo(bytes_of(variable), variable.getAlign());
  Value *own = builder.CreatePtrAdd(&variable, builder.CreateMul(lane, builder.getInt64(bytes)));
  variable.replaceUsesWithIf(own, [&](const Use &use) {
    return use.getUser() != own && !isa<LifetimeIntrinsic>(use.getUser());
  });
  resize(variable, bytes * lanes);
}

} // namespace

uint64_t private_bytes(const Function &function) {
  uint64_t bytes = 0;
  for (const Instruction &instruction : function.getEntryBlock())
    if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
      bytes += bytes_of(*variable);
  return bytes;
}

void share_out_private_memory(Function &function, unsigned lanes) {
  BasicBlock &entry = function.getEntryBlock();
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : entry)
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      variables.push_back(variable);
  for (AllocaInst *variable : reverse(variables))
    variable->moveBefore(entry.begin());

  IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  Value *lane = builder.CreateZExt(call_query(builder, builtin::lane), builder.getInt64Ty());
  for (AllocaInst *variable : variables) {
    if (const auto accesses = aligned_accesses(*variable))
      interleave(*variable, *accesses, lane, lanes);
    else
      set_side_by_side(builder, *variable, lane, lanes);
  }
}

bool is_interleaved(const Instruction &access) { return access.hasMetadata(interleaved_mark); }

} // namespace tandem::compiler::simd
