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

namespace detail {

/// The member of a template is compiled only by the files that call it.
template <class Platform, class Device = device> struct platform_list {
  static std::vector<Platform> get_platforms() {
    std::vector<Platform> platforms;
    for (const Device &candidate : Device::get_devices())
      if (const Platform owner = candidate.get_platform(); owner.m_first == candidate)
        platforms.push_back(owner);
    return platforms;
  }
};

} // namespace detail

/// The visible devices of one driver.
class platform : public detail::compared_by_handle<platform>,
                 public detail::platform_list<platform> {
public:
  platform() : platform(device().get_platform()) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit platform(const Selector &selector) : platform(device(selector).get_platform()) {}

  backend get_backend() const noexcept { return m_first.get_backend(); }

  std::vector<device> get_devices(info::device_type type = info::device_type::all) const {
    const bool only_first = type == info::device_type::automatic;
    std::vector<device> devices;
    for (const device &candidate : device::get_devices(only_first ? info::device_type::all : type))
      if (only_first ? candidate == m_first : candidate.get_backend() == get_backend())
        devices.push_back(candidate);
    return devices;
  }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    return m_first.get_info<Descriptor>();
  }

  template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
    return get_info<Descriptor>();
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

private:
  friend struct detail::internals;
  friend struct detail::platform_list<platform>;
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
