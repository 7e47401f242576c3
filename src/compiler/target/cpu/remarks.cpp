#include "compiler/target/cpu/remarks.hpp"

#include "compiler/builtins.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

bool is_library(const DILocation &place) {
  const StringRef file = place.getFilename();
  return file.contains("include/sycl/") || file.contains("include/c++/");
}

// The innermost place that the user wrote, or null.
const DILocation *users_place(const Instruction &instruction) {
  const DILocation *place = instruction.getDebugLoc();
  while (place && (place->getLine() == 0 || is_library(*place)))
    place = place->getInlinedAt();
  return place;
}

std::string noun_for(const Instruction &instruction) {
  const auto which = called_builtin(instruction);
  if (which == builtin::atomic || which == builtin::compare_exchange)
    return "atomic operation";
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return ("call of " + call->getCalledOperand()->getName()).str();
  if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FRem)
    return "division";
  return isa<LoadInst, StoreInst>(instruction) ? instruction.getOpcodeName() : "operation";
}

} // namespace

void remarks::emit(const Instruction &at, const Twine &text) {
  if (!at.getContext().getDiagHandlerPtr()->isPassedOptRemarkEnabled("tandem"))
    return;
  const DILocation *place = users_place(at);
  std::string key = text.str();
  if (place)
    key += (place->getFilename() + Twine(place->getLine()) + ":" + Twine(place->getColumn())).str();
  if (m_said.insert(key).second)
    at.getContext().diagnose(OptimizationRemark("tandem", "lanes", DebugLoc(place), at.getParent())
                             << text.str());
}

void remarks::about_kernel(const Twine &news) {
  const auto code = instructions(*m_kernel.entry);
  const auto first = find_if(code, users_place);
  emit(first == code.end() ? *code.begin() : *first, "kernel '" + m_kernel.name + "' " + news);
}

void remarks::about(const Instruction &instruction, StringRef news) {
  emit(instruction, "this " + noun_for(instruction) + " " + news);
}

} // namespace tandem::compiler::cpu
