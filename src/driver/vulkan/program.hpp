#pragma once

#include "driver/basic_program.hpp"
#include "driver/vulkan/commands.hpp"
#include "driver/vulkan/shader.hpp"

#include <functional>

namespace tandem::driver::vulkan {

/// A kernel, with a pipeline for each specialization that its launches have needed.
class program final : public basic_program {
public:
  /// `features` gives the device's tandem_vulkan_feature bits, which may take time.
  program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
          const tandem_image &image, const std::function<uint32_t()> &features);

  extent range_group(const extent &global_size) const override;

  bool prints() const { return has(TANDEM_VULKAN_PRINTS); }
  size_t pipeline_count() const;
  /// `output` is for one that prints.
  void record(command_list &commands, const launch &work, tandem_vulkan_output *output) const;

private:
  using pipeline_key =
      std::array<uint32_t, sizeof(tandem_vulkan_specialization) / sizeof(uint32_t)>;

  bool has(tandem_vulkan_trait trait) const { return (m_code.traits & trait) != 0; }
  void upload_constants(std::string bytes, std::string_view pointers);
  tandem_vulkan_specialization specialize(const launch &work) const;
  /// Zero where the object has no such word.
  uint32_t word_of_object(const launch &work, uint16_t parameter) const;
  VkPipeline pipeline_for(const launch &work) const;
  void pass(command_list &commands, tandem_vulkan_launch &details, const launch &work) const;

  context &m_owner;
  const tandem_kernel &m_kernel;
  tandem_vulkan_code m_code{};
  uint32_t m_own_local_bytes;
  uint32_t m_features = 0;
  std::optional<shader> m_shader;
  std::shared_ptr<char> m_constants;
  mutable std::mutex m_mutex;
  mutable std::map<pipeline_key, owned<VkPipeline>> m_pipelines;
};

} // namespace tandem::driver::vulkan
