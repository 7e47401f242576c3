#pragma once

#include <sycl/device.hpp>

namespace sycl {

class context;

namespace info::platform {

TANDEM_DEVICE_DESCRIPTOR(name, std::string, std::string("Tandem ") + facts.driver);
TANDEM_DEVICE_DESCRIPTOR(vendor, std::string, "Tandem");
TANDEM_DEVICE_DESCRIPTOR(version, std::string, facts.driver_version);
TANDEM_DEVICE_DESCRIPTOR(profile, std::string, "FULL_PROFILE");
TANDEM_DEVICE_DESCRIPTOR(extensions, std::vector<std::string>, Result());

} // namespace info::platform

/// The visible devices of one driver.
class platform : public detail::compared_by_handle<platform> {
public:
  platform() : platform(device().get_platform()) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit platform(const Selector &selector) : platform(device(selector).get_platform()) {}

  backend get_backend() const noexcept { return m_first.get_backend(); }

  std::vector<device> get_devices(info::device_type type = info::device_type::all) const {
    if (type == info::device_type::automatic)
      return {m_first};
    std::vector<device> devices;
    for (const device &candidate : device::get_devices(type))
      if (candidate.get_backend() == get_backend())
        devices.push_back(candidate);
    return devices;
  }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    return m_first.get_info<Descriptor>();
  }

  bool has(aspect wanted) const {
    bool all = true;
    for (const device &member : get_devices())
      all = all && member.has(wanted);
    return all;
  }

  bool has_extension(const std::string &extension) const {
    bool all = true;
    for (const device &member : get_devices())
      all = all && member.has_extension(extension);
    return all;
  }

  bool is_host() const { return false; }
  context khr_get_default_context() const; // defined in context.hpp

  template <class Platform = platform> static std::vector<Platform> get_platforms() {
    std::vector<Platform> platforms;
    for (const device &candidate : device::get_devices())
      if (const platform owner = candidate.get_platform(); owner.m_first == candidate)
        platforms.push_back(owner);
    return platforms;
  }

private:
  friend struct detail::internals;
  friend class device;
  explicit platform(tandem_device *first) : m_first(first) {}
  tandem_device *handle() const { return m_first.handle(); }

  device m_first;
};

inline platform device::get_platform() const {
  tandem_device *const *first = detail::visible_devices().begin();
  while (detail::backend_of(*first) != get_backend())
    ++first;
  return platform(*first);
}

} // namespace sycl

template <> struct std::hash<sycl::platform> : sycl::detail::hashed_by_handle {};
