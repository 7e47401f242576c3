// tandem devices
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <tandem/abi/runtime.h>

#include <string>
#include <vector>

namespace tandem::cli {

/// In the runtime's order. Throws the runtime's reason if there is none.
std::vector<const tandem_device_info *> visible_devices();

/// As TANDEM_DEVICES spells it: "cuda:0".
std::string device_id(const tandem_device_info &info);

nlohmann::ordered_json device_json(const tandem_device_info &info);

void print_device_table();
void print_device_json();

} // namespace tandem::cli
