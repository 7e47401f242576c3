// All that the vectoriser knows of a processor.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::simd {

class machine {
public:
  /// Whether one instruction loads or stores consecutive elements of this size under a mask.
  virtual bool masks(unsigned bits) const = 0;
  virtual bool gathers(unsigned bits) const = 0;
  virtual bool scatters(unsigned bits) const = 0;

  /// Gives lane i the word of lane `sources[i]`, which exists.
  virtual llvm::Value *permute(llvm::IRBuilder<> &builder, llvm::Value *words,
                               llvm::Value *sources) const = 0;

  /// What `call`, which has no effects, gives for vectors of arguments. Null if only the scalar
  /// function exists. Lanes outside `mask` hold anything.
  virtual llvm::Value *compute(llvm::IRBuilder<> &builder, const llvm::CallInst &call,
                               llvm::ArrayRef<llvm::Value *> arguments,
                               llvm::Value *mask) const = 0;

protected:
  ~machine() = default;
};

} // namespace tandem::compiler::simd
