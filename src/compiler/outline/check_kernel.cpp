#include "compiler/outline/check_kernel.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/library_functions.hpp"
#include "compiler/outline/report_error.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

// Each of these returns what completes "a kernel cannot ...", or nothing.

std::string quoted(const GlobalValue &global) { return "'" + demangle(global.getName()) + "'"; }

bool is_throw(StringRef symbol) {
  return symbol == "__cxa_allocate_exception" || symbol == "__cxa_throw" ||
         symbol == "__cxa_rethrow" || (symbol.starts_with("_ZSt") && symbol.contains("__throw_"));
}

bool is_heap_function(StringRef symbol) {
  return is_contained({"_Znw", "_Zna", "_Zdl", "_Zda"}, symbol.take_front(4)) ||
         is_contained({"malloc", "calloc", "realloc", "free"}, symbol);
}

std::string check_assembly(const CallBase &call, const target &where) {
  if (!is_inline_ptx(call))
    return "hold the host's assembly; inline PTX starts with /*ptx*/";
  if (where.family != TANDEM_TARGET_PTX)
    return "run inline PTX here; put it under 'if (__tandem_target() == TANDEM_TARGET_PTX)' or "
           "give the kernel TANDEM_TARGETS(\"ptx\")";
  return "";
}

std::string check_builtin(const CallBase &call, builtin which) {
  if (which == builtin::kernel)
    return "submit another kernel";
  const unsigned literals = which == builtin::atomic ? 2
                            : which == builtin::compare_exchange || which == builtin::approximate
                                ? 1
                                : 0;
  if (!std::all_of(call.arg_begin(), call.arg_begin() + literals, IsaPred<ConstantInt>))
    return "choose the operation or type of " + quoted(*call.getCalledFunction()) + " at run time";
  return "";
}

std::string check_call(const CallBase &call, const target &where) {
  if (call.isInlineAsm())
    return check_assembly(call, where);
  if (const auto which = called_builtin(call))
    return check_builtin(call, *which);
  const auto *callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (!callee)
    return "call through a function pointer or make a virtual call; pass a function object or a "
           "template argument instead";
  if (callee->isTargetIntrinsic() && where.family != TANDEM_TARGET_CPU &&
      !(where.family == TANDEM_TARGET_PTX && callee->getName().starts_with("llvm.nvvm.")) &&
      !(where.family == TANDEM_TARGET_AMDGCN && callee->getName().starts_with("llvm.amdgcn.")))
    return "use the host's instruction " + quoted(*callee);
  if (!callee->isDeclaration())
    return callee->getFunctionType() == call.getFunctionType()
               ? "use recursion, but " + quoted(*callee) + " calls itself"
               : "call " + quoted(*callee) + " as a function of another type";
  if (isa<VAStartInst>(call))
    return "read the arguments of a C-style variadic function; use a parameter pack";
  if (callee->isIntrinsic() || find_library_function(callee->getName()))
    return "";
  if (is_throw(callee->getName()))
    return "throw an exception";
  if (is_heap_function(callee->getName()))
    return "use the heap, as " + quoted(*callee) + " does";
  return "call " + quoted(*callee) +
         (callee->hasFnAttribute("tandem.external")
              ? ", which is not defined as SYCL_EXTERNAL in any object file of this program or "
                "library"
              : ", which is not defined in this file or its headers; declare it SYCL_EXTERNAL");
}

std::string check_globals(const Instruction &instruction) {
  SmallSetVector<const Constant *, 8> reached;
  const auto reach_operands = [&](const User &user) {
    for (const Value *operand : user.operands())
      if (isa<Constant>(operand) && !isa<ConstantData, Function>(operand))
        reached.insert(cast<Constant>(operand));
  };
  reach_operands(instruction);
  for (size_t next = 0; next < reached.size(); ++next) {
    const auto *variable = dyn_cast<GlobalVariable>(reached[next]);
    // An object with virtual functions is harmless until one is called.
    if (variable && variable->getName().starts_with("_ZTV"))
      continue;
    if (variable && (!variable->isConstant() || variable->isThreadLocal()))
      return "use the mutable global " + quoted(*variable) +
             "; make it constexpr, or capture a copy of it";
    if (variable && !variable->hasInitializer())
      return "use the global " + quoted(*variable) +
             ", whose value is not in this file; capture a copy of it";
    reach_operands(*reached[next]);
  }
  return "";
}

template <class Predicate> bool uses_type(const Instruction &instruction, Predicate matches) {
  return matches(instruction.getType()->getScalarType()) ||
         any_of(instruction.operands(),
                [&](const Use &operand) { return matches(operand->getType()->getScalarType()); });
}

bool is_sanitizer_code(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee ? find_library_function(callee->getName()) == library_function::sanitizer_hook
                : instruction.hasMetadata(LLVMContext::MD_nosanitize);
}

std::string check_instruction(const Instruction &instruction, const target &where) {
  if (is_sanitizer_code(instruction))
    return "";
  if (uses_type(instruction, [](Type *type) { return type->isX86_FP80Ty() || type->isFP128Ty(); }))
    return "use long double; use double instead";
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    if (std::string problem = check_call(*call, where); !problem.empty())
      return problem;
  if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
    if (!variable->isStaticAlloca())
      return "have an array whose size is known only at run time; use a local_accessor";
  if (isa<IndirectBrInst>(instruction))
    return "jump to the address of a label; use a switch";
  return check_globals(instruction);
}

} // namespace

bool check_kernel(const kernel &flattened, const target &where) {
  StringSet<> reported;
  SmallPtrSet<const BasicBlock *, 4> throwing;
  for (const Instruction &instruction : instructions(*flattened.entry)) {
    // Building the exception would only repeat the news.
    if (throwing.contains(instruction.getParent()))
      continue;
    const std::string problem = check_instruction(instruction, where);
    if (StringRef(problem).starts_with("throw"))
      throwing.insert(instruction.getParent());
    if (!problem.empty() && reported.insert(problem).second)
      report_error(instruction, "a kernel cannot " + problem + "\n  compiling '" + flattened.name +
                                    "' for " + std::string(where.name));
  }
  return reported.empty();
}

uint32_t type_traits(const kernel &flattened) {
  uint32_t traits = 0;
  for (const Instruction &instruction : instructions(*flattened.entry)) {
    if (uses_type(instruction, [](Type *type) { return type->isHalfTy(); }))
      traits |= TANDEM_KERNEL_USES_FP16;
    if (uses_type(instruction, [](Type *type) { return type->isDoubleTy(); }))
      traits |= TANDEM_KERNEL_USES_FP64;
    const auto which = called_builtin(instruction);
    if (which == builtin::atomic || which == builtin::compare_exchange) {
      const Value *type = instruction.getOperand(which == builtin::atomic ? 1 : 0);
      if (cast<ConstantInt>(type)->getZExtValue() >= TANDEM_ATOMIC_I64)
        traits |= TANDEM_KERNEL_USES_ATOMIC64;
    }
  }
  return traits;
}

} // namespace tandem::compiler
