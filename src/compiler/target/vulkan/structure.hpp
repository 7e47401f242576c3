// Gives control flow the nested form that a shader needs. No block with work in it is copied, so
// work-items that met there before still do.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace tandem::compiler::vulkan {

struct structured_flow {
  std::vector<llvm::BasicBlock *> order;
  /// For the header of each selection and loop, where it ends.
  llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *> merge;
  /// For the header of each loop, the block that only branches back or out.
  llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *> latch;
  /// The headers of the loops that are not to be unrolled.
  llvm::DenseSet<llvm::BasicBlock *> rolled;
};

/// For a function without switches. Breaks and returns stay jumps. Only paths that cross without
/// nesting get flags.
structured_flow structure_flow(llvm::Function &function);

} // namespace tandem::compiler::vulkan
