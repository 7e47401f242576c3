#pragma once

#include "compiler/embed/descriptor.hpp"
#include "compiler/kernel.hpp"
#include "compiler/target/gpu/libclc.hpp"

#include <map>
#include <optional>

namespace llvm {
class TargetMachine;
}

namespace tandem::compiler {

/// Turns kernels into code objects for AMD's GPUs. It keeps what a file's kernels can share.
class amdgcn_compiler {
public:
  explicit amdgcn_compiler(llvm::LLVMContext &context);
  ~amdgcn_compiler();

  /// Returns nothing after reporting an error.
  std::optional<device_code> lower(const kernel &flattened, const target &where);

private:
  gpu::maths_library m_maths;
  std::map<std::string_view, std::unique_ptr<llvm::TargetMachine>> m_machines;
};

} // namespace tandem::compiler
