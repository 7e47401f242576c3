#pragma once

#include <sycl/device.hpp>
#include <sycl/exception_list.hpp>

#include <initializer_list>

namespace sycl {

namespace info {

enum class event_command_status {
  submitted = TANDEM_EVENT_SUBMITTED,
  running = TANDEM_EVENT_RUNNING,
  complete = TANDEM_EVENT_COMPLETE,
};

namespace event {
struct command_execution_status {
  using return_type = event_command_status;
};
} // namespace event

namespace event_profiling {
struct command_submit {
  using return_type = std::uint64_t;
  static constexpr int index = 0;
};
struct command_start {
  using return_type = std::uint64_t;
  static constexpr int index = 1;
};
struct command_end {
  using return_type = std::uint64_t;
  static constexpr int index = 2;
};
} // namespace event_profiling
} // namespace info

/// A default event is already complete.
class event {
public:
  event() : m_serial(next_serial()) {}

  friend bool operator==(const event &a, const event &b) {
    return a.handle() == b.handle() && a.m_serial == b.m_serial;
  }
  friend bool operator!=(const event &a, const event &b) { return !(a == b); }

  backend get_backend() const noexcept { return runner().get_backend(); }

  /// The commands for which this one is still held back on the host.
  template <class Native = tandem_event> std::vector<event> get_wait_list() const {
    std::vector<Native *> natives(handle() ? tandem_event_predecessors(handle(), nullptr, 0) : 0);
    std::vector<event> events;
    events.reserve(natives.size());
    if (!natives.empty())
      tandem_event_predecessors(handle(), natives.data(), natives.size());
    for (tandem_event *native : natives)
      if (native)
        events.push_back(event(detail::event_handle(native)));
    return events;
  }

  void wait() const {
    if (handle())
      detail::check(tandem_event_wait(handle()));
  }

  void wait_and_throw() const {
    wait();
    if (!handle())
      return;
    for (std::size_t index = 0; tandem_queue *other = tandem_event_troubled_queue(handle(), index);
         ++index)
      detail::deliver_errors(other);
    detail::deliver_errors(queue());
  }

  static void wait(const std::vector<event> &events) {
    for (const event &each : events)
      each.wait();
  }

  static void wait_and_throw(const std::vector<event> &events) {
    wait(events);
    for (const event &each : events)
      each.wait_and_throw();
  }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    static_assert(std::is_same_v<Descriptor, info::event::command_execution_status>);
    return static_cast<info::event_command_status>(handle() ? tandem_event_poll(handle())
                                                            : TANDEM_EVENT_COMPLETE);
  }

  template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
    return runner().get_info<Descriptor>();
  }

  /// Waits for the command.
  template <class Descriptor> typename Descriptor::return_type get_profiling_info() const {
    if (!handle() || !(tandem_queue_describe(queue())->flags & TANDEM_QUEUE_PROFILING))
      detail::fail(errc::invalid,
                   "the event has no times; make its queue with property::queue::enable_profiling");
    std::uint64_t nanoseconds[3];
    detail::check(tandem_event_times(handle(), nanoseconds));
    return nanoseconds[Descriptor::index];
  }

private:
  friend struct detail::internals;
  friend struct std::hash<event>;
  explicit event(detail::event_handle native) : m_event(std::move(native)) {}
  tandem_event *handle() const { return m_event.get(); }
  tandem_queue *queue() const { return tandem_event_queue(handle()); }
  device runner() const {
    return handle() ? detail::internals::make<device>(
                          tandem_device_visible(tandem_queue_describe(queue())->device))
                    : device();
  }

  static std::size_t next_serial() {
    static std::size_t made = 0;
    return __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED);
  }

  detail::event_handle m_event;
  std::size_t m_serial = 0; // tells default events apart
};

namespace detail {

/// A parameter that takes no event, one, or several, and borrows them for the call.
class event_list {
public:
  event_list() = default;
  event_list(const event &one) : m_first(&one), m_count(1) {}
  event_list(const std::vector<event> &many) : m_first(many.data()), m_count(many.size()) {}
  event_list(std::initializer_list<event> many) : m_first(std::data(many)), m_count(many.size()) {}

  const event *begin() const { return m_first; }
  const event *end() const { return m_first + m_count; }

private:
  const event *m_first = nullptr;
  std::size_t m_count = 0;
};

} // namespace detail
} // namespace sycl

template <> struct std::hash<sycl::event> {
  std::size_t operator()(const sycl::event &hashed) const {
    return sycl::detail::hashed_by_handle()(hashed) ^ hashed.m_serial;
  }
};
