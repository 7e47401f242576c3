#include "compiler/target/gpu/library_calls.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::gpu {
namespace {

using namespace llvm;

Value *compare_memory(IRBuilder<> &builder, CallInst &call) {
  BasicBlock *before = call.getParent();
  BasicBlock *after = before->splitBasicBlock(&call);
  auto *test = BasicBlock::Create(call.getContext(), "", call.getFunction(), after);
  auto *step = BasicBlock::Create(call.getContext(), "", call.getFunction(), after);
  before->getTerminator()->setSuccessor(0, test);

  builder.SetInsertPoint(test);
  PHINode *index = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.CreateCondBr(builder.CreateICmpULT(index, call.getArgOperand(2)), step, after);

  builder.SetInsertPoint(step);
  const auto byte = [&](unsigned side) {
    Value *address = builder.CreatePtrAdd(call.getArgOperand(side), index);
    return builder.CreateZExt(builder.CreateLoad(builder.getInt8Ty(), address), call.getType());
  };
  Value *left = byte(0);
  Value *difference = builder.CreateSub(left, byte(1));
  index->addIncoming(builder.getInt64(0), before);
  index->addIncoming(builder.CreateNUWAdd(index, builder.getInt64(1)), step);
  builder.CreateCondBr(builder.CreateIsNull(difference), test, after);

  builder.SetInsertPoint(&call);
  PHINode *result = builder.CreatePHI(call.getType(), 2);
  result->addIncoming(builder.getInt32(0), test);
  result->addIncoming(difference, step);
  return result;
}

struct complex_value {
  Value *real;
  Value *imaginary;
};

complex_value multiply(IRBuilder<> &builder, complex_value x, complex_value y) {
  Value *real = builder.CreateFMul(x.real, y.real);
  Value *imaginary = builder.CreateFMul(x.real, y.imaginary);
  return {builder.CreateFSub(real, builder.CreateFMul(x.imaginary, y.imaginary)),
          builder.CreateFAdd(imaginary, builder.CreateFMul(x.imaginary, y.real))};
}

// Scaling the divisor by its larger part keeps its squared magnitude from overflowing.
complex_value divide(IRBuilder<> &builder, complex_value x, complex_value y) {
  Value *real_size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, y.real);
  Value *scale =
      builder.CreateMaxNum(real_size, builder.CreateUnaryIntrinsic(Intrinsic::fabs, y.imaginary));
  const complex_value conjugate{builder.CreateFDiv(y.real, scale),
                                builder.CreateFDiv(builder.CreateFNeg(y.imaginary), scale)};
  const complex_value numerator = multiply(builder, x, conjugate);
  Value *denominator = multiply(builder, y, conjugate).real;
  return {builder.CreateFDiv(numerator.real, denominator),
          builder.CreateFDiv(numerator.imaginary, denominator)};
}

// Unlike C's Annex G, this does not recover an infinity from a result that is NaN in both parts.
Value *complex_arithmetic(IRBuilder<> &builder, CallInst &call, bool is_product) {
  const complex_value x{call.getArgOperand(0), call.getArgOperand(1)};
  const complex_value y{call.getArgOperand(2), call.getArgOperand(3)};
  const complex_value result = is_product ? multiply(builder, x, y) : divide(builder, x, y);
  Value *pair = PoisonValue::get(call.getType());
  if (call.getType()->isVectorTy())
    return builder.CreateInsertElement(builder.CreateInsertElement(pair, result.real, uint64_t{0}),
                                       result.imaginary, 1);
  return builder.CreateInsertValue(builder.CreateInsertValue(pair, result.real, 0),
                                   result.imaginary, 1);
}

Value *portable_replacement(CallInst &call, library_function which) {
  IRBuilder<> builder(&call);
  if (which == library_function::compare_memory)
    return compare_memory(builder, call);
  if (which == library_function::complex_multiply || which == library_function::complex_divide)
    return complex_arithmetic(builder, call, which == library_function::complex_multiply);
  return nullptr;
}

} // namespace

void lower_library_calls(Function &entry, library_replacer replacement) {
  SmallVector<std::pair<CallInst *, library_function>> calls;
  for (Instruction &instruction : instructions(entry))
    if (auto *call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction())
      if (const auto which = find_library_function(call->getCalledFunction()->getName()))
        calls.emplace_back(call, *which);
  for (const auto [call, which] : calls) {
    Value *result = portable_replacement(*call, which);
    if (!result)
      result = replacement(*call, which);
    if (result) {
      call->replaceAllUsesWith(result);
      call->eraseFromParent();
    }
  }
}

} // namespace tandem::compiler::gpu
