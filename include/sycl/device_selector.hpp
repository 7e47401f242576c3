// The standard selectors. Equal scores go to the device that the runtime ranks higher.
#pragma once

#include <sycl/device.hpp>

namespace sycl {

inline int default_selector_v(const device &) { return 1; }
inline int cpu_selector_v(const device &candidate) { return candidate.is_cpu() ? 1 : -1; }
inline int gpu_selector_v(const device &candidate) { return candidate.is_gpu() ? 1 : -1; }
inline int accelerator_selector_v(const device &candidate) {
  return candidate.is_accelerator() ? 1 : -1;
}

namespace detail {

template <class List> struct aspect_filter {
  List required;
  List denied;

  int operator()(const device &candidate) const {
    for (const aspect wanted : required)
      if (!candidate.has(wanted))
        return -1;
    for (const aspect unwanted : denied)
      if (candidate.has(unwanted))
        return -1;
    return default_selector_v(candidate);
  }
};

} // namespace detail

template <class List = std::vector<aspect>>
detail::aspect_filter<List> aspect_selector(const std::vector<aspect> &required,
                                            const std::vector<aspect> &denied = {}) {
  return {required, denied};
}

template <class... Aspects, std::enable_if_t<(std::is_same_v<Aspects, aspect> && ...), int> = 0>
auto aspect_selector(aspect first, Aspects... others) {
  return aspect_selector(std::vector<aspect>{first, others...});
}

template <aspect... Aspects> auto aspect_selector() {
  return aspect_selector(std::vector<aspect>{Aspects...});
}

/// The selector classes of SYCL 1.2.1.
class device_selector {
public:
  virtual ~device_selector() = default;
  virtual int operator()(const device &candidate) const = 0;
  device select_device() const { return device(*this); }
};

namespace detail {
template <int (*Score)(const device &)> class selector_class : public device_selector {
public:
  int operator()(const device &candidate) const override { return Score(candidate); }
};
} // namespace detail

using default_selector = detail::selector_class<default_selector_v>;
using cpu_selector = detail::selector_class<cpu_selector_v>;
using gpu_selector = detail::selector_class<gpu_selector_v>;
using accelerator_selector = detail::selector_class<accelerator_selector_v>;

} // namespace sycl
