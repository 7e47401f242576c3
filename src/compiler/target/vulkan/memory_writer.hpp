// Writes the variables of a module, and the operations that reach them.
#pragma once

#include "compiler/target/vulkan/accesses.hpp"
#include "compiler/target/vulkan/module_writer.hpp"

namespace tandem::compiler::vulkan {

/// Nothing if the parameters have to come in a buffer.
std::optional<std::vector<uint16_t>> words_to_push(const llvm::Function &entry);

class memory_writer {
public:
  memory_writer(module_writer &module, const llvm::Function &entry);

  /// The words of the parameters that are pushed. Nothing if they come in a buffer.
  const std::optional<std::vector<uint16_t>> &pushed() const { return m_pushed; }

  /// At the start of the entry.
  void declare_variables(llvm::ArrayRef<private_array> arrays);

  /// `values` stand for the call's arguments. Zero if there is no result.
  id write(const llvm::CallInst &call, operation which, operands values);

  /// `place` counts in values of that type, which have `bytes`.
  id local_pointer(llvm::Type *accessed, uint32_t bytes, id place);

private:
  id input(spv::BuiltIn which, uint32_t axis);
  id pointer_to(const llvm::CallInst &call, llvm::Type *accessed, id place);
  id parameter(const llvm::Value &index, id place);
  id local_view(llvm::Type *element, uint32_t bytes);
  llvm::SmallVector<operand> access_flags(const llvm::CallInst &call);
  id atomic(const llvm::CallInst &call, operands values);

  module_writer &m_module;
  std::optional<std::vector<uint16_t>> m_pushed;
  id m_parameters = 0;
  std::vector<id> m_variables;
  std::map<spv::BuiltIn, id> m_inputs;
  llvm::DenseMap<llvm::Type *, id> m_local_views;
};

} // namespace tandem::compiler::vulkan
