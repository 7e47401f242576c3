#pragma once

#include <sycl/backend.hpp>
#include <sycl/info/device.hpp>

#include <string>
#include <type_traits>
#include <vector>

namespace sycl {
namespace detail {

template <class Selector>
using if_selector =
    std::enable_if_t<std::is_invocable_r_v<int, const Selector &, const device &>, int>;

/// The devices that the process may use, best first.
class visible_devices {
public:
  visible_devices() { check(tandem_devices(&m_devices, &m_count)); }
  tandem_device *const *begin() const { return m_devices; }
  tandem_device *const *end() const { return m_devices + m_count; }

private:
  tandem_device *const *m_devices = nullptr;
  std::size_t m_count = 0;
};

[[noreturn]] inline void fail_to_select() {
  std::string message = "the device selector accepts none of these devices:";
  for (const tandem_device *candidate : visible_devices())
    message.append("\n  ").append(tandem_device_describe(candidate)->name);
  if (const char *unusable = tandem_unusable_devices(); *unusable)
    message.append("\npassed over:\n").append(unusable);
  fail(errc::runtime, message);
}

} // namespace detail

class device : public detail::compared_by_handle<device> {
public:
  device() : m_device(*detail::visible_devices().begin()) {}

  /// Of the devices with the highest score, takes the one that the runtime lists first.
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit device(const Selector &selector) {
    int best = -1;
    for (tandem_device *candidate : detail::visible_devices()) {
      if (const int score = selector(device(candidate)); score > best) {
        best = score;
        m_device = candidate;
      }
    }
    if (!m_device)
      detail::fail_to_select();
  }

  backend get_backend() const noexcept { return detail::backend_of(m_device); }
  platform get_platform() const; // defined in platform.hpp

  bool has(aspect wanted) const { return detail::has_aspect(facts(), wanted); }
  bool is_cpu() const { return has(aspect::cpu); }
  bool is_gpu() const { return has(aspect::gpu); }
  bool is_accelerator() const { return has(aspect::accelerator); }
  bool is_host() const { return false; }
  bool has_extension(const std::string &extension) const {
    return (extension == "cl_khr_fp64" && has(aspect::fp64)) ||
           (extension == "cl_khr_fp16" && has(aspect::fp16));
  }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    return Descriptor::template query<typename Descriptor::return_type>(*this, facts());
  }

  /// No backend has descriptors of its own, so this takes those of devices and platforms.
  template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
    return get_info<Descriptor>();
  }

  template <info::partition_property How, class Argument = std::vector<std::size_t>>
  std::vector<device> create_sub_devices(const Argument &) const {
    detail::fail(errc::feature_not_supported, std::string(facts().name) + " has no sub-devices");
  }

  static std::vector<device> get_devices(info::device_type type = info::device_type::all) {
    std::vector<device> devices;
    for (tandem_device *visible : detail::visible_devices())
      if (const device candidate(visible); candidate.is_of(type))
        devices.push_back(candidate);
    return devices;
  }

private:
  friend struct detail::internals;
  friend class platform;
  explicit device(tandem_device *native) : m_device(native) {}
  tandem_device *handle() const { return m_device; }
  const tandem_device_info &facts() const { return *tandem_device_describe(m_device); }
  bool is_of(info::device_type type) const {
    if (type == info::device_type::automatic)
      return *this == device();
    return type == info::device_type::all || type == get_info<info::device::device_type>();
  }

  tandem_device *m_device = nullptr;
};

} // namespace sycl

template <> struct std::hash<sycl::device> : sycl::detail::hashed_by_handle {};
