#include "compiler/compile_kernels.hpp"

#include "compiler/builtins.hpp"
#include "compiler/embed/descriptor.hpp"
#include "compiler/embed/dump_code.hpp"
#include "compiler/link/device_parses.hpp"
#include "compiler/link/external_code.hpp"
#include "compiler/outline/address_spaces.hpp"
#include "compiler/outline/check_kernel.hpp"
#include "compiler/outline/find_kernels.hpp"
#include "compiler/outline/flatten.hpp"
#include "compiler/outline/kernel_variables.hpp"
#include "compiler/outline/mingw_library.hpp"
#include "compiler/outline/report_error.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/target/amdgcn/lower.hpp"
#include "compiler/target/cpu/lower.hpp"
#include "compiler/target/gpu/tiles.hpp"
#include "compiler/target/host/lower.hpp"
#include "compiler/target/ptx/lower.hpp"
#include "compiler/target/ptx/work_items.hpp"
#include "compiler/target/spirv/lower.hpp"
#include "compiler/target/vulkan/lower.hpp"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TimeProfiler.h>

#include <map>

namespace tandem::compiler {
namespace {

using namespace llvm;

bool waits_for_predecessor(Function &function) {
  return !calls_to(function, builtin::wait_for_predecessor).empty();
}

// The runtime checks only a size that all targets share. False if the target lacks its own.
bool take_own_sub_group_size(kernel &described, const target &where) {
  const uint32_t size = described.sub_group_sizes[std::string(where.name)];
  if (size == 0)
    return true;
  described.required_sub_group_size = size;
  if (where.family == TANDEM_TARGET_CPU)
    return is_contained({1U, 8U, 16U, 32U}, size);
  return where.family != TANDEM_TARGET_PTX || size == 32 || ptx::divides_warps(described);
}

class kernel_compiler {
public:
  explicit kernel_compiler(Module &module)
      : m_module(module), m_library(module), m_ptx(module.getContext()),
        m_amdgcn(module.getContext()), m_vulkan(module.getContext()) {}

  compiled_kernel compile(kernel &described) {
    compiled_kernel compiled;
    if (described.awaits_link) {
      compiled.traits = TANDEM_KERNEL_AWAITS_LINK;
      return compiled;
    }
    // Every target takes the same object, so its size must be final before the first is lowered.
    for (const target &where : described.targets) {
      Function &entry = flattener_for(where).flatten(*described.entry);
      if (!make_named_group_variables(entry))
        return compiled;
      resolve_address_spaces(entry, described, where.family);
      if (!place_variables(entry, described))
        return compiled;
    }
    SmallVector<bool> waits;
    for (const target &where : described.targets) {
      const TimeTraceScope trace("Kernel for " + std::string(where.name), described.name);
      kernel flattened = described;
      if (!take_own_sub_group_size(flattened, where))
        continue;
      flattened.entry = &flattener_for(where).flatten(*described.entry);
      if (gpu::uses_tiles(*flattened.entry)) {
        compiled.traits |= TANDEM_KERNEL_USES_TILES;
        if (!gpu::has_tiles(where, flattened.required_sub_group_size)) {
          compiled.refusals += std::string(where.name) + ": it has no matrix units for tiles of " +
                               std::to_string(flattened.required_sub_group_size) + " lanes\n";
          continue;
        }
      }
      if (where.family != TANDEM_TARGET_CPU &&
          calls_any(*flattened.entry, {builtin::converged_lanes})) {
        compiled.refusals += std::string(where.name) +
                             ": only the CPU device has a tangle_group; use a ballot_group\n";
        continue;
      }
      const hidden_errors hidden(m_module.getContext(), where.is_optional);
      if (!add_code(flattened, where, compiled)) {
        if (!where.is_optional)
          break; // so that each mistake is reported once
        compiled.refusals += std::string(where.name) + ": " + hidden.first() + "\n";
        continue;
      }
      compiled.traits |= type_traits(flattened);
      if (where.family == TANDEM_TARGET_PTX && ptx::divides_warps(flattened))
        compiled.traits |= TANDEM_KERNEL_DIVIDES_WARPS;
      if (where.architecture >= first_architecture_with_early_start)
        waits.push_back(waits_for_predecessor(*flattened.entry));
    }
    for (const device_code &code : compiled.devices)
      m_dumper.dump(m_module.getContext(), described.name, code);
    if (!waits.empty() && !is_contained(waits, false))
      compiled.traits |= TANDEM_KERNEL_STARTS_EARLY;
    return compiled;
  }

private:
  bool add_code(const kernel &flattened, const target &where, compiled_kernel &compiled) {
    if (!check_kernel(flattened, where))
      return false;
    if (where.family == TANDEM_TARGET_CPU) {
      compiled.cpu = lower_for_cpu(flattened, where.vector_sets);
      return true;
    }
    std::optional<device_code> code =
        where.family == TANDEM_TARGET_PTX      ? m_ptx.lower(flattened, where)
        : where.family == TANDEM_TARGET_AMDGCN ? m_amdgcn.lower(flattened, where)
        : where.family == TANDEM_TARGET_VULKAN ? m_vulkan.lower(flattened)
                                               : lower_for_spirv(flattened);
    if (code)
      compiled.devices.push_back(std::move(*code));
    return code.has_value();
  }

  flattener &flattener_for(const target &where) {
    const target_constants constants{where.family, where.architecture, where.architecture_is_exact};
    return m_flatteners.try_emplace(where.name, m_module, constants, m_library).first->second;
  }

  Module &m_module;
  kernel_library m_library;
  std::map<std::string_view, flattener> m_flatteners;
  ptx_compiler m_ptx;
  amdgcn_compiler m_amdgcn;
  vulkan_compiler m_vulkan;
  code_dumper m_dumper;
};

// At -O0 nothing else would remove the host's copy of a kernel, whose dead branches may not link.
void erase_unused(Module &module) {
  for (bool changed = true; changed;) {
    changed = false;
    for (Function &function : make_early_inc_range(module)) {
      function.removeDeadConstantUsers();
      const bool leads_others = function.hasComdat() && function.getComdat()->getUsers().size() > 1;
      if (function.use_empty() && function.isDiscardableIfUnused() && !leads_others) {
        function.eraseFromParent();
        changed = true;
      }
    }
  }
}

} // namespace

void compile_kernels(Module &module) {
  take_annotations(module);
  const bool has_device_parses = join_device_parses(module);
  undefine_mingw_functions(module);
  std::vector<kernel_request> requests = find_kernels(module);
  const bool is_link_step = holds_external_code(module);
  if (is_link_step)
    adopt_external_code(module, requests);
  else
    export_external_code(module, requests);
  if (!requests.empty()) {
    std::vector<GlobalVariable *> descriptors;
    {
      kernel_compiler compiler(module);
      for (auto &[call, described] : requests)
        descriptors.push_back(add_descriptor(module, described, compiler.compile(described)));
    }
    for (const auto [request, descriptor] : zip(requests, descriptors)) {
      request.call->replaceAllUsesWith(descriptor);
      request.call->eraseFromParent();
    }
    if (!is_link_step)
      register_descriptors(module, descriptors);
    erase_unused(module);
  }
  lower_for_host(module);
  if (has_device_parses)
    run_passes(module, "globaldce");
}

} // namespace tandem::compiler
