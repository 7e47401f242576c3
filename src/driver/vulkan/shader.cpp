#include "driver/vulkan/shader.hpp"

#include <cstring>
#include <map>
#include <utility>

namespace tandem::driver::vulkan {
namespace {

using spv::Capability, spv::ExecutionMode, spv::Op;

constexpr size_t header_words = 5, longest_name = 1024;
constexpr uint32_t maximally_reconverges = 6023; // newer than some distributions' headers

/// For floats of 16, 32 and 64 bits.
using by_width = std::array<bool, 3>;

// Some devices have one switch for several widths.
by_width together(VkShaderFloatControlsIndependence independence, bool half, bool single,
                  bool wide) {
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL)
    return {half, single, wide};
  const bool is_apart = independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
  const bool others = half && wide && (is_apart || single);
  return {others, is_apart ? single : others, others};
}

struct real_mode {
  Capability capability;
  ExecutionMode mode;
  by_width is_offered;
};

std::array<real_mode, 3> real_modes(const device_facts &facts) {
  const VkPhysicalDeviceVulkan12Properties &has = facts.v12;
  return {{{Capability::DenormPreserve, ExecutionMode::DenormPreserve,
            together(has.denormBehaviorIndependence, has.shaderDenormPreserveFloat16,
                     has.shaderDenormPreserveFloat32, has.shaderDenormPreserveFloat64)},
           {Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE,
            together(has.roundingModeIndependence, has.shaderRoundingModeRTEFloat16,
                     has.shaderRoundingModeRTEFloat32, has.shaderRoundingModeRTEFloat64)},
           {Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve,
            together(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
                     has.shaderSignedZeroInfNanPreserveFloat16,
                     has.shaderSignedZeroInfNanPreserveFloat32,
                     has.shaderSignedZeroInfNanPreserveFloat64)}}};
}

bool has_wide_atomics(const device_facts &facts) {
  return facts.features.v12.shaderBufferInt64Atomics && facts.features.v12.shaderSharedInt64Atomics;
}

class adapter {
public:
  adapter(const device_facts &facts, const char *name)
      : m_facts(facts), m_name(name), m_features(declared_features(facts)) {}

  spirv_words run(std::span<const uint32_t> module) {
    m_words.assign(module.begin(), module.begin() + header_words);
    for (const real_mode &each : real_modes(m_facts))
      if (each.is_offered != by_width{})
        add(m_words, Op::OpCapability, each.capability);
    for (module = module.subspan(header_words); !module.empty();) {
      const size_t length = std::clamp<size_t>(module.front() >> 16, 1, module.size());
      take(static_cast<Op>(module.front() & 0xffff), module.first(length));
      module = module.subspan(length);
    }
    return std::move(m_words);
  }

private:
  bool lacks(uint32_t features) const { return (m_features & features) == 0; }
  // A device that rounds them wrongly may still multiply them in tiles.
  bool lacks_halves() const { return lacks(TANDEM_VULKAN_FLOAT16) && m_facts.matrix_lanes == 0; }

  void take(Op opcode, std::span<const uint32_t> words) {
    if (opcode == Op::OpExtInstImport && m_facts.features.reconvergence.reconverges) {
      add(m_words, Op::OpExtension);
      add_text(m_words, m_words.size() - 1, "SPV_KHR_maximal_reconvergence");
    } else if (opcode == Op::OpExecutionModeId) {
      add_modes(m_entry = words[1]);
    } else if (opcode == Op::OpDecorate && m_entry != 0) {
      // Profilers and debuggers show it.
      add(m_words, Op::OpName, std::exchange(m_entry, 0));
      add_text(m_words, m_words.size() - 2, std::string_view(m_name).substr(0, longest_name));
    } else if (opcode == Op::OpTypeFloat) {
      m_real_bits[words[1]] = words[2];
    } else if (opcode == Op::OpTypeVector) {
      m_real_bits[words[1]] = m_real_bits[words[2]];
    } else if (opcode == Op::OpConstant &&
               words[3] == static_cast<uint32_t>(spv::Scope::Subgroup)) {
      m_sub_group_scopes.insert(words[2]);
    } else if (opcode == Op::OpControlBarrier && m_sub_group_scopes.contains(words[1]) &&
               m_facts.is_lavapipe()) {
      // It would wait for the whole work-group. Its sub-groups are vectors, and never part.
      add(m_words, Op::OpMemoryBarrier, words[2], words[3]);
      return;
    }
    if (is_dropped(opcode, words))
      return;
    if ((opcode == Op::OpBitcast && m_halves.contains(words[3])) ||
        (opcode == Op::OpAtomicFAddEXT &&
         lacks(m_real_bits[words[1]] == 32 ? TANDEM_VULKAN_FLOAT_ATOMIC_ADD
                                           : TANDEM_VULKAN_DOUBLE_ATOMIC_ADD)))
      add(m_words, Op::OpUndef, words[1], words[2]);
    else
      m_words.insert(m_words.end(), words.begin(), words.end());
  }

  bool is_dropped(Op opcode, std::span<const uint32_t> words) {
    switch (opcode) {
    case Op::OpCapability:
      return is_dropped(static_cast<Capability>(words[1]));
    case Op::OpExtension:
      return lacks(TANDEM_VULKAN_FLOAT_ATOMIC_ADD | TANDEM_VULKAN_DOUBLE_ATOMIC_ADD) &&
             std::string_view(reinterpret_cast<const char *>(&words[1])) ==
                 "SPV_EXT_shader_atomic_float_add";
    case Op::OpTypeFloat:
    case Op::OpTypeVector:
      return lacks_halves() && m_real_bits[words[1]] == 16;
    case Op::OpBitcast:
    case Op::OpExtInst:
    case Op::OpFConvert:
      if (!lacks_halves() || m_real_bits[words[1]] != 16)
        return false;
      m_halves.insert(words[2]);
      return true;
    default:
      return false;
    }
  }

  bool is_dropped(Capability needed) const {
    const char *missing =
        needed == Capability::Float64 && !m_facts.features.core.features.shaderFloat64
            ? "double precision, perhaps for lgamma or tgamma"
        : needed == Capability::Int64Atomics && !has_wide_atomics(m_facts) ? "64-bit atomics"
                                                                           : nullptr;
    if (missing)
      throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", m_name, " needs ", missing,
                  ", which ", m_facts.properties.deviceName, " does not offer");
    return (needed == Capability::Float16 && lacks_halves()) ||
           (needed == Capability::AtomicFloat32AddEXT && lacks(TANDEM_VULKAN_FLOAT_ATOMIC_ADD)) ||
           (needed == Capability::AtomicFloat64AddEXT && lacks(TANDEM_VULKAN_DOUBLE_ATOMIC_ADD));
  }

  void add_modes(uint32_t entry) {
    for (const real_mode &each : real_modes(m_facts))
      for (size_t width = 0; width < each.is_offered.size(); ++width)
        if (each.is_offered[width])
          add(m_words, Op::OpExecutionMode, entry, each.mode, 16 << width);
    if (m_facts.features.reconvergence.reconverges)
      add(m_words, Op::OpExecutionMode, entry, maximally_reconverges);
  }

  const device_facts &m_facts;
  const char *m_name;
  uint32_t m_features;
  spirv_words m_words;
  uint32_t m_entry = 0;                     // until it has its name
  std::map<uint32_t, uint32_t> m_real_bits; // by type
  std::set<uint32_t> m_sub_group_scopes;
  std::set<uint32_t> m_halves; // that were dropped
};

} // namespace

void add_text(spirv_words &words, size_t start, std::string_view text) {
  const size_t first = words.size(), count = text.size() / sizeof(uint32_t) + 1;
  words.resize(first + count);
  std::memcpy(&words[first], text.data(), text.size());
  words[start] += count << 16;
}

uint32_t declared_features(const device_facts &facts) {
  const auto &atomics = facts.features.real_atomics;
  const bool rounds_to_half = facts.features.v12.shaderFloat16 &&
                              std::ranges::all_of(real_modes(facts), [](const real_mode &each) {
                                return each.is_offered[0];
                              });
  return (rounds_to_half ? TANDEM_VULKAN_FLOAT16 : 0) |
         (atomics.shaderBufferFloat32AtomicAdd && atomics.shaderSharedFloat32AtomicAdd
              ? TANDEM_VULKAN_FLOAT_ATOMIC_ADD
              : 0) |
         (atomics.shaderBufferFloat64AtomicAdd && atomics.shaderSharedFloat64AtomicAdd
              ? TANDEM_VULKAN_DOUBLE_ATOMIC_ADD
              : 0);
}

spirv_words adapt_module(const spirv_words &module, const device_facts &facts, const char *name) {
  return adapter(facts, name).run(module);
}

shader::shader(const connection &owner, const spirv_words &module) : m_owner(owner) {
  auto request = tagged<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  request.codeSize = std::span(module).size_bytes();
  request.pCode = module.data();
  m_module = owner.own(owner.make(owner.calls.module_create, request, "loading a kernel"),
                       owner.calls.module_destroy);
}

// Drivers keep what they compile on disk, under a hash of the code, its constants and themselves.
owned<VkPipeline> shader::compile(const tandem_vulkan_specialization &values,
                                  uint32_t sub_group_size) const {
  std::array<VkSpecializationMapEntry, sizeof values / sizeof(uint32_t)> entries{};
  for (uint32_t index = 0; index < entries.size(); ++index)
    entries[index] = {index, index * uint32_t{sizeof(uint32_t)}, sizeof(uint32_t)};
  const VkSpecializationInfo constants{entries.size(), entries.data(), sizeof values, &values};

  auto request =
      tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  request.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                   nullptr,
                   0,
                   VK_SHADER_STAGE_COMPUTE_BIT,
                   m_module.get(),
                   "main",
                   &constants};
  request.layout = m_owner.layout;
  auto lanes = tagged<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  lanes.requiredSubgroupSize = sub_group_size;
  if (sub_group_size != 0 && m_owner.facts.chooses_sub_groups())
    chain(request.stage, lanes);
  if (sub_group_size != 0 && values.group_items % sub_group_size == 0)
    request.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;

  VkPipeline made = nullptr;
  const VkResult outcome =
      m_owner.calls.pipeline_create(m_owner.device, nullptr, 1, &request, nullptr, &made);
  if (is_out_of_memory(outcome))
    check(outcome, "compiling a kernel");
  return m_owner.own(made, m_owner.calls.pipeline_destroy);
}

} // namespace tandem::driver::vulkan
