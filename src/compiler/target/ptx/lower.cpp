#include "compiler/target/ptx/lower.hpp"

#include "compiler/embed/dump_code.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/outline/wide_copies.hpp"
#include "compiler/target/gpu/back_end.hpp"
#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/local_memory.hpp"
#include "compiler/target/ptx/atomics.hpp"
#include "compiler/target/ptx/entry.hpp"
#include "compiler/target/ptx/inline_ptx.hpp"
#include "compiler/target/ptx/library_calls.hpp"
#include "compiler/target/ptx/work_items.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace tandem::compiler {

using namespace llvm;

namespace {

/// Without the comments around inline PTX, which take 2% of what is stored.
std::string without_markers(StringRef text) {
  SmallVector<StringRef> lines;
  text.split(lines, '\n');
  erase_if(lines, [](StringRef line) {
    return line == "\t// begin inline asm" || line == "\t// end inline asm";
  });
  return join(lines, "\n");
}

} // namespace

ptx_compiler::ptx_compiler(LLVMContext &context) : m_maths(context, TANDEM_TARGET_PTX) {}
ptx_compiler::~ptx_compiler() = default;

TargetMachine &ptx_compiler::machine_for(const target &where, uint64_t parameter_bytes) {
  // More than 4 KiB of parameters need PTX 8.1, and so a driver of CUDA 12.1.
  const uint32_t version = std::max(where.ptx_version, parameter_bytes > 4096 ? 81U : 0U);
  std::unique_ptr<TargetMachine> &machine = m_machines[{where.name, version}];
  if (!machine)
    machine =
        gpu::create_machine("nvptx64-nvidia-cuda", where.name, "+ptx" + std::to_string(version));
  return *machine;
}

std::optional<device_code> ptx_compiler::lower(const kernel &flattened, const target &where) {
  TargetMachine &machine = machine_for(where, flattened.object_bytes + sizeof(tandem_frame));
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
  ptx::lower_atomics(entry, where);
  gpu::mark_global_pointers(entry);

  gpu::optimise(module, machine);
  if (!gpu::check_resolved(module, flattened, "NVIDIA", ptx::driver_functions))
    return std::nullopt;
  return device_code{TANDEM_IMAGE_PTX, std::string(where.name), symbol,
                     without_markers(gpu::emit(module, machine, CodeGenFileType::AssemblyFile)),
                     *static_local_bytes};
}

} // namespace tandem::compiler
