#pragma once

#include <sycl/backend.hpp>
#include <sycl/info/device.hpp>

#include <string>
#include <type_traits>
#include <vector>

namespace sycl {

namespace ext::oneapi {
enum class peer_access {
  access_supported = TANDEM_PEER_ACCESS,
  atomics_supported = TANDEM_PEER_ATOMICS
};
namespace experimental {
enum class architecture : int;
/// The values are the vendors' ids.
enum class arch_category { intel_gpu = 0x8086, nvidia_gpu = 0x10de, amd_gpu = 0x1002 };
} // namespace experimental
} // namespace ext::oneapi

namespace detail {

// Defined in ext/oneapi/device_architecture.hpp.
template <class Architecture> Architecture architecture_of(const tandem_device_info &facts);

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

  template <info::partition_property How, class Device = device>
  std::vector<Device> create_sub_devices(std::size_t units_each) const {
    static_assert(How == info::partition_property::partition_equally);
    const std::size_t units = facts().compute_units;
    // Units that do not make one part are passed on, for the error that names them.
    const std::size_t count = units_each == 0 || units_each > units ? 1 : units / units_each;
    std::vector<Device> parts;
    parts.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
      parts.push_back(part(index * units_each, units_each));
    return parts;
  }

  template <info::partition_property How, class Device = device>
  std::vector<Device> create_sub_devices(const std::vector<std::size_t> &) const {
    static_assert(How == info::partition_property::partition_by_counts);
    detail::fail(errc::feature_not_supported, "", facts().name, " cannot be partitioned by counts");
  }

  template <info::partition_property How, class Device = device>
  std::vector<Device> create_sub_devices(info::partition_affinity_domain) const {
    static_assert(How == info::partition_property::partition_by_affinity_domain);
    detail::fail(errc::feature_not_supported, "", facts().name,
                 " cannot be partitioned by affinity domain");
  }

  // sycl_ext_oneapi_peer_access

  bool ext_oneapi_can_access_peer(const device &peer, ext::oneapi::peer_access kind = {}) const {
    int is_possible = 0;
    detail::check(tandem_peer_query(m_device, peer.m_device, static_cast<tandem_peer_access>(kind),
                                    &is_possible));
    return is_possible != 0;
  }
  void ext_oneapi_enable_peer_access(const device &peer) const {
    detail::check(tandem_peer_enable(m_device, peer.m_device, 1));
  }
  void ext_oneapi_disable_peer_access(const device &peer) const {
    detail::check(tandem_peer_enable(m_device, peer.m_device, 0));
  }

  // sycl_ext_oneapi_device_architecture

  template <class Architecture = ext::oneapi::experimental::architecture>
  bool ext_oneapi_architecture_is(Architecture wanted) const {
    return detail::architecture_of<Architecture>(facts()) == wanted;
  }
  bool ext_oneapi_architecture_is(ext::oneapi::experimental::arch_category wanted) const {
    return is_gpu() && facts().vendor_id == static_cast<std::uint32_t>(wanted);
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
  device part(std::size_t first, std::size_t units) const {
    tandem_device *made = nullptr;
    detail::check(tandem_device_part(
        m_device, static_cast<std::uint32_t>(first),
        units < UINT32_MAX ? static_cast<std::uint32_t>(units) : UINT32_MAX, &made));
    return device(made);
  }
  bool is_of(info::device_type type) const {
    if (type == info::device_type::automatic)
      return *this == device();
    return type == info::device_type::all || type == get_info<info::device::device_type>();
  }

  tandem_device *m_device = nullptr;
};

} // namespace sycl

template <> struct std::hash<sycl::device> : sycl::detail::hashed_by_handle {};
