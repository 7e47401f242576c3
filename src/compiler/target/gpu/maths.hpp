// Maps <math.h> and LLVM's maths intrinsics to the scalar functions of OpenCL C.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::gpu {

/// The calls to <math.h>, and the intrinsics and remainders that a GPU has no instruction for.
llvm::SmallVector<llvm::Instruction *> maths_calls(llvm::Function &entry);

class maths_replacer {
public:
  /// Takes one of `maths_calls`.
  explicit maths_replacer(llvm::Instruction &call) : m_builder(&call), m_call(call) {}
  virtual ~maths_replacer() = default;

  void lower();

protected:
  using values = llvm::ArrayRef<llvm::Value *>;

  /// Calls the target's function of this name, for float or double.
  virtual llvm::Value *call_library(llvm::StringRef name, values arguments) = 0;
  /// Likewise, but around the faults that the target's library is known to have.
  virtual llvm::Value *call_repaired(llvm::StringRef name, llvm::Type *, values arguments) {
    return call_library(name, arguments);
  }

  llvm::Value *call_widened(llvm::StringRef name, llvm::Type *wide, llvm::Type *result,
                            values arguments);

  llvm::IRBuilder<> m_builder;

private:
  llvm::Value *replace(llvm::StringRef name, llvm::Type *result, values arguments);
  llvm::Value *saturate_to_int(llvm::Value *value);
  llvm::Value *two_results(llvm::StringRef name, llvm::Type *pair, llvm::Value *argument);
  llvm::Value *each_element(llvm::StringRef name, llvm::Type *result, values arguments);

  llvm::Instruction &m_call;
};

} // namespace tandem::compiler::gpu
