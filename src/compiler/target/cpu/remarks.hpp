// What -Rpass=tandem tells a user about a kernel's vector code.
#pragma once

#include "compiler/kernel.hpp"

#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/Twine.h>

namespace llvm {
class Instruction;
}

namespace tandem::compiler::cpu {

class remarks {
public:
  explicit remarks(const kernel &k) : m_kernel(k) {}

  /// Completes "kernel 'name' ...".
  void about_kernel(const llvm::Twine &news);

  /// Completes "this load ...", once for each place in the user's source.
  void about(const llvm::Instruction &instruction, llvm::StringRef news);

private:
  void emit(const llvm::Instruction &at, const llvm::Twine &text);

  const kernel &m_kernel;
  llvm::StringSet<> m_said;
};

} // namespace tandem::compiler::cpu
