#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/kernel_body.hpp>
#include <sycl/detail/native_launch.hpp>
#include <sycl/ext/oneapi/device_global.hpp>
#include <sycl/ext/oneapi/kernel_properties.hpp>
#include <sycl/interop_handle.hpp>
#include <sycl/kernel_bundle.hpp>
#include <sycl/nd_range.hpp>

#include <memory>

namespace sycl {
namespace detail {

// Defined in reduction.hpp. The arguments are the reductions, then the kernel.
template <class Name, class Extent, class... Arguments>
void launch_with_reductions(command_group &commands, const Extent &extent,
                            const Arguments &...arguments);

template <class Type> using if_accessor = std::enable_if_t<is_command_accessor<Type>, int>;

template <class T, class Properties>
using device_global = ext::oneapi::experimental::device_global<T, Properties>;
template <class T> using global_element = std::remove_const_t<std::remove_all_extents_t<T>>;
template <class T> inline constexpr std::size_t element_count = 1;
template <class T, std::size_t Count>
inline constexpr std::size_t element_count<T[Count]> = Count * element_count<T>;

} // namespace detail

/// Gathers one command. Nothing is submitted until the command group function has returned.
class handler {
public:
  handler(const handler &) = delete;
  handler &operator=(const handler &) = delete;

  void depends_on(detail::event_list events) { m_commands.depend_on(events); }

  template <class Accessor, detail::if_accessor<Accessor> = 0> void require(const Accessor &used) {
    detail::accessor_commands<Accessor>::require(m_commands, used);
  }

  // Kernels

  template <class Name = void, class Kernel> void single_task(const Kernel &kernel) {
    if constexpr (std::is_same_v<Kernel, sycl::kernel>)
      launch_native(kernel, 1, {}, nullptr);
    else
      detail::launch<Name, detail::single_task_body<Kernel>>(m_commands, {}, false, kernel);
  }

  template <class Name = void, class Kernel, class... Properties>
  void single_task(detail::syclex::properties<Properties...> properties, const Kernel &kernel) {
    single_task<detail::name_with<Name, decltype(properties)>>(kernel);
  }

  // Not one template, so that a number or a braced list converts to the range.
  template <class Name = void, class... Rest>
  void parallel_for(range<1> extent, const Rest &...rest) {
    over_range<Name>(extent, rest...);
  }
  template <class Name = void, class... Rest>
  void parallel_for(range<2> extent, const Rest &...rest) {
    over_range<Name>(extent, rest...);
  }
  template <class Name = void, class... Rest>
  void parallel_for(range<3> extent, const Rest &...rest) {
    over_range<Name>(extent, rest...);
  }

  template <class Name = void, int Dimensions, class First, class... Rest>
  void parallel_for(nd_range<Dimensions> extent, const First &first, const Rest &...rest) {
    if constexpr (std::is_same_v<First, kernel>)
      launch_native(first, extent);
    else if constexpr (detail::syclex::is_property_list_v<First>)
      parallel_for<detail::name_with<Name, First>>(extent, rest...);
    else if constexpr (sizeof...(Rest) == 0)
      detail::launch<Name, detail::nd_range_body<First, Dimensions>>(
          m_commands, {extent.get_global_range(), extent.get_local_range()}, true, first,
          extent.get_offset());
    else
      detail::launch_with_reductions<Name>(m_commands, extent, first, rest...);
  }

  template <class Name = void, class Kernel, int Dimensions>
  void parallel_for_work_group(range<Dimensions> groups, range<Dimensions> group_size,
                               const Kernel &kernel) {
    detail::launch<Name, detail::hierarchical_body<Kernel, Dimensions>>(m_commands, {groups, {}},
                                                                        true, kernel, group_size);
  }
  template <class Name = void, class Kernel, int Dimensions>
  void parallel_for_work_group(range<Dimensions> groups, const Kernel &kernel) {
    parallel_for_work_group<Name>(groups, range<Dimensions>() + 1, kernel);
  }

  /// For a kernel from make_kernel, before its launch.
  template <class Value> void set_arg(int index, const Value &value) {
    native_launch<Value>::of(m_commands, m_native_launch).set(m_commands, index, value);
  }
  template <class... Values> void set_args(const Values &...values) {
    [[maybe_unused]] int index = 0;
    (set_arg(index++, values), ...);
  }

  template <class Task> void host_task(Task &&task) {
    constexpr bool is_plain = std::is_invocable_v<std::decay_t<Task> &>;
    const bool on_device = !is_plain && !m_commands.needs_host_copies();
    const detail::accessor_binding binding(m_commands, on_device ? m_commands.device() : nullptr);
    if constexpr (is_plain)
      m_commands.host_task(std::forward<Task>(task));
    else
      m_commands.host_task([task = std::forward<Task>(task),
                            interop = detail::internals::make<interop_handle>(
                                m_commands.queue(), on_device)]() mutable { task(interop); },
                           on_device);
  }

  template <auto &Name> void set_specialization_constant(detail::constant_type<Name> value) {
    m_commands.constants().set<Name>(value);
  }
  template <auto &Name> detail::constant_type<Name> get_specialization_constant() {
    return m_commands.constants().get<Name>();
  }

  template <bundle_state State, detail::require<State == bundle_state::executable> = 0>
  void use_kernel_bundle(const kernel_bundle<State> &bundle) {
    if (detail::internals::handle(bundle.handle()->owner) !=
        tandem_queue_describe(m_commands.queue())->context)
      detail::fail(errc::invalid, "the kernel bundle belongs to another context than the queue's");
    m_commands.use_bundle(bundle.handle()->constants, [bundle](const tandem_kernel &code) {
      return bundle.find(code.identity) != nullptr;
    });
  }

  // Unified shared memory

  void memcpy(void *destination, const void *source, std::size_t bytes) {
    m_commands.copy(destination, source, bytes);
  }
  template <class T> void copy(const T *source, T *destination, std::size_t count) {
    m_commands.copy(destination, source, detail::saturating_product(count, sizeof(T)));
  }
  void memset(void *destination, int value, std::size_t bytes) {
    fill(destination, static_cast<unsigned char>(value), bytes);
  }
  template <class T> void fill(void *destination, const T &pattern, std::size_t count) {
    m_commands.fill(destination, std::addressof(pattern), sizeof(T), count);
  }
  void prefetch(const void *address, std::size_t bytes) { m_commands.prefetch(address, bytes); }
  /// No device defines any advice, so this only orders.
  void mem_advise(const void *, std::size_t, int) { m_commands.claim(TANDEM_COMMAND_NONE); }

  // sycl_ext_oneapi_memcpy2d

  void ext_oneapi_memcpy2d(void *destination, std::size_t destination_pitch, const void *source,
                           std::size_t source_pitch, std::size_t width, std::size_t height) {
    detail::require_pitch(destination_pitch, width);
    detail::require_pitch(source_pitch, width);
    m_commands.copy({sizeof(tandem_copy),
                     destination,
                     source,
                     {width, height, 1},
                     {destination_pitch, detail::saturating_product(destination_pitch, height)},
                     {source_pitch, detail::saturating_product(source_pitch, height)}});
  }
  template <class T>
  void ext_oneapi_copy2d(const T *source, std::size_t source_pitch, T *destination,
                         std::size_t destination_pitch, std::size_t width, std::size_t height) {
    const auto bytes = [](std::size_t count) {
      return detail::saturating_product(count, sizeof(T));
    };
    ext_oneapi_memcpy2d(destination, bytes(destination_pitch), source, bytes(source_pitch),
                        bytes(width), height);
  }
  template <class Byte = unsigned char>
  void ext_oneapi_memset2d(void *destination, std::size_t pitch, int value, std::size_t width,
                           std::size_t height) {
    ext_oneapi_fill2d(destination, pitch, static_cast<Byte>(value), width, height);
  }
  template <class T>
  void ext_oneapi_fill2d(void *destination, std::size_t pitch, const T &pattern, std::size_t width,
                         std::size_t height) {
    detail::require_pitch(pitch, width);
    parallel_for(range<2>(height, width),
                 [=](id<2> at) { static_cast<T *>(destination)[at[0] * pitch + at[1]] = pattern; });
  }

  // Buffers

  template <class Source, class T, detail::if_accessor<Source> = 0>
  void copy(const Source &source, T *destination) {
    detail::accessor_commands<Source>::copy_out(m_commands, source, destination);
  }
  template <class Source, class T, detail::if_accessor<Source> = 0>
  void copy(const Source &source, std::shared_ptr<T> destination) {
    copy(source, destination.get());
    m_commands.hold(detail::as_payload(new std::shared_ptr<T>(std::move(destination))));
  }
  template <class T, class Destination, detail::if_accessor<Destination> = 0>
  void copy(const T *source, const Destination &destination) {
    detail::accessor_commands<Destination>::copy_in(m_commands, source, destination);
  }
  template <class T, class Destination, detail::if_accessor<Destination> = 0>
  void copy(std::shared_ptr<T> source, const Destination &destination) {
    copy(source.get(), destination);
    m_commands.hold(detail::as_payload(new std::shared_ptr<T>(std::move(source))));
  }
  template <class Source, class Destination, detail::if_accessor<Source> = 0,
            detail::if_accessor<Destination> = 0>
  void copy(const Source &source, const Destination &destination) {
    detail::accessor_commands<Source>::copy_across(m_commands, source, destination);
  }
  template <class Destination, detail::if_accessor<Destination> = 0>
  void fill(const Destination &destination, const typename Destination::value_type &value) {
    detail::accessor_commands<Destination>::fill(m_commands, destination, value);
  }
  template <class Accessor, detail::if_accessor<Accessor> = 0>
  void update_host(const Accessor &used) {
    require(used);
    host_task([] {});
  }

  // sycl_ext_oneapi_device_global

  template <class T, class P>
  void memcpy(detail::device_global<T, P> &destination, const void *source,
              std::size_t bytes = sizeof(T), std::size_t offset = 0) {
    memcpy(address_in(destination, bytes, offset), source, bytes);
  }
  template <class T, class P>
  void memcpy(void *destination, const detail::device_global<T, P> &source,
              std::size_t bytes = sizeof(T), std::size_t offset = 0) {
    memcpy(destination, address_in(source, bytes, offset), bytes);
  }
  template <class T, class P>
  void copy(const detail::global_element<T> *source, detail::device_global<T, P> &destination,
            std::size_t count = detail::element_count<T>, std::size_t first = 0) {
    memcpy(destination, source, detail::saturating_product(count, sizeof *source),
           detail::saturating_product(first, sizeof *source));
  }
  template <class T, class P>
  void copy(const detail::device_global<T, P> &source, detail::global_element<T> *destination,
            std::size_t count = detail::element_count<T>, std::size_t first = 0) {
    memcpy(destination, source, detail::saturating_product(count, sizeof *destination),
           detail::saturating_product(first, sizeof *destination));
  }

  // sycl_ext_oneapi_graph

  template <class Graph> void ext_oneapi_graph(const Graph &executable) {
    m_commands.replay(detail::internals::handle(*executable.m_recording));
  }

  // sycl_ext_oneapi_enqueue_barrier

  void ext_oneapi_barrier() { m_commands.claim(TANDEM_COMMAND_BARRIER); }
  void ext_oneapi_barrier(const std::vector<event> &events) {
    depends_on(events);
    ext_oneapi_barrier();
  }

private:
  friend struct detail::internals;
  friend class queue;
  explicit handler(tandem_queue *queue) : m_commands(queue) {}
  detail::command_group &handle() { return m_commands; }

  template <class T, class P>
  void *address_in(const detail::device_global<T, P> &global, std::size_t bytes,
                   std::size_t offset) const {
    if (bytes > sizeof(T) || offset > sizeof(T) - bytes)
      detail::fail(errc::invalid,
                   std::to_string(bytes) + " bytes at offset " + std::to_string(offset) +
                       " reach outside a device global of " + std::to_string(sizeof(T)));
    char *variable = const_cast<char *>(reinterpret_cast<const char *>(std::addressof(global)));
    void *on_device = nullptr;
    detail::check(tandem_global_address(variable, sizeof global, m_commands.device(), &on_device));
    const auto *value = static_cast<const char *>(detail::internals::handle(global));
    return static_cast<char *>(on_device) + (value - variable) + offset;
  }

  template <class Dependent>
  using native_launch = std::conditional_t<true, detail::native_launch<>, Dependent>;

  template <class Kernel>
  void launch_native(const Kernel &code, int dimensions, const detail::launch_extent &global,
                     const detail::launch_extent *local) {
    native_launch<Kernel>::of(m_commands, m_native_launch)
        .start(m_commands, detail::internals::adopted(code), dimensions, global, local);
  }

  template <class Kernel, int Dimensions>
  void launch_native(const Kernel &code, const nd_range<Dimensions> &extent) {
    if (extent.get_offset() != id<Dimensions>())
      detail::fail(errc::invalid,
                   "a kernel from make_kernel takes no offset; pass it as an argument");
    const detail::launch_extent local = extent.get_local_range();
    launch_native(code, Dimensions, extent.get_global_range(), &local);
  }

  template <class Name, int Dimensions, class First, class... Rest>
  void over_range(range<Dimensions> extent, const First &first, const Rest &...rest) {
    if constexpr (std::is_same_v<First, kernel>)
      launch_native(first, Dimensions, extent, nullptr);
    else if constexpr (detail::syclex::is_property_list_v<First>)
      over_range<detail::name_with<Name, First>>(extent, rest...);
    else if constexpr (sizeof...(Rest) == 0)
      detail::launch<Name, detail::range_body<First, Dimensions>>(m_commands, {extent, {}}, false,
                                                                  first);
    else if constexpr (std::is_convertible_v<First, id<Dimensions>>)
      detail::launch<Name, detail::offset_range_body<Rest..., Dimensions>>(
          m_commands, {extent, {}}, false, rest..., id<Dimensions>(first));
    else
      detail::launch_with_reductions<Name>(m_commands, extent, first, rest...);
  }

  detail::command_group m_commands;
  void *m_native_launch = nullptr;
};

} // namespace sycl
