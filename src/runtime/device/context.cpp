#include "runtime/device/context.hpp"

#include <algorithm>

using namespace tandem;

tandem_context::tandem_context(std::span<tandem_device *const> members, void *handler_data,
                               keepsake handler_owner)
    : handler(handler_data), owner(std::move(handler_owner)) {
  if (members.empty())
    throw error(TANDEM_ERROR_INVALID, "a context needs at least one device");
  for (tandem_device *device : members) {
    if (std::string_view(device->info.driver) != members.front()->info.driver)
      throw error(TANDEM_ERROR_INVALID, "a context cannot hold devices of both ",
                  members.front()->info.driver, " and ", device->info.driver,
                  "; make one for each platform");
    if (device != members.front() && !device->driver->shares_host_memory())
      throw error(TANDEM_ERROR_INVALID, "a context can hold only one device of ",
                  device->info.driver, "; make one for each");
    if (std::ranges::find(devices, device) == devices.end())
      devices.push_back(device);
  }
}

tandem_device &tandem_context::worker_for(tandem_device *device) const {
  if (!device)
    throw error(TANDEM_ERROR_INVALID, "no device was given");
  const tandem_device *member = device->visible;
  while (member && std::ranges::find(devices, member) == devices.end())
    member = member->parent;
  if (!member)
    throw error(TANDEM_ERROR_INVALID, "the device ", device->info.name, " is not in the context");
  return twin ? *twin : *device;
}
