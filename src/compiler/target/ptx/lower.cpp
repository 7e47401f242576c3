#include "compiler/target/ptx/lower.hpp"

#include "compiler/embed/dump_code.hpp"
#include "compiler/outline/report_error.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/outline/wide_copies.hpp"
#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/local_memory.hpp"
#include "compiler/target/ptx/atomics.hpp"
#include "compiler/target/ptx/back_end.hpp"
#include "compiler/target/ptx/entry.hpp"
#include "compiler/target/ptx/inline_ptx.hpp"
#include "compiler/target/ptx/library_calls.hpp"
#include "compiler/target/ptx/work_items.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

// Whatever is still undefined would otherwise fail inside the driver, on the user's machine.
bool check_resolved(const Module &module, const kernel &flattened) {
  for (const Function &function : module) {
    if (!function.isDeclaration() || function.isIntrinsic() || function.use_empty() ||
        ptx::is_driver_function(function.getName()))
      continue;
    report_error(flattened.entry->front().front(), "the kernel '" + flattened.name + "' needs '" +
                                                       function.getName() +
                                                       "', which NVIDIA GPUs do not have");
    return false;
  }
  return true;
}

} // namespace

ptx_compiler::ptx_compiler(LLVMContext &context) : m_maths(context) {}
ptx_compiler::~ptx_compiler() = default;

TargetMachine &ptx_compiler::machine_for(const target &where) {
  std::unique_ptr<TargetMachine> &machine = m_machines[where.name];
  if (!machine)
    machine = ptx::create_machine(where);
  return *machine;
}

std::optional<device_code> ptx_compiler::lower(const kernel &flattened, const target &where) {
  TargetMachine &machine = machine_for(where);
  Module module("kernel", flattened.entry->getContext());
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());

  const std::string symbol =
      identifier_for("tandem " + flattened.name, sizeof(tandem_image::entry) - 1);
  Function &entry = ptx::build_entry(module, flattened, symbol);
  ptx::lower_inline_ptx(entry);
  ptx::lower_work_item_builtins(entry, flattened, where);
  ptx::lower_library_calls(entry);
  widen_remaining_copies(entry);
  run_passes(entry, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg", &machine);

  // Sizes, orders and scopes have folded by now, and copies of the kernel object are gone.
  const std::optional<uint32_t> static_local_bytes = gpu::lower_local_memory(entry, flattened);
  if (!static_local_bytes || !m_maths.lower(entry))
    return std::nullopt;
  ptx::lower_atomics(entry);
  gpu::mark_global_pointers(entry);

  ptx::optimise(module, machine);
  if (!check_resolved(module, flattened))
    return std::nullopt;
  return device_code{TANDEM_IMAGE_PTX, std::string(where.name), symbol, ptx::emit(module, machine),
                     *static_local_bytes};
}

} // namespace tandem::compiler
