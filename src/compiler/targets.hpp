// The targets that a build can name. tandem++ shares this file, so it uses nothing of LLVM.
#pragma once

#include <tandem/abi/builtins.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::compiler {

struct target {
  std::string_view name;
  tandem_target family;
  uint32_t architecture = 0;
  bool architecture_is_exact = false;
  uint32_t ptx_version = 0; ///< ten times the ISA version
  /// Named with a question mark: a kernel that it cannot hold gets no code for it, and no error.
  bool is_optional = false;
  /// How many of the CPU's instruction sets get vector code, from the oldest on. That takes most of
  /// the time that compiling for it does.
  uint32_t vector_sets = UINT32_MAX;
};

/// Code for sm_60 runs on any later card, but without its memory model and thread scheduling.
inline constexpr std::string_view default_targets = "cpu,sm_60,sm_75,spirv?,vulkan?";

inline constexpr uint32_t first_architecture_with_early_start = 90;

struct target_list {
  std::vector<target> targets; ///< each once, in a fixed order
  std::string error;           ///< empty if the list was understood
};

/// Reads a build's list, such as "cpu, SM_90a". There "ptx" is the default PTX for NVIDIA's GPUs,
/// and "amdgcn" the code for AMD's current families.
target_list parse_build_targets(std::string_view list);

/// Those of `build` that a kernel's own list names. There "ptx" is every sm_ target, "amdgcn"
/// every gfx target, and "cpu" any of the CPU's.
target_list select_targets(const std::vector<target> &build, std::string_view list);

std::string join_names(const std::vector<target> &targets);

} // namespace tandem::compiler
