#include "compiler/outline/wide_copies.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

constexpr unsigned chunk_bytes = 16;
constexpr unsigned chunk_words = 4;
constexpr unsigned longest_copy = 256;
// Marks the accesses made here: inlining may yet show that their memory is a variable too.
constexpr StringLiteral chunk_mark = "tandem.chunk";

bool is_variable(const Value *address) { return isa<AllocaInst>(getUnderlyingObject(address)); }

Value *load_chunk(IRBuilder<> &builder, Value *address) {
  Type *word = builder.getInt32Ty();
  auto *type = FixedVectorType::get(word, chunk_words);
  if (!is_variable(address)) {
    LoadInst *load = builder.CreateAlignedLoad(type, address, Align(chunk_bytes));
    load->setMetadata(chunk_mark, MDNode::get(builder.getContext(), {}));
    return load;
  }
  Value *chunk = PoisonValue::get(type);
  for (unsigned index = 0; index < chunk_words; ++index)
    chunk = builder.CreateInsertElement(
        chunk, builder.CreateLoad(word, builder.CreateConstInBoundsGEP1_32(word, address, index)),
        index);
  return chunk;
}

void store_chunk(IRBuilder<> &builder, Value *chunk, Value *address) {
  if (!is_variable(address)) {
    builder.CreateAlignedStore(chunk, address, Align(chunk_bytes))
        ->setMetadata(chunk_mark, MDNode::get(builder.getContext(), {}));
    return;
  }
  for (unsigned index = 0; index < chunk_words; ++index)
    builder.CreateStore(builder.CreateExtractElement(chunk, index),
                        builder.CreateConstInBoundsGEP1_32(builder.getInt32Ty(), address, index));
}

bool is_wide(const MemCpyInst &copy) {
  const auto *length = dyn_cast<ConstantInt>(copy.getLength());
  const auto fits = [](const Value *address, MaybeAlign alignment) {
    return alignment.valueOrOne() >= (is_variable(address) ? 4 : chunk_bytes);
  };
  return length && length->getZExtValue() % chunk_bytes == 0 &&
         length->getZExtValue() <= longest_copy && !copy.isVolatile() &&
         fits(copy.getRawDest(), copy.getDestAlign()) &&
         fits(copy.getRawSource(), copy.getSourceAlign());
}

void expand(MemCpyInst &copy) {
  IRBuilder<> builder(&copy);
  const auto chunk_address = [&](Value *base, uint64_t index) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, index * chunk_bytes);
  };
  SmallVector<Value *> chunks(cast<ConstantInt>(copy.getLength())->getZExtValue() / chunk_bytes);
  for (auto [index, chunk] : enumerate(chunks))
    chunk = load_chunk(builder, chunk_address(copy.getRawSource(), index));
  for (auto [index, chunk] : enumerate(chunks))
    store_chunk(builder, chunk, chunk_address(copy.getRawDest(), index));
  copy.eraseFromParent();
}

void split_into_words(Instruction &access) {
  IRBuilder<> builder(&access);
  Value *address = getLoadStorePointerOperand(&access);
  if (auto *store = dyn_cast<StoreInst>(&access))
    store_chunk(builder, store->getValueOperand(), address);
  else
    access.replaceAllUsesWith(load_chunk(builder, address));
  access.eraseFromParent();
}

} // namespace

bool keep_copies_wide(Function &function) {
  const unsigned mark = function.getContext().getMDKindID(chunk_mark);
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *copy = dyn_cast<MemCpyInst>(&instruction)) {
      if (is_wide(*copy) && is_variable(copy->getRawDest()) != is_variable(copy->getRawSource())) {
        expand(*copy);
        changed = true;
      }
    } else if (instruction.hasMetadata(mark) &&
               is_variable(getLoadStorePointerOperand(&instruction))) {
      split_into_words(instruction);
      changed = true;
    }
  }
  return changed;
}

void widen_remaining_copies(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *copy = dyn_cast<MemCpyInst>(&instruction))
      if (is_wide(*copy) && !is_variable(copy->getRawDest()) && !is_variable(copy->getRawSource()))
        expand(*copy);
}

} // namespace tandem::compiler
