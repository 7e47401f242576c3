#include "compiler/target/ptx/library_calls.hpp"

#include "compiler/outline/library_functions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::ptx {
namespace {

using namespace llvm;

Value *call_driver(IRBuilder<> &builder, StringRef name, Type *result,
                   ArrayRef<Value *> arguments) {
  const auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(name, FunctionType::get(result, types, false)), arguments);
}

// vprintf takes the arguments as one struct.
Value *print(IRBuilder<> &builder, CallInst &call, unsigned format_index) {
  const SmallVector<Value *> arguments(drop_begin(call.args(), format_index + 1));
  auto *layout = StructType::get(
      call.getContext(), map_to_vector(arguments, [](Value *value) { return value->getType(); }));
  Value *buffer = ConstantPointerNull::get(builder.getPtrTy());
  if (!arguments.empty())
    buffer = new AllocaInst(layout, 0, nullptr, Align(8), "", call.getFunction()->front().begin());
  for (const auto [index, argument] : enumerate(arguments))
    builder.CreateStore(argument, builder.CreateStructGEP(layout, buffer, index));
  return call_driver(builder, "vprintf", builder.getInt32Ty(),
                     {call.getArgOperand(format_index), buffer});
}

Value *fail_assertion(IRBuilder<> &builder, CallInst &call) {
  SmallVector<Value *> arguments(call.args());
  arguments.push_back(builder.getInt64(sizeof(char)));
  return call_driver(builder, "__assertfail", builder.getVoidTy(), arguments);
}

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

Value *replacement(CallInst &call, library_function which) {
  IRBuilder<> builder(&call);
  switch (which) {
  case library_function::compare_memory:
    return compare_memory(builder, call);
  case library_function::complex_multiply:
  case library_function::complex_divide:
    return complex_arithmetic(builder, call, which == library_function::complex_multiply);
  case library_function::print:
    return print(builder, call, 0);
  case library_function::checked_print:
    return print(builder, call, 1);
  case library_function::failed_assertion:
    return fail_assertion(builder, call);
  case library_function::abort:
    return builder.CreateIntrinsic(Intrinsic::trap, {});
  default:
    return nullptr;
  }
}

} // namespace

void lower_library_calls(Function &entry) {
  SmallVector<std::pair<CallInst *, library_function>> calls;
  for (Instruction &instruction : instructions(entry))
    if (auto *call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction())
      if (const auto which = find_library_function(call->getCalledFunction()->getName()))
        calls.emplace_back(call, *which);
  for (const auto [call, which] : calls) {
    if (Value *result = replacement(*call, which)) {
      call->replaceAllUsesWith(result);
      call->eraseFromParent();
    }
  }
}

bool is_driver_function(StringRef symbol) {
  return symbol == "vprintf" || symbol == "__assertfail";
}

} // namespace tandem::compiler::ptx
