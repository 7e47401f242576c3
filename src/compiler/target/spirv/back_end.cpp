#include "compiler/target/spirv/back_end.hpp"

#include "compiler/outline/run_passes.hpp"
#include "compiler/target/spirv/integers.hpp"
#include "compiler/target/spirv/intrinsics.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Target/TargetMachine.h>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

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

// The parent reads a letter that tells how it went, and then the binary or the reason.
constexpr char succeeded = 'S', failed = 'F';

[[noreturn]] void answer(int descriptor, char verdict, StringRef bytes) {
  raw_fd_ostream(descriptor, /*shouldClose=*/false) << verdict << bytes;
  _exit(0);
}

[[noreturn]] void translate(Module &module, int descriptor) {
  // Clang's handlers would carry on compiling in this copy of it.
  for (const int crash : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    signal(crash, SIG_DFL);
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *data, const char *reason,
                                 bool) { answer(*static_cast<int *>(data), failed, reason); },
                              &descriptor);
  std::string binary, error;
  raw_string_ostream reason(error);
  if (verifyModule(module, &reason) ||
      !SPIRVTranslate(&module, binary, error, {"SPV_INTEL_subgroups"}, CodeGenOptLevel::None,
                      module.getTargetTriple()))
    answer(descriptor, failed, error);
  answer(descriptor, succeeded, binary);
}

// The back end keeps the ids of a module's blocks in a static table, and reuses them in later
// modules. Only a new process starts with an empty one.
Expected<std::string> translate_in_child(Module &module) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    reportFatalUsageError("cannot start a process to write SPIR-V: " +
                          Twine(errnoAsErrorCode().message()));
  if (child == 0) {
    close(ends[0]);
    translate(module, ends[1]);
  }
  close(ends[1]);
  SmallString<0> reply;
  const bool is_cut = errorToBool(sys::fs::readNativeFileToEOF(ends[0], reply));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (is_cut || status != 0 || reply.empty())
    return createStringError("be compiled, as LLVM's back end crashes on it");
  if (reply.front() != succeeded)
    return createStringError("be compiled, as LLVM's back end fails on it: " + reply.substr(1));
  return reply.substr(1).str();
}

} // namespace

TargetMachine &machine() {
  static TargetMachine *const instance = [] {
    const Triple triple(target_triple);
    std::string error;
    const Target *back_end = TargetRegistry::lookupTarget(triple, error);
    if (!back_end)
      reportFatalUsageError(Twine(error));
    return back_end->createTargetMachine(triple, "", "", TargetOptions(), std::nullopt);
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
  module.getOrInsertNamedMetadata("opencl.enable.FP_CONTRACT");
  return translate_in_child(module);
}

} // namespace tandem::compiler::spirv
