#pragma once

#include <sycl/context.hpp>
#include <sycl/handler.hpp>

#include <optional>

namespace sycl {

class queue;

namespace property::queue {
struct in_order
    : detail::property_base<detail::property_key::in_order, detail::property_owner::queue> {};
struct enable_profiling
    : detail::property_base<detail::property_key::enable_profiling, detail::property_owner::queue> {
};
} // namespace property::queue

// Hints, which a queue accepts and has no use for.
namespace ext::oneapi::property::queue {
struct discard_events : sycl::detail::queue_hint {};
struct priority_low : sycl::detail::queue_hint {};
struct priority_normal : sycl::detail::queue_hint {};
struct priority_high : sycl::detail::queue_hint {};
} // namespace ext::oneapi::property::queue
namespace ext::oneapi::experimental {
enum class queue_state { executing, recording };
} // namespace ext::oneapi::experimental
namespace ext::intel::property::queue {
struct immediate_command_list : sycl::detail::queue_hint {};
struct no_immediate_command_list : sycl::detail::queue_hint {};
} // namespace ext::intel::property::queue

namespace info::queue {
struct context {
  using return_type = sycl::context;
};
struct device {
  using return_type = sycl::device;
};
} // namespace info::queue

namespace detail {
template <> inline constexpr property_owner owner_kind<queue> = property_owner::queue;

template <class Type>
using unless_events = std::enable_if_t<!std::is_convertible_v<const Type &, event_list>, int>;
} // namespace detail

/// Safe to share between threads. Without a context it takes its platform's default one.
class queue : public detail::compared_by_handle<queue> {
public:
  queue() : queue(device()) {}
  explicit queue(const property_list &properties) : queue(device(), properties) {}
  explicit queue(const async_handler &on_error, const property_list &properties = {})
      : queue(device(), on_error, properties) {}

  template <class Selector, detail::if_selector<Selector> = 0>
  explicit queue(const Selector &selector, const property_list &properties = {})
      : queue(device(selector), properties) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit queue(const Selector &selector, const async_handler &on_error,
                 const property_list &properties = {})
      : queue(device(selector), on_error, properties) {}

  explicit queue(const device &where, const property_list &properties = {})
      : queue(where, async_handler(), properties) {}
  explicit queue(const device &where, const async_handler &on_error,
                 const property_list &properties = {})
      : queue(detail::default_context(where), where, on_error, properties) {}

  template <class Selector, detail::if_selector<Selector> = 0>
  explicit queue(const context &owner, const Selector &selector,
                 const property_list &properties = {})
      : queue(owner, device(selector), properties) {}
  template <class Selector, detail::if_selector<Selector> = 0>
  explicit queue(const context &owner, const Selector &selector, const async_handler &on_error,
                 const property_list &properties = {})
      : queue(owner, device(selector), on_error, properties) {}

  explicit queue(const context &owner, const device &where, const property_list &properties = {})
      : queue(owner, where, async_handler(), properties) {}
  explicit queue(const context &owner, const device &where, const async_handler &on_error,
                 const property_list &properties = {})
      : m_queue(create(owner, where, on_error, properties)) {}

  backend get_backend() const noexcept { return detail::backend_of(facts().device); }
  device get_device() const {
    return detail::internals::make<device>(tandem_device_visible(facts().device));
  }
  context get_context() const {
    return detail::internals::make<context>(detail::context_handle::share(facts().context));
  }
  bool is_in_order() const { return has_property<property::queue::in_order>(); }
  bool is_host() const { return false; }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    if constexpr (std::is_same_v<Descriptor, info::queue::context>)
      return get_context();
    else
      return get_device();
  }

  template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
    return get_device().get_info<Descriptor>();
  }

  template <class Property> bool has_property() const noexcept {
    if constexpr (std::is_same_v<Property, property::queue::in_order>)
      return facts().flags & TANDEM_QUEUE_IN_ORDER;
    if constexpr (std::is_same_v<Property, property::queue::enable_profiling>)
      return facts().flags & TANDEM_QUEUE_PROFILING;
    return false;
  }

  template <class Property> Property get_property() const {
    if (!has_property<Property>())
      detail::fail_for_absent_property();
    return {};
  }

  // Inlining it gains nothing, and has each caller optimise the command group again.
  template <class Function> [[gnu::noinline]] event submit(Function &&command_group) {
    handler commands(handle());
    command_group(commands);
    return commands.m_commands.submit();
  }

  template <class Function> event submit(Function &&command_group, queue fallback) {
    try {
      return submit(command_group);
    } catch (const exception &) {
      return fallback.submit(command_group);
    }
  }

  void wait() { detail::check(tandem_queue_wait(handle())); }
  void throw_asynchronous() { detail::deliver_errors(handle()); }
  void wait_and_throw() {
    wait();
    throw_asynchronous();
  }

  bool khr_empty() const { return tandem_queue_is_empty(handle()) != 0; }
  bool ext_oneapi_empty() const { return khr_empty(); }
  /// Commands start without being asked to.
  void khr_flush() const {}

  // Shortcuts for kernels. `events` is one event, or a vector or braced list of them.

  template <class Name = void, class Kernel> event single_task(const Kernel &kernel) {
    return single_task<Name>(detail::event_list(), kernel);
  }
  template <class Name = void, class Kernel>
  event single_task(detail::event_list events, const Kernel &kernel) {
    handler commands(handle());
    commands.single_task<Name>(kernel);
    return finish(commands, events);
  }
  template <class Name = void, class Kernel, class... Properties>
  event single_task(detail::syclex::properties<Properties...> properties, const Kernel &kernel) {
    return single_task<detail::name_with<Name, decltype(properties)>>(kernel);
  }

  template <class Name = void, class First, class... Rest, detail::unless_events<First> = 0>
  event parallel_for(range<1> extent, const First &first, const Rest &...rest) {
    return launch<Name>(extent, {}, first, rest...);
  }
  template <class Name = void, class First, class... Rest, detail::unless_events<First> = 0>
  event parallel_for(range<2> extent, const First &first, const Rest &...rest) {
    return launch<Name>(extent, {}, first, rest...);
  }
  template <class Name = void, class First, class... Rest, detail::unless_events<First> = 0>
  event parallel_for(range<3> extent, const First &first, const Rest &...rest) {
    return launch<Name>(extent, {}, first, rest...);
  }
  template <class Name = void, int Dimensions, class First, class... Rest,
            detail::unless_events<First> = 0>
  event parallel_for(nd_range<Dimensions> extent, const First &first, const Rest &...rest) {
    return launch<Name>(extent, {}, first, rest...);
  }

  template <class Name = void, class... Rest>
  event parallel_for(range<1> extent, detail::event_list events, const Rest &...rest) {
    return launch<Name>(extent, events, rest...);
  }
  template <class Name = void, class... Rest>
  event parallel_for(range<2> extent, detail::event_list events, const Rest &...rest) {
    return launch<Name>(extent, events, rest...);
  }
  template <class Name = void, class... Rest>
  event parallel_for(range<3> extent, detail::event_list events, const Rest &...rest) {
    return launch<Name>(extent, events, rest...);
  }
  template <class Name = void, int Dimensions, class... Rest>
  event parallel_for(nd_range<Dimensions> extent, detail::event_list events, const Rest &...rest) {
    return launch<Name>(extent, events, rest...);
  }

  // Shortcuts for unified shared memory

  event memcpy(void *destination, const void *source, std::size_t bytes,
               detail::event_list events = {}) {
    handler commands(handle());
    commands.memcpy(destination, source, bytes);
    return finish(commands, events);
  }
  template <class T>
  event copy(const T *source, T *destination, std::size_t count, detail::event_list events = {}) {
    return memcpy(destination, source, detail::saturating_product(count, sizeof(T)), events);
  }
  event memset(void *destination, int value, std::size_t bytes, detail::event_list events = {}) {
    return fill(destination, static_cast<unsigned char>(value), bytes, events);
  }
  template <class T>
  event fill(void *destination, const T &pattern, std::size_t count,
             detail::event_list events = {}) {
    handler commands(handle());
    commands.fill(destination, pattern, count);
    return finish(commands, events);
  }
  event prefetch(const void *address, std::size_t bytes, detail::event_list events = {}) {
    handler commands(handle());
    commands.prefetch(address, bytes);
    return finish(commands, events);
  }
  event mem_advise(const void *address, std::size_t bytes, int advice,
                   detail::event_list events = {}) {
    handler commands(handle());
    commands.mem_advise(address, bytes, advice);
    return finish(commands, events);
  }

  // Shortcuts for placeholder accessors

  template <class Source, class Destination>
  event copy(const Source &source, Destination &&destination) {
    return submit([&](auto &commands) { commands.copy(source, destination); });
  }
  template <class Destination, detail::if_accessor<Destination> = 0>
  event fill(const Destination &destination, const typename Destination::value_type &value) {
    return submit([&](auto &commands) { commands.fill(destination, value); });
  }
  template <class Accessor> event update_host(const Accessor &used) {
    return submit([&](auto &commands) { commands.update_host(used); });
  }

  // Shortcuts for device globals

  template <class T, class P>
  event memcpy(detail::device_global<T, P> &destination, const void *source,
               std::size_t bytes = sizeof(T), std::size_t offset = 0,
               detail::event_list events = {}) {
    handler commands(handle());
    commands.memcpy(destination, source, bytes, offset);
    return finish(commands, events);
  }
  template <class T, class P>
  event memcpy(void *destination, const detail::device_global<T, P> &source,
               std::size_t bytes = sizeof(T), std::size_t offset = 0,
               detail::event_list events = {}) {
    handler commands(handle());
    commands.memcpy(destination, source, bytes, offset);
    return finish(commands, events);
  }
  // With two arguments, the overload for accessors serves.
  template <class T, class P>
  event copy(const detail::global_element<T> *source, detail::device_global<T, P> &destination,
             std::size_t count, std::size_t first = 0, detail::event_list events = {}) {
    handler commands(handle());
    commands.copy(source, destination, count, first);
    return finish(commands, events);
  }
  template <class T, class P>
  event copy(const detail::device_global<T, P> &source, detail::global_element<T> *destination,
             std::size_t count, std::size_t first = 0, detail::event_list events = {}) {
    handler commands(handle());
    commands.copy(source, destination, count, first);
    return finish(commands, events);
  }

  // sycl_ext_oneapi_memcpy2d

  event ext_oneapi_memcpy2d(void *destination, std::size_t destination_pitch, const void *source,
                            std::size_t source_pitch, std::size_t width, std::size_t height,
                            detail::event_list events = {}) {
    handler commands(handle());
    commands.ext_oneapi_memcpy2d(destination, destination_pitch, source, source_pitch, width,
                                 height);
    return finish(commands, events);
  }
  template <class T>
  event ext_oneapi_copy2d(const T *source, std::size_t source_pitch, T *destination,
                          std::size_t destination_pitch, std::size_t width, std::size_t height,
                          detail::event_list events = {}) {
    handler commands(handle());
    commands.ext_oneapi_copy2d(source, source_pitch, destination, destination_pitch, width, height);
    return finish(commands, events);
  }
  template <class Byte = unsigned char>
  event ext_oneapi_memset2d(void *destination, std::size_t pitch, int value, std::size_t width,
                            std::size_t height, detail::event_list events = {}) {
    return ext_oneapi_fill2d(destination, pitch, static_cast<Byte>(value), width, height, events);
  }
  template <class T>
  event ext_oneapi_fill2d(void *destination, std::size_t pitch, const T &pattern, std::size_t width,
                          std::size_t height, detail::event_list events = {}) {
    handler commands(handle());
    commands.ext_oneapi_fill2d(destination, pitch, pattern, width, height);
    return finish(commands, events);
  }

  // sycl_ext_oneapi_graph

  detail::syclex::queue_state ext_oneapi_get_state() const {
    using detail::syclex::queue_state;
    return tandem_queue_is_recording(handle()) ? queue_state::recording : queue_state::executing;
  }

  template <class Graph>
  event ext_oneapi_graph(const Graph &executable, detail::event_list events = {}) {
    handler commands(handle());
    commands.ext_oneapi_graph(executable);
    return finish(commands, events);
  }

  // sycl_ext_oneapi_enqueue_barrier

  event ext_oneapi_submit_barrier(detail::event_list events = {}) {
    handler commands(handle());
    commands.ext_oneapi_barrier();
    return finish(commands, events);
  }

  // sycl_ext_oneapi_in_order_queue_events

  /// The event of an empty command, which ends with the last one.
  template <class Event = event> std::optional<Event> ext_oneapi_get_last_event() const {
    if (!is_in_order())
      detail::fail(errc::invalid, "only a queue with the property in_order has a last event");
    return queue(*this).ext_oneapi_submit_barrier();
  }

private:
  friend struct detail::internals;
  explicit queue(detail::queue_handle native) : m_queue(std::move(native)) {}
  tandem_queue *handle() const { return m_queue.get(); }
  const tandem_queue_info &facts() const { return *tandem_queue_describe(handle()); }

  static tandem_queue *create(const context &owner, const device &where,
                              const async_handler &on_error, const property_list &properties) {
    detail::require_member(owner, where);
    std::uint32_t flags = 0;
    if (properties.has_property<property::queue::in_order>())
      flags |= TANDEM_QUEUE_IN_ORDER;
    if (properties.has_property<property::queue::enable_profiling>())
      flags |= TANDEM_QUEUE_PROFILING;
    tandem_queue *created = nullptr;
    detail::check(tandem_queue_create(detail::internals::handle(owner),
                                      detail::internals::handle(where), flags,
                                      detail::handler_payload(on_error), &created));
    return created;
  }

  static event finish(handler &commands, detail::event_list events) {
    commands.depends_on(events);
    return commands.m_commands.submit();
  }

  template <class Name, class Extent, class... Rest>
  event launch(const Extent &extent, detail::event_list events, const Rest &...rest) {
    handler commands(handle());
    commands.parallel_for<Name>(extent, rest...);
    return finish(commands, events);
  }

  detail::queue_handle m_queue;
  [[maybe_unused]] void *m_room = nullptr; // libraries count on the size of a shared_ptr
};

} // namespace sycl

template <> struct std::hash<sycl::queue> : sycl::detail::hashed_by_handle {};
