#pragma once

#include <llvm/Transforms/Utils/ValueMapper.h>

namespace tandem::compiler {

/// Copies functions into a module from others of the same context, with the functions and
/// constants that they need, at a cost that does not depend on the size of those modules.
///
/// Copies are internal, always inlined, and without debug information or the host's attributes.
/// The address of a function that is not called becomes null: a kernel could never call it.
class function_importer final : llvm::ValueMaterializer {
public:
  explicit function_importer(llvm::Module &destination) : m_destination(destination) {}

  /// `source` may belong to a module that is read lazily.
  llvm::Function &import(llvm::Function &source);

private:
  llvm::Value *materialize(llvm::Value *source) override;
  llvm::Function &define(llvm::Function &source);

  llvm::Module &m_destination;
  llvm::ValueToValueMapTy m_copies;
  llvm::SmallVector<llvm::GlobalVariable *> m_uninitialised;
};

} // namespace tandem::compiler
