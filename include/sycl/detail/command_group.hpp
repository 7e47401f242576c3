// What a handler gathers, with the types erased.
#pragma once

#include <sycl/detail/short_list.hpp>
#include <sycl/detail/specializations.hpp>
#include <sycl/event.hpp>

#include <cstring>
#include <functional>
#include <memory>

namespace sycl::detail {

/// Sizes that overflow stay at the maximum, which no device accepts.
inline std::uint64_t saturating_product(std::uint64_t left, std::uint64_t right) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? UINT64_MAX : product;
}

template <int Dimensions>
std::uint64_t saturating_bytes(const range<Dimensions> &extent, std::uint64_t element_bytes) {
  for (int dimension = 0; dimension < Dimensions; ++dimension)
    element_bytes = saturating_product(element_bytes, extent[dimension]);
  return element_bytes;
}

inline void require_pitch(std::size_t pitch, std::size_t width) {
  if (pitch >= width)
    return;
  char what[128];
  std::snprintf(what, sizeof what, "the pitch %zu must be at least the width, %zu", pitch, width);
  fail(errc::invalid, what);
}

/// Extents in the runtime's order, the fastest axis first.
struct launch_extent {
  launch_extent() = default;
  template <int Dimensions> launch_extent(const range<Dimensions> &extent) {
    for (int axis = 0; axis < Dimensions; ++axis)
      axes[axis] = extent[Dimensions - 1 - axis];
  }

  std::uint64_t axes[3] = {1, 1, 1};
};

struct launch_shape {
  launch_extent global;
  launch_extent local;
  std::uint64_t scratch_bytes = 0;
};

/// Where a local accessor lies. `owner` and `ordinal` tell it from every other.
struct local_block {
  const void *owner = nullptr;
  std::uint32_t offset = 0;
  std::uint32_t ordinal = 0;
};

template <class Task> tandem_payload run_host_task(void *task) {
  try {
    (*static_cast<Task *>(task))();
    return {};
  } catch (...) {
    return as_payload(new std::exception_ptr(std::current_exception()));
  }
}

/// One command with its dependencies and accesses. A usual one needs no heap memory.
class command_group {
public:
  explicit command_group(tandem_queue *queue) : m_queue(queue) {}
  command_group(const command_group &) = delete;
  command_group &operator=(const command_group &) = delete;
  ~command_group() {
    for (tandem_event *dependency : m_dependencies)
      tandem_event_release(dependency);
    for (const tandem_access &access : m_accesses)
      tandem_buffer_release(access.buffer);
    hold({});
  }

  tandem_queue *queue() const { return m_queue; }
  tandem_device *device() const { return tandem_queue_describe(m_queue)->device; }

  void depend_on(event_list events) {
    for (const event &each : events) {
      if (tandem_event *native = internals::handle(each)) {
        m_dependencies.push_back(native);
        tandem_event_retain(native);
      }
    }
  }

  void add_access(tandem_access access, bool on_host = false) {
    m_needs_host_copies |= on_host;
    m_accesses.push_back(access);
    tandem_buffer_retain(access.buffer);
  }

  bool needs_host_copies() const { return m_needs_host_copies; }

  bool accesses(const tandem_buffer *buffer) const {
    bool found = false;
    for (const tandem_access &access : m_accesses)
      found = found || access.buffer == buffer;
    return found;
  }

  local_block reserve_local(std::uint64_t bytes, std::uint64_t alignment) {
    // Far beyond any device, yet safe to add up.
    constexpr std::uint64_t absurd = std::uint64_t{1} << 62;
    const std::uint64_t offset = (m_local_bytes + alignment - 1) / alignment * alignment;
    m_local_bytes = bytes < absurd && offset < absurd ? offset + bytes : absurd;
    return {this, static_cast<std::uint32_t>(offset), m_local_count++};
  }

  void launch(tandem_kernel *kernel, const void *object, std::size_t object_bytes,
              const launch_shape &shape, bool has_groups) {
    if (!has_groups && m_local_count != 0 && holds_local_accessor(object, object_bytes))
      fail(errc::kernel_argument, "a local_accessor needs work-groups; launch over an nd_range");
    claim(TANDEM_COMMAND_LAUNCH);
    m_object_bytes = object_bytes;
    const std::uint64_t *global = shape.global.axes;
    const std::uint64_t *local = shape.local.axes;
    m_operation.launch = {sizeof(tandem_launch),
                          kernel,
                          keep(object, object_bytes),
                          {global[0], global[1], global[2]},
                          {local[0], local[1], local[2]},
                          has_groups ? m_local_bytes : 0,
                          shape.scratch_bytes};
  }

  void launch(const tandem_native_launch &operation) {
    claim(TANDEM_COMMAND_NATIVE_LAUNCH);
    m_operation.native_launch = operation;
  }

  bool has_command() const { return m_claimed; }

  specializations &constants() {
    if (m_bundle_holds)
      fail(
          errc::invalid,
          "a command group that uses a kernel bundle takes its specialization constants from that");
    return m_constants;
  }

  template <class Predicate> void use_bundle(const specializations &values, Predicate holds) {
    if (!m_bundle_holds && !m_constants.empty())
      fail(errc::invalid,
           "a command group that sets specialization constants cannot use a kernel bundle");
    m_constants = values;
    m_bundle_holds = std::move(holds);
  }

  void copy(const tandem_copy &operation) {
    claim(TANDEM_COMMAND_COPY);
    m_operation.copy = operation;
  }

  void copy(void *destination, const void *source, std::uint64_t bytes) {
    copy({sizeof(tandem_copy), destination, source, {bytes, 1, 1}, {bytes, bytes}, {bytes, bytes}});
  }

  void fill(void *destination, const void *pattern, std::size_t bytes, std::uint64_t count) {
    claim(TANDEM_COMMAND_FILL);
    m_operation.fill = {sizeof(tandem_fill), destination, keep(pattern, bytes), bytes, count};
  }

  void prefetch(const void *address, std::uint64_t bytes) {
    claim(TANDEM_COMMAND_PREFETCH);
    m_operation.prefetch = {sizeof(tandem_prefetch), address, bytes};
  }

  void replay(tandem_graph *graph) {
    claim(TANDEM_COMMAND_GRAPH);
    m_operation.graph = graph;
    tandem_graph_retain(graph);
    hold({graph, [](void *held) { tandem_graph_release(static_cast<tandem_graph *>(held)); }});
  }

  template <class Task> void host_task(Task &&task, bool uses_device_copies = false) {
    using stored = std::decay_t<Task>;
    auto kept = std::make_unique<stored>(std::forward<Task>(task));
    claim(TANDEM_COMMAND_HOST_TASK);
    m_operation.host_task = {sizeof(tandem_host_task), run_host_task<stored>, uses_device_copies};
    hold(as_payload(kept.release()));
  }

  /// Has `describe` set a further command, which runs after this one and whose event stands for
  /// both.
  template <class = void> void follow_with(std::function<void(command_group &)> describe) {
    if (m_sequel)
      m_sequel = [earlier = std::move(m_sequel),
                  describe = std::move(describe)](command_group &next) {
        earlier(next);
        next.follow_with(describe);
      };
    else
      m_sequel = std::move(describe);
  }

  /// Keeps something alive until the command has ended, in place of anything earlier.
  void hold(tandem_payload payload) noexcept {
    if (m_payload.release)
      m_payload.release(m_payload.data);
    m_payload = payload;
  }

  /// Sets a command that needs no further description.
  void claim(tandem_command_kind kind) {
    if (m_claimed)
      fail(errc::invalid, "a command group holds one command; submit the second in its own group");
    m_claimed = true;
    m_kind = kind;
  }

  event submit() {
    if (m_kind == TANDEM_COMMAND_LAUNCH) {
      const tandem_kernel &kernel = *m_operation.launch.kernel;
      if (kernel.required_aspects != 0 || kernel.hidden_count != 0 || m_bundle_holds)
        complete_launch(kernel);
    }
    const void *operation = m_kind == TANDEM_COMMAND_GRAPH ? m_operation.graph : &m_operation;
    const tandem_command command{sizeof(tandem_command),
                                 m_kind,
                                 operation,
                                 m_dependencies.begin(),
                                 m_dependencies.size(),
                                 m_accesses.begin(),
                                 m_accesses.size(),
                                 std::exchange(m_payload, {})};
    tandem_event *submitted = nullptr;
    check(tandem_queue_submit(m_queue, &command, &submitted));
    event result = internals::make<event>(event_handle(submitted));
    return m_sequel ? submit_sequel(result) : result;
  }

private:
  [[gnu::cold, gnu::noinline]] void complete_launch(const tandem_kernel &kernel) {
    if (m_bundle_holds && !m_bundle_holds(kernel))
      refuse(kernel, " is not in the command group's kernel bundle");
    if (!has_aspects(*tandem_device_describe(device()), kernel.required_aspects))
      refuse(kernel, " names an aspect in device_has that the queue's device lacks");
    char *object = m_object;
    if (kernel.object_bytes > sizeof m_object) {
      m_operation.launch.object = object = m_large_object.grow_to(kernel.object_bytes);
      if (m_object_bytes <= sizeof m_object)
        std::memcpy(object, m_object, m_object_bytes);
    }
    for (std::uint32_t index = 0; index < kernel.hidden_count; ++index) {
      const auto [variable, bytes, kind, offset] = kernel.hidden[index];
      if (kind == TANDEM_HIDDEN_DEVICE_GLOBAL)
        check(tandem_global_address(variable, bytes, device(),
                                    reinterpret_cast<void **>(object + offset)));
      else
        std::memcpy(object + offset, m_constants.value_of(variable), bytes);
    }
  }

  [[noreturn]] static void refuse(const tandem_kernel &kernel, const char *reason) {
    fail(errc::kernel_not_supported, "kernel ", kernel.name, reason);
  }

  [[gnu::cold, gnu::noinline]] event submit_sequel(const event &first) const {
    command_group next(m_queue);
    next.depend_on(first);
    m_sequel(next);
    return next.submit();
  }

  /// The kernel object or pattern must outlive the function that was given it.
  const void *keep(const void *object, std::size_t bytes) {
    return std::memcpy(bytes <= sizeof m_object ? m_object : m_large_object.grow_to(bytes), object,
                       bytes);
  }

  bool holds_local_accessor(const void *object, std::size_t bytes) const {
    const void *owner = this;
    for (std::size_t at = 0; at + sizeof owner <= bytes; at += sizeof owner)
      if (std::memcmp(static_cast<const char *>(object) + at, &owner, sizeof owner) == 0)
        return true;
    return false;
  }

  tandem_queue *m_queue;
  tandem_command_kind m_kind = TANDEM_COMMAND_NONE;
  bool m_claimed = false;
  bool m_needs_host_copies = false;
  std::uint32_t m_local_count = 0;
  std::uint64_t m_local_bytes = 0;
  tandem_payload m_payload{};
  union {
    tandem_launch launch;
    tandem_native_launch native_launch;
    tandem_copy copy;
    tandem_fill fill;
    tandem_prefetch prefetch;
    tandem_host_task host_task;
    const void *graph;
  } m_operation;
  short_list<tandem_event *, 8> m_dependencies;
  short_list<tandem_access, 8> m_accesses;
  std::function<void(command_group &)> m_sequel;
  specializations m_constants;
  std::function<bool(const tandem_kernel &)> m_bundle_holds;
  std::size_t m_object_bytes = 0;
  heap_list<char> m_large_object;
  alignas(16) char m_object[4096];
};

/// While one exists, each accessor that this thread copies takes the address at which the command
/// will find its buffer. That is how a placeholder inside a kernel object learns its device.
class accessor_binding {
public:
  /// A null device stands for the host.
  accessor_binding(const command_group &commands, tandem_device *device)
      : m_commands(commands), m_device(device), m_outer(std::exchange(current(), this)) {}
  accessor_binding(const accessor_binding &) = delete;
  accessor_binding &operator=(const accessor_binding &) = delete;
  ~accessor_binding() { current() = m_outer; }

  static accessor_binding *&current() {
    static thread_local accessor_binding *binding = nullptr;
    return binding;
  }

  void *address_of(tandem_buffer *buffer) const {
    if (!m_commands.accesses(buffer))
      fail(errc::kernel_argument, "the command uses an accessor that is not bound to its command "
                                  "group; pass the accessor to handler::require first");
    void *address = nullptr;
    check(tandem_buffer_address(buffer, m_device, &address));
    return address;
  }

private:
  const command_group &m_commands;
  tandem_device *m_device;
  accessor_binding *m_outer;
};

} // namespace sycl::detail
