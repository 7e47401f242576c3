// An OpenCL driver for the real loader to find. It only describes devices, most of them unusable.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace {

using facts = std::map<cl_uint, std::string>;

struct described {
  const cl_icd_dispatch *dispatch;
  facts known;
};

template <class Value> std::string bytes(const Value &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

std::string words(const std::string &value) { return value + '\0'; }

template <class Handle>
cl_int answer(Handle handle, cl_uint question, size_t room, void *value, size_t *needed) {
  const facts &known = reinterpret_cast<described *>(handle)->known;
  const auto found = known.find(question);
  if (found == known.end() || (value && room < found->second.size()))
    return CL_INVALID_VALUE;
  if (value)
    found->second.copy(static_cast<char *>(value), room);
  if (needed)
    *needed = found->second.size();
  return CL_SUCCESS;
}

cl_icd_dispatch dispatch;

described platform{&dispatch,
                   {{CL_PLATFORM_NAME, words("Stand-in")},
                    {CL_PLATFORM_VERSION, words("OpenCL 3.0")},
                    {CL_PLATFORM_EXTENSIONS, words("cl_khr_icd")},
                    {CL_PLATFORM_ICD_SUFFIX_KHR, words("TEST")}}};

described card(const char *name, cl_uint bus, cl_uint units, facts differences = {}) {
  differences.merge(facts{
      {CL_DEVICE_NAME, words(name)},
      {CL_DEVICE_PLATFORM, bytes(reinterpret_cast<uintptr_t>(&platform))},
      {CL_DEVICE_TYPE, bytes<cl_device_type>(CL_DEVICE_TYPE_GPU)},
      {CL_DEVICE_IL_VERSION, words("SPIR-V_1.1 SPIR-V_1.2 ")},
      {CL_DEVICE_EXTENSIONS, words("cl_intel_unified_shared_memory cl_intel_subgroups "
                                   "cl_intel_required_subgroup_size cl_khr_pci_bus_info")},
      {CL_DEVICE_PCI_BUS_INFO_KHR, bytes(cl_device_pci_bus_info_khr{0, bus, 0, 0})},
      {CL_DEVICE_AVAILABLE, bytes<cl_bool>(CL_TRUE)},
      {CL_DEVICE_COMPILER_AVAILABLE, bytes<cl_bool>(CL_TRUE)},
      {CL_DEVICE_ADDRESS_BITS, bytes<cl_uint>(64)},
      {CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, bytes<cl_bitfield>(1)},
      {CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, bytes<cl_bitfield>(1)},
      {CL_DEVICE_SUB_GROUP_SIZES_INTEL, bytes<size_t>(16) + bytes<size_t>(32)},
      {CL_DEVICE_MAX_COMPUTE_UNITS, bytes(units)},
      {CL_DEVICE_MAX_CLOCK_FREQUENCY, bytes<cl_uint>(2000)},
  });
  return {&dispatch, differences};
}

std::vector<described> devices{
    card("Green", 1, 132,
         {{CL_DEVICE_IL_VERSION, words("")}, {CL_DEVICE_VENDOR_ID, bytes<cl_uint>(0x10de)}}),
    card("Integrated", 2, 96),
    card("Discrete", 0xa3, 512),
    card("Discrete again", 0xa3, 512),
    card("Emulator", 4, 9999,
         {{CL_DEVICE_TYPE, bytes<cl_device_type>(CL_DEVICE_TYPE_ACCELERATOR)}}),
    card("Old", 5, 24, {{CL_DEVICE_EXTENSIONS, words("cl_intel_unified_shared_memory_preview")}}),
    card("Half installed", 6, 24, {{CL_DEVICE_COMPILER_AVAILABLE, bytes<cl_bool>(CL_FALSE)}}),
};

template <class Handle>
cl_int list(described *first, size_t count, cl_uint room, Handle *handles, cl_uint *needed) {
  for (size_t index = 0; handles && index < std::min<size_t>(count, room); ++index)
    handles[index] = reinterpret_cast<Handle>(first + index);
  if (needed)
    *needed = count;
  return CL_SUCCESS;
}

cl_int refuse() { return CL_INVALID_OPERATION; }

cl_int list_platforms(cl_uint room, cl_platform_id *handles, cl_uint *needed) {
  dispatch.clGetPlatformInfo = answer;
  dispatch.clGetDeviceInfo = answer;
  dispatch.clGetDeviceIDs = [](cl_platform_id, cl_device_type, cl_uint limit, cl_device_id *found,
                               cl_uint *count) {
    return list(devices.data(), devices.size(), limit, found, count);
  };
  dispatch.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char *) {
    return reinterpret_cast<void *>(refuse);
  };
  dispatch.clCreateContext = [](auto, auto, auto, auto, auto, cl_int *outcome) -> cl_context {
    *outcome = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  };
  return list(&platform, 1, room, handles, needed);
}

} // namespace

void *clGetExtensionFunctionAddress(const char *name) {
  if (std::strcmp(name, "clGetPlatformInfo") == 0)
    return reinterpret_cast<void *>(answer<cl_platform_id>);
  return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void *>(list_platforms)
                                                          : nullptr;
}
