#include "compiler/target/spirv/back_end.hpp"

#include "base/child_process.hpp"
#include "compiler/outline/default_rounding.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/target/gpu/back_end.hpp"
#include "compiler/target/spirv/integers.hpp"
#include "compiler/target/spirv/intrinsics.hpp"
#include "compiler/target/spirv/tiles.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <cstdlib>

// LLVM exports it, but does not install its header.
extern "C" bool SPIRVTranslate(llvm::Module *module, std::string &binary, std::string &error,
                               const std::vector<std::string> &extensions,
                               llvm::CodeGenOptLevel level, llvm::Triple triple);

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

Error check_type(Type *type) {
  if (type->isBFloatTy())
    return createStringError("use __bf16; use sycl::ext::oneapi::bfloat16");
  if (!type->isVectorTy() && !type->isAggregateType() && !is_odd_integer(type))
    return Error::success();
  std::string name;
  raw_string_ostream(name) << *type;
  return createStringError("use the type '" + name + "' in this way");
}

Error check(const Instruction &instruction) {
  if (is_part_of_product(instruction))
    return Error::success();
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction); call && !is_native(*call))
    return createStringError("use '" + call->getCalledFunction()->getName() + "'");
  for (const Value *operand : instruction.operands())
    if (Error problem = check_type(operand->getType()))
      return problem;
  return check_type(instruction.getType());
}

// SPIR-V has no poison, and so needs no freeze. The back end would turn hints into decorations that
// need extensions.
void keep_only_meaning(Instruction &instruction) {
  for (Use &operand : instruction.operands())
    if (isa<UndefValue>(operand))
      operand.set(Constant::getNullValue(operand->getType()));
  instruction.dropUnknownNonDebugMetadata();
  instruction.setName("");
  if (isa<LoadInst, StoreInst>(instruction))
    setLoadStoreAlignment(&instruction,
                          std::min(getLoadStoreAlignment(&instruction), Align(greatest_alignment)));
  if (isa<FPMathOperator>(instruction))
    instruction.copyFastMathFlags(FastMathFlags());
  if (isa<FreezeInst>(instruction)) {
    instruction.replaceAllUsesWith(instruction.getOperand(0));
    instruction.eraseFromParent();
  }
}

// The back end merges a cast of a cast too, but may then give an instruction operands of two
// widths.
void merge_casts(Instruction &second) {
  const auto resizes = IsaPred<TruncInst, ZExtInst, SExtInst>;
  if (!resizes(&second) || !resizes(second.getOperand(0)))
    return;
  auto &first = *cast<Instruction>(second.getOperand(0));
  IRBuilder<> builder(&second);
  Value *merged =
      builder.CreateIntCast(first.getOperand(0), second.getType(), isa<SExtInst>(first));
  const unsigned kept = first.getType()->getIntegerBitWidth(),
                 bits = second.getType()->getIntegerBitWidth();
  if (isa<SExtInst>(second) && isa<TruncInst>(first))
    merged = builder.CreateAShr(builder.CreateShl(merged, bits - kept), bits - kept);
  else if (isa<ZExtInst>(second) && !isa<ZExtInst>(first))
    merged = builder.CreateAnd(merged, APInt::getLowBitsSet(bits, kept));
  second.replaceAllUsesWith(merged);
  second.eraseFromParent();
}

// Sends the binary, or else the reason. It skips the destructors of clang's copy.
[[noreturn]] void translate(Module &module, message_sender send) {
  remove_fatal_error_handler();
  install_fatal_error_handler(
      [](void *sender, const char *reason, bool) {
        (*static_cast<message_sender *>(sender))(reason);
        std::_Exit(EXIT_FAILURE);
      },
      &send);
  std::string binary, error;
  raw_string_ostream reason(error);
  const bool succeeded = !verifyModule(module, &reason) &&
                         SPIRVTranslate(&module, binary, error, {"SPV_INTEL_subgroups"},
                                        CodeGenOptLevel::None, module.getTargetTriple());
  send(succeeded ? binary : error);
  std::_Exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

// The back end keeps the ids of a module's blocks in a static table, and reuses them in later
// modules. Only a new process starts with an empty one.
Expected<std::string> translate_in_child(Module &module) try {
  const child_outcome outcome = run_in_child(
      [&](const message_sender &send) { translate(module, send); }, std::chrono::hours(1));
  if (outcome.failure.empty())
    return outcome.messages.at(0);
  return createStringError("be compiled, as LLVM's back end fails on it: " +
                           (outcome.messages.empty() ? outcome.failure : outcome.messages.front()));
} catch (const std::exception &problem) {
  reportFatalUsageError("cannot write SPIR-V: " + Twine(problem.what()));
}

} // namespace

TargetMachine &machine() {
  static TargetMachine *const instance = [] {
    const Triple triple(target_triple);
    return gpu::back_end_for(triple).createTargetMachine(triple, "", "", TargetOptions(),
                                                         std::nullopt);
  }();
  return *instance;
}

Expected<std::string> emit(Function &entry) {
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    if (Error problem = check(instruction))
      return problem;
    keep_only_meaning(instruction);
  }
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&entry))
    for_each(make_early_inc_range(*block), merge_casts);
  Module &module = *entry.getParent();
  run_passes(module, "function(dce),globaldce");
  // Without this, no product and sum may fuse.
  if (!entry.hasFnAttribute(no_contraction))
    module.getOrInsertNamedMetadata("opencl.enable.FP_CONTRACT");
  return translate_in_child(module);
}

} // namespace tandem::compiler::spirv
