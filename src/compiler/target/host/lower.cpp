#include "compiler/target/host/lower.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/fold_target.hpp"
#include "compiler/target/cpu/portable_builtins.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

// Callers go first: a wrapper that is already folded no longer shows that it asks for the target.
void fold_for_host(Module &module) {
  SetVector<Function *> askers;
  for (Function &function : module)
    if (const auto which = declared_builtin(function); which == builtin::target ||
                                                       which == builtin::architecture ||
                                                       which == builtin::architecture_is_exact)
      askers.insert(&function);
  for (size_t next = 0; next < askers.size(); ++next)
    if (askers[next]->getReturnType()->isIntegerTy())
      for (User *user : askers[next]->users())
        if (auto *call = dyn_cast<CallBase>(user))
          askers.insert(call->getFunction());
  for (Function *function : reverse(askers))
    fold_target(*function, {});
}

} // namespace

void lower_for_host(Module &module) {
  fold_for_host(module);
  for (Function &function : module) {
    if (!builtin_calls(function).empty())
      lower_portable_builtins(function);
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      if (!called_builtin(instruction) && !is_inline_ptx(instruction))
        continue;
      if (!instruction.getType()->isVoidTy())
        instruction.replaceAllUsesWith(Constant::getNullValue(instruction.getType()));
      instruction.eraseFromParent();
    }
  }
  for (Function &function : make_early_inc_range(module))
    if (declared_builtin(function) && function.use_empty())
      function.eraseFromParent();
}

} // namespace tandem::compiler
