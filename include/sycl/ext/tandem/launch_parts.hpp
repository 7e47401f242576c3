// Cut long kernels into several launches, so that none meets a display's watchdog.
#pragma once

#include <sycl/queue.hpp>

namespace sycl::ext::tandem {

/// While it lives, each kernel that is submitted to the queue runs as at least so many launches of
/// whole groups, one after another. No part has fewer groups than the device has compute units,
/// except where the range ends. The kernel sees its whole range, and has one event.
class launch_parts {
public:
  launch_parts(queue &cut, std::uint32_t count)
      : m_queue(sycl::detail::queue_handle::share(sycl::detail::internals::handle(cut))),
        m_before(tandem_queue_set_launch_parts(m_queue.get(), count)) {}
  launch_parts(const launch_parts &) = delete;
  launch_parts &operator=(const launch_parts &) = delete;
  ~launch_parts() { tandem_queue_set_launch_parts(m_queue.get(), m_before); }

private:
  sycl::detail::queue_handle m_queue;
  std::uint32_t m_before;
};

} // namespace sycl::ext::tandem
