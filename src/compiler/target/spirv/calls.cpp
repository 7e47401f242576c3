#include "compiler/target/spirv/calls.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

std::string mangle(Type *type, Type *pointee) {
  if (type->isPointerTy()) {
    const unsigned space = type->getPointerAddressSpace();
    return (space == 0 ? "P" : "PU3AS" + std::to_string(space)) + mangle(pointee, nullptr);
  }
  if (type->isFloatingPointTy())
    return type->isFloatTy() ? "f" : "d";
  return type->isIntegerTy(64) ? "l" : "i";
}

} // namespace

Value *scope_operand(IRBuilder<> &builder, scope reach) {
  return builder.getInt32(static_cast<uint32_t>(reach));
}

Value *semantics_operand(IRBuilder<> &builder, AtomicOrdering order) {
  constexpr uint32_t local_and_global_memory = 0x100 | 0x200;
  switch (order) {
  case AtomicOrdering::Acquire:
    return builder.getInt32(0x2 | local_and_global_memory);
  case AtomicOrdering::Release:
    return builder.getInt32(0x4 | local_and_global_memory);
  case AtomicOrdering::AcquireRelease:
    return builder.getInt32(0x8 | local_and_global_memory);
  case AtomicOrdering::SequentiallyConsistent:
    return builder.getInt32(0x10 | local_and_global_memory);
  default:
    return builder.getInt32(0);
  }
}

CallInst *call_builtin(IRBuilder<> &builder, StringRef name, Type *result,
                       ArrayRef<Value *> arguments, Type *pointee) {
  const auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
  std::string symbol = "_Z" + std::to_string(name.size()) + name.str();
  for (Type *type : types)
    symbol += mangle(type, pointee);
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol, FunctionType::get(result, types, false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  call->setDoesNotThrow();
  return call;
}

CallInst *call_pure_builtin(IRBuilder<> &builder, StringRef name, Type *result,
                            ArrayRef<Value *> arguments) {
  CallInst *call = call_builtin(builder, name, result, arguments);
  call->setDoesNotAccessMemory();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

} // namespace tandem::compiler::spirv
