#include "compiler/target/ptx/library_calls.hpp"

#include "compiler/target/gpu/library_calls.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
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

Value *replacement(CallInst &call, library_function which) {
  IRBuilder<> builder(&call);
  switch (which) {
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

void lower_library_calls(Function &entry) { gpu::lower_library_calls(entry, replacement); }

} // namespace tandem::compiler::ptx
