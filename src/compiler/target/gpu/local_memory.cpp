#include "compiler/target/gpu/local_memory.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/report_error.hpp"
#include "compiler/target/gpu/entry.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::gpu {
namespace {

using namespace llvm;

constexpr uint32_t most_static_bytes = 48 * 1024;

// An array of no bytes stands for the memory whose size the launch gives.
void replace_by_array(ArrayRef<CallInst *> calls, StringRef name, uint64_t bytes,
                      uint32_t alignment) {
  if (calls.empty())
    return;
  Module &module = *calls.front()->getModule();
  auto *type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto *array =
      new GlobalVariable(module, type, /*isConstant=*/false,
                         bytes ? GlobalValue::InternalLinkage : GlobalValue::ExternalLinkage,
                         bytes ? UndefValue::get(type) : nullptr, name, nullptr,
                         GlobalValue::NotThreadLocal, local_space);
  array->setAlignment(Align(alignment));
  for (CallInst *call : calls) {
    call->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(array, call->getType()));
    call->eraseFromParent();
  }
}

} // namespace

std::optional<uint32_t> lower_local_memory(Function &entry, const kernel &flattened) {
  const std::vector<CallInst *> scratch = calls_to(entry, builtin::group_scratch);
  uint64_t bytes = 0;
  for (const CallInst *call : scratch) {
    const auto *size = dyn_cast<ConstantInt>(call->getArgOperand(0));
    if (!size || size->getZExtValue() > most_static_bytes) {
      report_error(*calls_to(*flattened.entry, builtin::group_scratch).front(),
                   "the size of a group's scratch memory must be a constant of at most " +
                       Twine(most_static_bytes) + " bytes; use a local_accessor instead");
      return std::nullopt;
    }
    bytes = std::max({bytes, size->getZExtValue(), uint64_t{1}});
  }
  const std::vector<CallInst *> launch = calls_to(entry, builtin::local_memory);
  replace_by_array(scratch, "group_scratch", bytes, scratch_alignment);
  replace_by_array(launch, launch_local_memory, 0, TANDEM_LOCAL_ALIGNMENT);
  return launch.empty() ? bytes : alignTo(bytes, uint64_t{TANDEM_LOCAL_ALIGNMENT});
}

} // namespace tandem::compiler::gpu
