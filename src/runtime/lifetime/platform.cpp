#include "runtime/lifetime/platform.hpp"

#include "base/once.hpp"
#include "base/settings.hpp"
#include "base/system.hpp"
#include "runtime/device/oneapi_selector.hpp"
#include "runtime/device/selection.hpp"
#include "runtime/lifetime/closing.hpp"
#include "runtime/operation/registry.hpp"
#include "runtime/stream/profile.hpp"

#include <map>

namespace tandem {
namespace {

platform *open_platform() {
  auto *opened = new platform;
  try {
    start_profile_if_asked();
    const std::vector<std::string> items = read_list(settings::devices);
    const setting &chooser = items.empty() ? settings::oneapi_selector : settings::devices;
    const std::optional<std::string> named = environment_variable(chooser.name);
    const std::vector<std::string> wanted =
        items.empty() ? drivers_for_oneapi_selector(named.value_or("")) : items;
    selection chosen = wanted.empty()
                           ? select_default_devices(driver::all_drivers(), find_render_nodes(),
                                                    registered_kernels())
                           : select_named_devices(wanted, driver::all_drivers());
    if (items.empty() && named)
      apply_oneapi_selector(*named, chosen);
    opened->passed_over = chosen.passed_over;
    for (std::unique_ptr<driver::device> &device : chosen.devices)
      opened->devices.push_back(new tandem_device(std::move(device)));
    if (opened->devices.empty()) {
      chosen.passed_over.pop_back();
      throw error(TANDEM_ERROR_RUNTIME, "no device is usable",
                  named ? text(" with ", chooser.name, "=", *named) : "", ":\n",
                  chosen.passed_over);
    }
  } catch (const std::exception &) {
    opened->failure = std::current_exception();
  }
  finish_work_at_exit(); // after the drivers have opened, so that it runs before they close
  return opened;
}

} // namespace

const platform &the_platform() {
  return made_once([] { return open_platform(); });
}

shared_reference<tandem_context> default_context(tandem_device &device) {
  using family = std::pair<std::string_view, const tandem_device *>;
  static constexpr auto family_of = [](const tandem_device &member) {
    return family(member.info.driver, member.driver->shares_host_memory() ? nullptr : &member);
  };
  const auto &contexts = made_once([] {
    std::map<family, std::vector<tandem_device *>> members;
    for (tandem_device *visible : the_platform().devices)
      members[family_of(*visible)].push_back(visible);
    auto *made = new std::map<family, shared_reference<tandem_context>>;
    for (const auto &[name, devices] : members)
      (*made)[name] = shared_reference<tandem_context>::make(devices, nullptr, nullptr);
    return made;
  });
  return contexts.at(family_of(device));
}

} // namespace tandem
