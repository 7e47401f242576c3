#include "compiler/outline/fold_target.hpp"

#include "compiler/builtins.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

// Bounds the search through wrappers of wrappers, and so ends it in a recursive one.
constexpr unsigned deepest_wrapper = 6;

bool is_target_query(const Value &value) {
  const auto which = called_builtin(value);
  return which == builtin::target || which == builtin::architecture ||
         which == builtin::architecture_is_exact;
}

// A wrapper maps integers to an integer, and calls nothing but target queries and other wrappers.
bool calls_wrapper(const CallBase &call, unsigned depth = 0) {
  const Function *callee = call.getCalledFunction();
  if (!callee || callee->isDeclaration() || !call.getType()->isIntegerTy() ||
      depth == deepest_wrapper ||
      !all_of(call.args(), [](const Use &use) { return use->getType()->isIntegerTy(); }))
    return false;
  bool asks = false;
  for (const Instruction &instruction : instructions(*callee)) {
    const auto *inner = dyn_cast<CallBase>(&instruction);
    if (!inner || isa<IntrinsicInst>(inner))
      continue;
    if (!is_target_query(*inner) && !calls_wrapper(*inner, depth + 1))
      return false;
    asks = true;
  }
  return asks;
}

void inline_wrappers(Function &function) {
  for (unsigned depth = 0; depth < deepest_wrapper; ++depth) {
    SmallVector<CallBase *> calls;
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction); call && calls_wrapper(*call))
        calls.push_back(call);
    if (calls.empty())
      return;
    for (CallBase *call : calls) {
      InlineFunctionInfo info;
      InlineFunction(*call, info);
    }
  }
}

bool replace_queries(Function &function, const target_constants &constants) {
  bool replaced = false;
  for (const auto [call, which] : builtin_calls(function)) {
    if (!is_target_query(*call))
      continue;
    const uint32_t value = which == builtin::target         ? uint32_t{constants.target}
                           : which == builtin::architecture ? constants.architecture
                                                            : constants.architecture_is_exact;
    call->replaceAllUsesWith(ConstantInt::get(call->getType(), value));
    call->eraseFromParent();
    replaced = true;
  }
  return replaced;
}

void promote_integer_variables(Function &function) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      if (variable->getAllocatedType()->isIntegerTy() && isAllocaPromotable(variable))
        variables.push_back(variable);
  DominatorTree dominators(function);
  PromoteMemToReg(variables, dominators);
}

} // namespace

void fold_target(Function &function, const target_constants &constants) {
  inline_wrappers(function);
  if (!replace_queries(function, constants))
    return;
  promote_integer_variables(function);
  for (bool changed = true; changed;) {
    changed = removeUnreachableBlocks(function);
    for (BasicBlock &block : function)
      changed |= SimplifyInstructionsInBlock(&block);
  }
}

} // namespace tandem::compiler
