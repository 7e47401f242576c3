#include "driver/vulkan/connection.hpp"

#include <tandem/abi/vulkan.h>

namespace tandem::driver::vulkan {

connection::connection(const api &calls, const device_facts &facts) : calls(calls), facts(facts) {
  constexpr std::array priorities{0.5F, 0.5F, 0.5F, 0.5F};
  auto queues = tagged<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queues.queueFamilyIndex = facts.family;
  queues.queueCount = std::min<uint32_t>(facts.queues.queueCount, priorities.size());
  queues.pQueuePriorities = priorities.data();

  std::vector<const char *> extensions;
  for (const char *name :
       {VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME,
        VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
        VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME,
        second_map_extension, placed_map_extension, reconvergence_extension, matrix_extension})
    if (facts.has(name))
      extensions.push_back(name);
  feature_set features = facts.features;
  features.link(facts.extensions);

  auto request = tagged<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  request.pNext = &features.core;
  request.queueCreateInfoCount = 1;
  request.pQueueCreateInfos = &queues;
  request.enabledExtensionCount = extensions.size();
  request.ppEnabledExtensionNames = extensions.data();
  check(calls.device_create(facts.handle, &request, nullptr, &device), "opening a device");
  for (uint32_t index = 0; index < queues.queueCount; ++index)
    calls.device_queue(device, facts.family, index, &m_queues.emplace_back().handle);
  make_layouts();
}

void connection::make_layouts() {
  constexpr VkDescriptorSetLayoutBinding buffer{0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1,
                                                VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
  auto set =
      tagged<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = 1;
  set.pBindings = &buffer;
  set_layout = make(calls.set_layout_create, set, "opening a device");

  constexpr VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                       TANDEM_VULKAN_PUSHED_WORDS * sizeof(uint32_t)};
  auto whole = tagged<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  whole.setLayoutCount = 1;
  whole.pSetLayouts = &set_layout;
  whole.pushConstantRangeCount = 1;
  whole.pPushConstantRanges = &pushed;
  layout = make(calls.layout_create, whole, "opening a device");
}

} // namespace tandem::driver::vulkan
