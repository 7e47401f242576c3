#pragma once

#include <sycl/detail/buffer_state.hpp>
#include <sycl/detail/command_group.hpp>
#include <sycl/device_copyable.hpp>
#include <tandem/abi/builtins.h>

namespace sycl::detail {

/// An accessor's tie to its buffer. On the host it is a counted reference, and copying it obeys the
/// thread's `accessor_binding`. In a kernel it is plain bytes, of which only the address matters.
class buffer_reference {
public:
  buffer_reference() = default;

  /// A placeholder.
  buffer_reference(const buffer_state &state, std::uint64_t corner_bytes, std::uint32_t mode)
      : m_buffer(state.native()), m_corner_bytes(corner_bytes), m_identity(next_identity()),
        m_mode(mode), m_placeholder(true) {
    tandem_buffer_retain(m_buffer);
  }

  buffer_reference(const buffer_state &state, std::uint64_t corner_bytes, std::uint32_t mode,
                   command_group &commands, bool on_host)
      : buffer_reference(state, corner_bytes, mode) {
    m_placeholder = false;
    m_address = require(commands, on_host);
  }

  buffer_reference(const buffer_reference &other)
      : m_address(other.m_address), m_buffer(other.m_buffer), m_corner_bytes(other.m_corner_bytes),
        m_identity(other.m_identity), m_mode(other.m_mode), m_placeholder(other.m_placeholder) {
    if (is_on_host())
      count_copy();
  }

  buffer_reference &operator=(buffer_reference other) noexcept {
    std::swap(m_buffer, other.m_buffer);
    m_address = other.m_address;
    m_corner_bytes = other.m_corner_bytes;
    m_identity = other.m_identity;
    m_mode = other.m_mode;
    m_placeholder = other.m_placeholder;
    return *this;
  }

  ~buffer_reference() {
    if (is_on_host())
      release(m_buffer);
  }

  void *address() const { return m_address; }
  std::uintptr_t identity() const { return m_identity; }
  bool is_placeholder() const { return m_placeholder; }

  /// Adds the access to the command, and gives the address at which the command finds the data.
  void *require(command_group &commands, bool on_host) const {
    if (!m_buffer)
      return nullptr;
    void *start = nullptr;
    check(tandem_buffer_address(m_buffer, on_host ? nullptr : commands.device(), &start));
    commands.add_access({m_buffer, m_mode}, on_host);
    return static_cast<char *>(start) + m_corner_bytes;
  }

private:
  static bool is_on_host() { return __tandem_target() == TANDEM_TARGET_HOST; }

  // A command group copies each accessor twice, and would be slow to compile with these inlined.
  [[gnu::noinline]] void count_copy() {
    if (!m_buffer)
      return;
    if (const accessor_binding *binding = accessor_binding::current())
      m_address = static_cast<char *>(binding->address_of(m_buffer)) + m_corner_bytes;
    tandem_buffer_retain(m_buffer);
  }
  [[gnu::noinline]] static void release(tandem_buffer *buffer) noexcept {
    if (buffer)
      tandem_buffer_release(buffer);
  }

  static std::uintptr_t next_identity() {
    static std::atomic<std::uintptr_t> made{0};
    return made.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  void *m_address = nullptr;
  tandem_buffer *m_buffer = nullptr;
  std::uint64_t m_corner_bytes = 0;
  std::uintptr_t m_identity = 0;
  std::uint32_t m_mode = 0;
  bool m_placeholder = false;
};

} // namespace sycl::detail

template <> struct sycl::is_device_copyable<sycl::detail::buffer_reference> : std::true_type {};
