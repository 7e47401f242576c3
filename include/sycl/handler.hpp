#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/kernel_body.hpp>
#include <sycl/nd_range.hpp>

#include <memory>

namespace sycl {
namespace detail {

// Defined in reduction.hpp. The arguments are the reductions, then the kernel.
template <class Name, class Extent, class... Arguments>
void launch_with_reductions(command_group &commands, const Extent &extent,
                            const Arguments &...arguments);

// Defined in detail/accessor_commands.hpp.
template <class Accessor> struct accessor_commands;

template <class Type> inline constexpr bool is_command_accessor = false;
template <class Type> using if_accessor = std::enable_if_t<is_command_accessor<Type>, int>;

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
    detail::launch<Name, detail::single_task_body<Kernel>>(m_commands, {}, false, kernel);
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
    if constexpr (sizeof...(Rest) == 0)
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

  template <class Task> void host_task(Task &&task) {
    const detail::accessor_binding binding(m_commands, nullptr);
    m_commands.host_task(std::forward<Task>(task));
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

  template <class Name, int Dimensions, class First, class... Rest>
  void over_range(range<Dimensions> extent, const First &first, const Rest &...rest) {
    if constexpr (sizeof...(Rest) == 0)
      detail::launch<Name, detail::range_body<First, Dimensions>>(m_commands, {extent, {}}, false,
                                                                  first);
    else if constexpr (std::is_convertible_v<First, id<Dimensions>>)
      detail::launch<Name, detail::offset_range_body<Rest..., Dimensions>>(
          m_commands, {extent, {}}, false, rest..., id<Dimensions>(first));
    else
      detail::launch_with_reductions<Name>(m_commands, extent, first, rest...);
  }

  detail::command_group m_commands;
};

} // namespace sycl
