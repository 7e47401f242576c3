#include "compiler/builtins.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace tandem::compiler {

std::optional<builtin> declared_builtin(const llvm::Function &function) {
  llvm::StringRef name = function.getName();
  if (!name.consume_front("__tandem_"))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<builtin>>(name)
      .Case("kernel", builtin::kernel)
      .Case("target", builtin::target)
      .Case("architecture", builtin::architecture)
      .Case("architecture_is_exact", builtin::architecture_is_exact)
      .Case("global_id", builtin::global_id)
      .Case("global_size", builtin::global_size)
      .Case("group_id", builtin::group_id)
      .Case("group_count", builtin::group_count)
      .Case("local_id", builtin::local_id)
      .Case("local_size", builtin::local_size)
      .Case("sub_group_width", builtin::sub_group_width)
      .Case("sub_group_id", builtin::sub_group_id)
      .Case("lane", builtin::lane)
      .Case("group_barrier", builtin::group_barrier)
      .Case("sub_group_barrier", builtin::sub_group_barrier)
      .Case("shuffle", builtin::shuffle)
      .Case("shuffle_xor", builtin::shuffle_xor)
      .Case("ballot", builtin::ballot)
      .Case("local_memory", builtin::local_memory)
      .Case("group_scratch", builtin::group_scratch)
      .Case("group_variable", builtin::group_variable)
      .Case("launch_scratch", builtin::launch_scratch)
      .Case("device_global", builtin::device_global)
      .Case("specialization_constant", builtin::specialization_constant)
      .Case("atomic", builtin::atomic)
      .Case("compare_exchange", builtin::compare_exchange)
      .Case("fence", builtin::fence)
      .Case("approximate", builtin::approximate)
      .Case("wait_for_predecessor", builtin::wait_for_predecessor)
      .Case("release_successor", builtin::release_successor)
      .Default(std::nullopt);
}

std::optional<builtin> called_builtin(const llvm::Value &value) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee ? declared_builtin(*callee) : std::nullopt;
}

std::vector<std::pair<llvm::CallInst *, builtin>> builtin_calls(llvm::Function &function) {
  std::vector<std::pair<llvm::CallInst *, builtin>> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (const auto which = called_builtin(instruction))
      calls.emplace_back(llvm::cast<llvm::CallInst>(&instruction), *which);
  return calls;
}

bool is_collective(builtin which) {
  return which == builtin::group_barrier || which == builtin::sub_group_barrier ||
         which == builtin::shuffle || which == builtin::shuffle_xor || which == builtin::ballot;
}

bool is_inline_ptx(const llvm::Value &value) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&value);
  const auto *code = call ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  return code && code->getAsmString().starts_with("/*ptx*/");
}

} // namespace tandem::compiler
