#include "driver/vulkan/api.hpp"

#include "driver/vendor_library.hpp"

namespace tandem::driver::vulkan {
namespace {

VkInstance make_instance(PFN_vkCreateInstance create) {
  auto application = tagged<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "Tandem";
  application.apiVersion = VK_API_VERSION_1_3;
  auto request = tagged<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  request.pApplicationInfo = &application;
  VkInstance instance = nullptr;
  const VkResult outcome = create(&request, nullptr, &instance);
  if (outcome == VK_ERROR_INCOMPATIBLE_DRIVER)
    throw error(TANDEM_ERROR_PLATFORM, "no Vulkan driver is installed; ",
                software_for(vendor_interface::vulkan).if_empty);
  check(outcome, "starting");
  return instance;
}

} // namespace

api api::load() {
  const vendor_library library = open_vendor_library(vendor_interface::vulkan, "Vulkan");
  PFN_vkGetInstanceProcAddr find = nullptr;
  library.resolve(find, "vkGetInstanceProcAddr");
  api calls{};
  const auto resolve = [&](auto &function, const char *symbol) {
    library.resolve(function, reinterpret_cast<void *>(find(calls.instance, symbol)), symbol);
  };
  PFN_vkCreateInstance create = nullptr;
  resolve(create, "vkCreateInstance");
  calls.instance = make_instance(create);
#define TANDEM_RESOLVE(member, symbol) resolve(calls.member, #symbol);
  TANDEM_VULKAN_FUNCTIONS(TANDEM_RESOLVE)
#undef TANDEM_RESOLVE
  calls.list_matrix_shapes = reinterpret_cast<decltype(calls.list_matrix_shapes)>(
      find(calls.instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  return calls;
}

void check(VkResult outcome, const char *doing) {
  if (outcome >= VK_SUCCESS)
    return;
  if (is_out_of_memory(outcome))
    throw error(TANDEM_ERROR_MEMORY_ALLOCATION, "Vulkan ran out of memory while ", doing);
  if (outcome == VK_ERROR_DEVICE_LOST)
    throw error(TANDEM_ERROR_RUNTIME, "Vulkan lost the device while ", doing,
                "; a kernel used a bad pointer, or ran for longer than the system allows");
  throw error(TANDEM_ERROR_RUNTIME, "Vulkan failed while ", doing, ", with the VkResult ",
              static_cast<int>(outcome));
}

} // namespace tandem::driver::vulkan
