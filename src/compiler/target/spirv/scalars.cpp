#include "compiler/target/spirv/scalars.hpp"

#include "compiler/outline/run_passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

using path = SmallVector<unsigned>;
using field_visitor = function_ref<void(const path &, Type *, uint64_t offset)>;

void visit_fields(Type *type, const DataLayout &layout, field_visitor visit,
                  const path &prefix = {}, uint64_t offset = 0) {
  if (!type->isAggregateType())
    return visit(prefix, type, offset);
  auto *record = dyn_cast<StructType>(type);
  const unsigned count = record ? record->getNumElements() : type->getArrayNumElements();
  for (unsigned index = 0; index < count; ++index) {
    Type *field = ExtractValueInst::getIndexedType(type, index);
    path longer = prefix;
    longer.push_back(index);
    visit_fields(field, layout, visit, longer,
                 offset + (record ? layout.getStructLayout(record)->getElementOffset(index)
                                  : layout.getTypeAllocSize(field) * index));
  }
}

Value *field_of_phi(PHINode &phi, const path &indices, Type *type) {
  PHINode *field = PHINode::Create(type, phi.getNumIncomingValues(), "", phi.getIterator());
  for (const auto [value, block] : zip(phi.incoming_values(), phi.blocks())) {
    const int earlier = field->getBasicBlockIndex(block); // a switch may come here twice
    field->addIncoming(earlier >= 0
                           ? field->getIncomingValue(earlier)
                           : IRBuilder<>(block->getTerminator()).CreateExtractValue(value, indices),
                       block);
  }
  return field;
}

// The same instruction, for one field.
Value *for_field(IRBuilder<> &builder, Instruction &whole, const path &indices, Type *type,
                 uint64_t offset) {
  const auto operand = [&](unsigned index) {
    return builder.CreateExtractValue(whole.getOperand(index), indices);
  };
  if (auto *phi = dyn_cast<PHINode>(&whole))
    return field_of_phi(*phi, indices, type);
  if (isa<FreezeInst>(whole))
    return builder.CreateFreeze(operand(0));
  if (isa<SelectInst>(whole)) {
    Value *if_true = operand(1);
    return builder.CreateSelect(whole.getOperand(0), if_true, operand(2));
  }
  Value *address = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(),
                                                      getLoadStorePointerOperand(&whole), offset);
  const Align alignment = commonAlignment(getLoadStoreAlignment(&whole), offset);
  if (isa<LoadInst>(whole))
    return builder.CreateAlignedLoad(type, address, alignment, whole.isVolatile());
  return builder.CreateAlignedStore(operand(0), address, alignment, whole.isVolatile());
}

void split_aggregate(Instruction &whole, Type *type) {
  IRBuilder<> builder(whole.getParent(), isa<PHINode>(whole)
                                             ? whole.getParent()->getFirstInsertionPt()
                                             : whole.getIterator());
  Value *rebuilt = PoisonValue::get(type);
  visit_fields(type, whole.getDataLayout(), [&](const path &indices, Type *field, uint64_t offset) {
    Value *part = for_field(builder, whole, indices, field, offset);
    if (!isa<StoreInst>(whole))
      rebuilt = builder.CreateInsertValue(rebuilt, part, indices);
  });
  if (!isa<StoreInst>(whole))
    whole.replaceAllUsesWith(rebuilt);
  whole.eraseFromParent();
}

Value *to_integer(IRBuilder<> &builder, Value *value, IntegerType *bits) {
  auto *vector = dyn_cast<FixedVectorType>(value->getType());
  if (!vector)
    return builder.CreateBitCast(value, bits);
  const unsigned step = vector->getScalarSizeInBits();
  Value *joined = ConstantInt::get(bits, 0);
  for (const uint64_t index : seq(vector->getNumElements())) {
    Value *element =
        builder.CreateBitCast(builder.CreateExtractElement(value, index), builder.getIntNTy(step));
    joined = builder.CreateOr(builder.CreateShl(builder.CreateZExt(element, bits), index * step),
                              joined);
  }
  return joined;
}

Value *from_integer(IRBuilder<> &builder, Value *bits, Type *type) {
  auto *vector = dyn_cast<FixedVectorType>(type);
  if (!vector)
    return builder.CreateBitCast(bits, type);
  const unsigned step = vector->getScalarSizeInBits();
  Value *elements = PoisonValue::get(vector);
  for (const uint64_t index : seq(vector->getNumElements())) {
    Value *element =
        builder.CreateTrunc(builder.CreateLShr(bits, index * step), builder.getIntNTy(step));
    elements = builder.CreateInsertElement(
        elements, builder.CreateBitCast(element, vector->getElementType()), index);
  }
  return elements;
}

// LLVM's scalariser leaves casts that regroup bits.
void split_cast(BitCastInst &cast) {
  Type *from = cast.getSrcTy(), *to = cast.getDestTy();
  if (from->isVectorTy() == to->isVectorTy() &&
      from->getScalarSizeInBits() == to->getScalarSizeInBits())
    return;
  IRBuilder<> builder(&cast);
  // One poisoned element would otherwise spoil the others.
  Value *source = builder.CreateFreeze(cast.getOperand(0));
  cast.replaceAllUsesWith(from_integer(
      builder, to_integer(builder, source, builder.getIntNTy(from->getPrimitiveSizeInBits())), to));
  cast.eraseFromParent();
}

} // namespace

void split_aggregates(Function &entry) {
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    Type *type =
        isa<StoreInst>(instruction) ? getLoadStoreType(&instruction) : instruction.getType();
    if (type->isAggregateType() &&
        isa<LoadInst, StoreInst, PHINode, SelectInst, FreezeInst>(instruction))
      split_aggregate(instruction, type);
  }
  run_passes(entry, "instsimplify,dce");
}

void split_vectors(Function &entry) {
  run_passes(entry, "expand-reductions");
  for (Instruction &instruction : make_early_inc_range(instructions(entry)))
    if (auto *cast = dyn_cast<BitCastInst>(&instruction))
      split_cast(*cast);
  run_passes(entry, "scalarizer<load-store>,instsimplify,dce");
}

} // namespace tandem::compiler::spirv
