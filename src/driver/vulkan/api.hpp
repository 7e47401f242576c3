// The part of Vulkan that Tandem uses. The list of functions yields the pointers and their loader.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <vector>

namespace tandem::driver::vulkan {

// X(member, symbol)
#define TANDEM_VULKAN_FUNCTIONS(X)                                                                 \
  X(list_devices, vkEnumeratePhysicalDevices)                                                      \
  X(list_extensions, vkEnumerateDeviceExtensionProperties)                                         \
  X(list_queue_families, vkGetPhysicalDeviceQueueFamilyProperties)                                 \
  X(device_properties, vkGetPhysicalDeviceProperties2)                                             \
  X(device_features, vkGetPhysicalDeviceFeatures2)                                                 \
  X(memory_properties, vkGetPhysicalDeviceMemoryProperties2)                                       \
  X(device_create, vkCreateDevice)                                                                 \
  X(device_function, vkGetDeviceProcAddr)                                                          \
  X(device_queue, vkGetDeviceQueue)                                                                \
  X(submit, vkQueueSubmit)                                                                         \
  X(buffer_create, vkCreateBuffer)                                                                 \
  X(buffer_destroy, vkDestroyBuffer)                                                               \
  X(buffer_needs, vkGetBufferMemoryRequirements)                                                   \
  X(buffer_bind, vkBindBufferMemory)                                                               \
  X(buffer_address, vkGetBufferDeviceAddress)                                                      \
  X(memory_allocate, vkAllocateMemory)                                                             \
  X(memory_free, vkFreeMemory)                                                                     \
  X(memory_map, vkMapMemory)                                                                       \
  X(set_layout_create, vkCreateDescriptorSetLayout)                                                \
  X(set_pool_create, vkCreateDescriptorPool)                                                       \
  X(set_pool_destroy, vkDestroyDescriptorPool)                                                     \
  X(set_allocate, vkAllocateDescriptorSets)                                                        \
  X(set_update, vkUpdateDescriptorSets)                                                            \
  X(layout_create, vkCreatePipelineLayout)                                                         \
  X(module_create, vkCreateShaderModule)                                                           \
  X(module_destroy, vkDestroyShaderModule)                                                         \
  X(pipeline_create, vkCreateComputePipelines)                                                     \
  X(pipeline_destroy, vkDestroyPipeline)                                                           \
  X(semaphore_create, vkCreateSemaphore)                                                           \
  X(semaphore_destroy, vkDestroySemaphore)                                                         \
  X(semaphore_value, vkGetSemaphoreCounterValue)                                                   \
  X(semaphore_wait, vkWaitSemaphores)                                                              \
  X(query_pool_create, vkCreateQueryPool)                                                          \
  X(query_results, vkGetQueryPoolResults)                                                          \
  X(command_pool_create, vkCreateCommandPool)                                                      \
  X(command_pool_reset, vkResetCommandPool)                                                        \
  X(command_pool_destroy, vkDestroyCommandPool)                                                    \
  X(commands_allocate, vkAllocateCommandBuffers)                                                   \
  X(commands_begin, vkBeginCommandBuffer)                                                          \
  X(commands_end, vkEndCommandBuffer)                                                              \
  X(barrier, vkCmdPipelineBarrier)                                                                 \
  X(bind_pipeline, vkCmdBindPipeline)                                                              \
  X(bind_set, vkCmdBindDescriptorSets)                                                             \
  X(push, vkCmdPushConstants)                                                                      \
  X(dispatch, vkCmdDispatch)                                                                       \
  X(copy, vkCmdCopyBuffer)                                                                         \
  X(fill, vkCmdFillBuffer)                                                                         \
  X(reset_query, vkCmdResetQueryPool)                                                              \
  X(write_time, vkCmdWriteTimestamp)

struct matrix_shape;

struct api {
  /// With an instance that lasts as long as the process. Throws the reason if there can be none.
  static api load();

  VkInstance instance;
  /// Null if no driver knows cooperative matrices.
  VkResult (*list_matrix_shapes)(VkPhysicalDevice, uint32_t *, matrix_shape *);
#define TANDEM_DECLARE(member, symbol) PFN_##symbol member;
  TANDEM_VULKAN_FUNCTIONS(TANDEM_DECLARE)
#undef TANDEM_DECLARE
};

/// Throws unless it is a success.
void check(VkResult outcome, const char *doing);

inline bool is_out_of_memory(VkResult outcome) {
  return outcome == VK_ERROR_OUT_OF_HOST_MEMORY || outcome == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
         outcome == VK_ERROR_TOO_MANY_OBJECTS;
}

/// Zeros, but for the type.
template <class Struct> Struct tagged(VkStructureType type) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the caller sets those
  Struct made{};
  made.sType = type;
  return made;
}

/// Puts a struct into the list that follows `head`.
template <class Head, class Link> void chain(Head &head, Link &added) {
  added.pNext = const_cast<void *>(head.pNext);
  head.pNext = &added;
}

// The rest is newer than some distributions' headers.

inline constexpr const char *second_map_extension = "VK_KHR_map_memory2";
inline constexpr const char *placed_map_extension = "VK_EXT_map_memory_placed";
inline constexpr const char *reconvergence_extension = "VK_KHR_shader_maximal_reconvergence";
inline constexpr const char *matrix_extension = "VK_KHR_cooperative_matrix";

template <uint32_t Type> struct extension_struct {
  uint32_t type = Type;
  void *pNext = nullptr; // named as in every struct of Vulkan
};

struct map_request : extension_struct<1000271000> {
  VkFlags is_placed = 1;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkDeviceSize size = VK_WHOLE_SIZE;
};
struct unmap_request : extension_struct<1000271001> {
  VkFlags stays_reserved = 1;
  VkDeviceMemory memory = VK_NULL_HANDLE;
};
struct placed_map_features : extension_struct<1000272000> {
  VkBool32 places = VK_FALSE;
  VkBool32 places_ranges = VK_FALSE;
  VkBool32 reserves = VK_FALSE;
};
struct placed_map_properties : extension_struct<1000272001> {
  VkDeviceSize alignment = 0;
};
struct map_place : extension_struct<1000272002> {
  void *address = nullptr;
};
struct reconvergence_features : extension_struct<1000434000> {
  VkBool32 reconverges = VK_FALSE;
};
struct matrix_features : extension_struct<1000506000> {
  VkBool32 multiplies = VK_FALSE;
  VkBool32 checks_bounds = VK_FALSE;
};
struct matrix_shape : extension_struct<1000506001> {
  static constexpr uint32_t f16 = 0, f32 = 1, sub_group = 3;
  uint32_t rows = 0, columns = 0, depth = 0;
  uint32_t left = 0, right = 0, sums = 0, result = 0;
  VkBool32 saturates = VK_FALSE;
  uint32_t scope = 0;
};

using map_function = VkResult (*)(VkDevice, const map_request *, void **);
using unmap_function = VkResult (*)(VkDevice, const unmap_request *);

} // namespace tandem::driver::vulkan
