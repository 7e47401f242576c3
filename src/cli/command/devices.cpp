#include "cli/command/devices.hpp"

#include "base/error.hpp"
#include "cli/command/json_text.hpp"
#include "cli/command/table.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

namespace tandem::cli {
namespace {

std::vector<uint32_t> sub_group_sizes(const tandem_device_info &info) {
  std::vector<uint32_t> sizes;
  for (uint32_t size = 1; size != 0; size *= 2)
    if ((info.sub_group_sizes & size) != 0)
      sizes.push_back(size);
  return sizes;
}

std::vector<const char *> features(const tandem_device_info &info) {
  constexpr std::pair<tandem_capability, const char *> names[] = {
      {TANDEM_HAS_FP16, "fp16"},
      {TANDEM_HAS_FP64, "fp64"},
      {TANDEM_HAS_ATOMIC64, "atomic64"},
      {TANDEM_HAS_SHARED_ALLOCATIONS, "shared_allocations"},
      {TANDEM_HAS_CONCURRENT_SHARED_ACCESS, "concurrent_shared_access"},
      {TANDEM_HAS_SYSTEM_ALLOCATIONS, "system_allocations"},
      {TANDEM_HAS_MATRIX_UNITS, "matrix_units"},
      {TANDEM_HAS_EARLY_LAUNCH, "early_launch"},
      {TANDEM_HAS_INTEGRATED_MEMORY, "integrated_memory"},
  };
  std::vector<const char *> present;
  for (const auto &[capability, name] : names)
    if ((info.capabilities & capability) != 0)
      present.push_back(name);
  return present;
}

} // namespace

std::vector<const tandem_device_info *> visible_devices() {
  tandem_device *const *devices = nullptr;
  size_t count = 0;
  if (const tandem_status status = tandem_devices(&devices, &count); status != TANDEM_SUCCESS)
    throw error(status, tandem_error_message());
  std::vector<const tandem_device_info *> described(count);
  std::transform(devices, devices + count, described.begin(), tandem_device_describe);
  return described;
}

std::string device_id(const tandem_device_info &info) { return text(info.driver, ":", info.index); }

void print_device_table() {
  table rows{
      {"Device", "Name", "Architecture", "Units", "Memory", "Local", "Work-group", "Sub-groups"}};
  for (const tandem_device_info *info : visible_devices()) {
    std::string widths;
    for (const uint32_t size : sub_group_sizes(*info))
      widths += text(widths.empty() ? "" : ",", size);
    rows.push_back({device_id(*info), info->name, info->architecture, text(info->compute_units),
                    size_text(info->memory_bytes), size_text(info->local_memory_bytes),
                    text(info->max_group_size), widths});
  }
  print_table_with_heading(rows);
}

nlohmann::ordered_json device_json(const tandem_device_info &info) {
  const uint32_t *group = info.max_local_size;
  return {
      {"id", device_id(info)},
      {"type", info.type == TANDEM_DEVICE_GPU ? "gpu" : "cpu"},
      {"name", info.name},
      {"vendor", info.vendor},
      {"architecture", info.architecture},
      {"driver_version", info.driver_version},
      {"bus_id", info.bus_id},
      {"compute_units", info.compute_units},
      {"clock_mhz", info.clock_mhz},
      {"memory_bytes", info.memory_bytes},
      {"max_allocation_bytes", info.max_allocation_bytes},
      {"cache_bytes", info.cache_bytes},
      {"local_memory_bytes", info.local_memory_bytes},
      {"max_work_group_size", info.max_group_size},
      {"max_work_item_sizes", {group[2], group[1], group[0]}},
      {"max_parameter_bytes", info.max_object_bytes},
      {"sub_group_sizes", sub_group_sizes(info)},
      {"matrix_lanes", info.matrix_lanes},
      {"features", features(info)},
  };
}

void print_device_json() {
  auto list = nlohmann::ordered_json::array();
  for (const tandem_device_info *info : visible_devices())
    list.push_back(device_json(*info));
  std::cout << json_text(list) << '\n';
}

} // namespace tandem::cli
