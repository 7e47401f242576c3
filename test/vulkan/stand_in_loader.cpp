// Passes calls on to the real loader, but makes lavapipe look like a GPU. Tandem then takes the
// paths that it does on one: pointers that differ from addresses, and device memory that is out of
// reach.
//
// STAND_IN_VULKAN chooses the kind:
//   (not set)  a card with VK_EXT_map_memory_placed, which two drivers offer
//   weak       an integrated GPU that can only import memory, without float atomics or a fused Fma,
//              and whose products of matrices add nothing
//   exporting  a card that refuses imports and exports dma-bufs, without doubles
//   refusing   a card that only refuses imports
//   lacking    a card that Tandem cannot use
//   software   lavapipe as it is
#include "base/address_space.hpp"
#include "base/shared_library.hpp"
#include "base/system.hpp"
#include "driver/vulkan/api.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp11>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <utility>

namespace {

using namespace tandem::driver::vulkan;
using std::string_view;

std::string kind() { return tandem::environment_variable("STAND_IN_VULKAN").value_or("card"); }

const auto find_real = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
    tandem::shared_library(REAL_LOADER).symbol("vkGetInstanceProcAddr"));
VkInstance the_instance = nullptr;

constexpr string_view dma_buf_extension = VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME;
constexpr auto host_pages = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

#define REAL(name) reinterpret_cast<PFN_##name>(find_real(the_instance, #name))

struct allocation {
  VkDeviceSize bytes = 0;
  int file = -1;
  void *place = nullptr;
};
std::mutex mutex;
std::map<VkDeviceMemory, allocation> allocations;

/// Takes a struct out of the list that follows `head`, for the layers below would not expect it.
template <class Struct> Struct *take(const void *head, uint32_t type) {
  auto *link = static_cast<VkBaseOutStructure *>(const_cast<void *>(head));
  for (; link->pNext; link = link->pNext)
    if (link->pNext->sType == type)
      return reinterpret_cast<Struct *>(std::exchange(link->pNext, link->pNext->pNext));
  return nullptr;
}

template <class Element>
VkResult answer(const std::vector<Element> &elements, uint32_t *count, Element *listed) {
  *count = elements.size();
  if (listed)
    std::ranges::copy(elements, listed);
  return VK_SUCCESS;
}

VkResult list_devices(VkInstance instance, uint32_t *count, VkPhysicalDevice *listed) {
  uint32_t one = 1;
  VkPhysicalDevice lavapipe = nullptr;
  REAL(vkEnumeratePhysicalDevices)(instance, &one, &lavapipe);
  return answer(std::vector(kind() == "card" ? 2 : 1, lavapipe), count, listed);
}

VkResult list_extensions(VkPhysicalDevice device, const char *, uint32_t *count,
                         VkExtensionProperties *listed) {
  uint32_t real_count = 1024;
  std::vector<VkExtensionProperties> all(real_count);
  REAL(vkEnumerateDeviceExtensionProperties)(device, nullptr, &real_count, all.data());
  all.resize(real_count);
  const string_view hidden = kind() == "weak" ? VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME
                             : kind() == "card" || kind() == "lacking"
                                 ? VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME
                                 : "";
  std::erase_if(all, [&](const VkExtensionProperties &each) {
    return each.extensionName == hidden || each.extensionName == dma_buf_extension;
  });
  if (kind() == "exporting")
    all.push_back({VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME, 1});
  all.push_back({VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1});
  if (kind() == "card")
    all.push_back({"VK_EXT_map_memory_placed", 1});
  return answer(all, count, listed);
}

void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all) {
  if (auto *maps = take<placed_map_properties>(all, placed_map_properties().type))
    maps->alignment = 4096;
  if (auto *bus = take<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
          all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT))
    bus->pciBus = 0xc1; // as the CDNA card of HIP's stand-in
  REAL(vkGetPhysicalDeviceProperties2)(device, all);
  all->properties.deviceType = kind() == "weak" ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                                : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void list_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all) {
  if (auto *maps = take<placed_map_features>(all, placed_map_features().type))
    maps->places = maps->reserves = VK_TRUE;
  REAL(vkGetPhysicalDeviceFeatures2)(device, all);
  all->features.shaderFloat64 = kind() != "exporting";
  all->features.shaderInt64 = kind() != "lacking";
}

VkResult open_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *request,
                     const VkAllocationCallbacks *, VkDevice *device) {
  VkDeviceCreateInfo passed = *request;
  take<placed_map_features>(&passed, placed_map_features().type);
  std::vector<const char *> names;
  for (const char *name : std::span(passed.ppEnabledExtensionNames, passed.enabledExtensionCount))
    if (string_view(name) != placed_map_extension && name != dma_buf_extension)
      names.push_back(name);
  passed.enabledExtensionCount = names.size();
  passed.ppEnabledExtensionNames = names.data();
  return REAL(vkCreateDevice)(physical, &passed, nullptr, device);
}

VkResult make_buffer(VkDevice device, const VkBufferCreateInfo *request,
                     const VkAllocationCallbacks *, VkBuffer *buffer) {
  const VkExternalMemoryBufferCreateInfo imported{
      VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, host_pages};
  VkBufferCreateInfo passed = *request;
  passed.pNext = request->pNext ? &imported : nullptr;
  return REAL(vkCreateBuffer)(device, &passed, nullptr, buffer);
}

// A file in memory stands for a dma-buf.
VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *request,
                  const VkAllocationCallbacks *, VkDeviceMemory *memory) {
  VkMemoryAllocateInfo passed = *request;
  auto imported = tagged<VkImportMemoryHostPointerInfoEXT>(
      VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  if (kind() != "weak" && take<VkImportMemoryHostPointerInfoEXT>(&passed, imported.sType))
    return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  allocation made{passed.allocationSize};
  if (take<VkExportMemoryAllocateInfo>(&passed, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO)) {
    made.file = memfd_create("dma-buf", 0);
    if (ftruncate(made.file, static_cast<off_t>(made.bytes)) != 0)
      return VK_ERROR_OUT_OF_HOST_MEMORY;
    imported.handleType = host_pages;
    imported.pHostPointer =
        mmap(nullptr, made.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, made.file, 0);
    chain(passed, imported);
  }
  const VkResult outcome = REAL(vkAllocateMemory)(device, &passed, nullptr, memory);
  const std::lock_guard lock(mutex);
  allocations[*memory] = made;
  return outcome;
}

VkResult export_memory(VkDevice, const VkMemoryGetFdInfoKHR *request, int *descriptor) {
  const std::lock_guard lock(mutex);
  *descriptor = allocations.at(request->memory).file;
  return VK_SUCCESS;
}

// lavapipe's memory is a shared mapping, which can be made a second time.
VkResult map_placed(VkDevice device, const map_request *request, void **mapped) {
  void *own = nullptr;
  REAL(vkMapMemory)(device, request->memory, 0, VK_WHOLE_SIZE, 0, &own);
  const std::lock_guard lock(mutex);
  auto &[bytes, file, place] = allocations.at(request->memory);
  place = static_cast<const map_place *>(request->pNext)->address;
  *mapped = mremap(own, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place);
  return *mapped == MAP_FAILED ? VK_ERROR_MEMORY_MAP_FAILED : VK_SUCCESS;
}

VkResult unmap_placed(VkDevice device, const unmap_request *request) {
  REAL(vkUnmapMemory)(device, request->memory);
  const std::lock_guard lock(mutex);
  const auto [bytes, file, place] = allocations.at(request->memory);
  tandem::clear_addresses(static_cast<char *>(place), bytes);
  return VK_SUCCESS;
}

// Makes a product and a sum of each Fma, as the drivers of older GPUs do.
VkResult load_module(VkDevice device, const VkShaderModuleCreateInfo *request,
                     const VkAllocationCallbacks *, VkShaderModule *module) {
  constexpr size_t bound = 3, header_words = 5, matrix_product = 4459;
  const auto start = [](uint32_t words, spv::Op opcode) { return words << 16 | uint32_t(opcode); };
  std::span rest(request->pCode, request->codeSize / sizeof(uint32_t));
  std::vector<uint32_t> words(rest.begin(), rest.begin() + header_words), decorations;
  size_t first_decoration = 0;
  for (rest = rest.subspan(header_words); !rest.empty(); rest = rest.subspan(rest[0] >> 16)) {
    if (first_decoration == 0 && spv::Op(rest[0] & 0xffff) == spv::Op::OpDecorate)
      first_decoration = words.size();
    if (kind() == "weak" && rest[0] == start(8, spv::Op::OpExtInst) && rest[4] == GLSLstd450Fma) {
      const uint32_t product = words[bound]++;
      words.insert(words.end(), {start(5, spv::Op::OpFMul), rest[1], product, rest[5], rest[6],
                                 start(5, spv::Op::OpFAdd), rest[1], rest[2], product, rest[7]});
      decorations.insert(decorations.end(), {start(3, spv::Op::OpDecorate), product,
                                             uint32_t(spv::Decoration::NoContraction)});
    } else if (kind() == "weak" && (rest[0] & 0xffff) == matrix_product) {
      words.insert(words.end(), {start(4, spv::Op::OpCopyObject), rest[1], rest[2], rest[5]});
    } else {
      words.insert(words.end(), rest.begin(), rest.begin() + (rest[0] >> 16));
    }
  }
  words.insert(words.begin() + ptrdiff_t(first_decoration), decorations.begin(), decorations.end());
  VkShaderModuleCreateInfo passed = *request;
  passed.pCode = words.data();
  passed.codeSize = std::span(words).size_bytes();
  return REAL(vkCreateShaderModule)(device, &passed, nullptr, module);
}

template <class Function> PFN_vkVoidFunction erased(Function *function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction device_function(VkDevice device, const char *name) {
  return string_view(name) == "vkMapMemory2KHR"     ? erased(map_placed)
         : string_view(name) == "vkUnmapMemory2KHR" ? erased(unmap_placed)
         : string_view(name) == "vkGetMemoryFdKHR"  ? erased(export_memory)
                                                    : REAL(vkGetDeviceProcAddr)(device, name);
}

} // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  static const std::map<string_view, PFN_vkVoidFunction> own{
      {"vkAllocateMemory", erased(allocate)},
      {"vkCreateBuffer", erased(make_buffer)},
      {"vkCreateDevice", erased(open_device)},
      {"vkCreateShaderModule", erased(load_module)},
      {"vkEnumerateDeviceExtensionProperties", erased(list_extensions)},
      {"vkEnumeratePhysicalDevices", erased(list_devices)},
      {"vkGetDeviceProcAddr", erased(device_function)},
      {"vkGetPhysicalDeviceFeatures2", erased(list_features)},
      {"vkGetPhysicalDeviceProperties2", erased(describe)}};
  if (instance)
    the_instance = instance;
  return kind() != "software" && own.contains(name) ? own.at(name) : find_real(instance, name);
}
