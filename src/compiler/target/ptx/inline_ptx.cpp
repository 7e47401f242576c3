#include "compiler/target/ptx/inline_ptx.hpp"

#include "compiler/builtins.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::ptx {
namespace {

using namespace llvm;

std::string register_class(Type *type, const DataLayout &layout) {
  if (type->isFloatTy())
    return "f";
  if (type->isDoubleTy())
    return "d";
  const uint64_t bits = layout.getTypeSizeInBits(type);
  return bits > 64 ? "q" : bits > 32 ? "l" : bits > 16 ? "r" : "h";
}

// For x86, clang escapes the three characters that separate its assembly dialects.
std::string restore_braces(StringRef escaped) {
  std::string text;
  while (!escaped.empty()) {
    if (escaped.consume_front("$(")) {
      text += '{';
    } else if (escaped.consume_front("$)")) {
      text += '}';
    } else if (escaped.consume_front("$|")) {
      text += '|';
    } else {
      const size_t length = escaped.starts_with("$$") ? 2 : 1;
      text += escaped.take_front(length);
      escaped = escaped.drop_front(length);
    }
  }
  return text;
}

std::string convert_constraints(const CallInst &call, StringRef host) {
  const DataLayout &layout = call.getDataLayout();
  SmallVector<std::string> converted;
  unsigned outputs = 0;
  unsigned inputs = 0;
  for (const StringRef constraint : split(host, ',')) {
    if (constraint.empty() || (constraint.starts_with("~") && constraint != "~{memory}"))
      continue;
    Type *type = nullptr;
    if (constraint.starts_with("=") && !constraint.contains('*'))
      type = call.getType()->isStructTy() ? call.getType()->getStructElementType(outputs++)
                                          : call.getType();
    else if (!constraint.starts_with("~"))
      type = call.getArgOperand(inputs++)->getType();
    const bool is_register = constraint.ltrim("=&") == "r";
    converted.push_back(is_register ? constraint.drop_back().str() + register_class(type, layout)
                                    : constraint.str());
  }
  return join(converted, ",");
}

} // namespace

void lower_inline_ptx(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    if (!is_inline_ptx(instruction))
      continue;
    auto &call = cast<CallInst>(instruction);
    const auto &host = *cast<InlineAsm>(call.getCalledOperand());
    const StringRef text = host.getAsmString().split("*/").second.ltrim();
    call.setCalledOperand(InlineAsm::get(host.getFunctionType(), restore_braces(text),
                                         convert_constraints(call, host.getConstraintString()),
                                         host.hasSideEffects()));
  }
}

CallInst *emit_ptx(IRBuilder<> &builder, Type *result, const Twine &text,
                   ArrayRef<Value *> operands) {
  const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
  std::string constraints = result->isVoidTy() ? "" : "=" + register_class(result, layout) + ",";
  SmallVector<Type *> types;
  for (const Value *operand : operands) {
    types.push_back(operand->getType());
    constraints += register_class(operand->getType(), layout) + ",";
  }
  return builder.CreateCall(InlineAsm::get(FunctionType::get(result, types, false), text.str(),
                                           constraints + "~{memory}", /*hasSideEffects=*/true),
                            operands);
}

} // namespace tandem::compiler::ptx
