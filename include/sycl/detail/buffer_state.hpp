// What the copies of one buffer share, and what happens when the last of them goes.
#pragma once

#include <sycl/context.hpp>
#include <sycl/property_list.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

namespace sycl {

namespace property::buffer {

struct use_host_ptr
    : detail::property_base<detail::property_key::use_host_ptr, detail::property_owner::buffer> {};

/// The mutex is held while the final data is written.
class use_mutex : public detail::property_base<detail::property_key::use_mutex,
                                               detail::property_owner::buffer> {
public:
  use_mutex(std::mutex &mutex) : m_mutex(&mutex) {}
  std::mutex *get_mutex_ptr() const { return m_mutex; }

private:
  std::mutex *m_mutex;
};

class context_bound : public detail::property_base<detail::property_key::context_bound,
                                                   detail::property_owner::buffer> {
public:
  context_bound(context bound) : m_context(std::move(bound)) {}
  context get_context() const { return m_context; }

private:
  context m_context;
};

} // namespace property::buffer

namespace detail {

/// The host's turn at a buffer. Making one waits for earlier uses; later uses wait for its end.
class host_hold {
public:
  host_hold(tandem_buffer *buffer, std::uint32_t mode) {
    check(tandem_buffer_address(buffer, nullptr, &m_address));
    check(tandem_buffer_open({buffer, mode}, &m_hold));
  }
  host_hold(const host_hold &) = delete;
  host_hold &operator=(const host_hold &) = delete;
  ~host_hold() { tandem_buffer_close(m_hold); }

  char *address() const { return static_cast<char *>(m_address); }

private:
  void *m_address = nullptr;
  tandem_event *m_hold = nullptr;
};

/// Commands and their accessors hold only the runtime's buffer, never this. So the write-back runs
/// on the thread that drops the last `sycl::buffer` or host accessor, before that thread goes on.
class buffer_state : public std::enable_shared_from_this<buffer_state> {
public:
  /// `host_memory` may be null. `owner` keeps it alive, unless the user does.
  buffer_state(std::uint64_t bytes, void *host_memory, std::shared_ptr<const void> owner,
               property_list properties)
      : m_owner(std::move(owner)), m_properties(std::move(properties)), m_bytes(bytes),
        m_borrows_memory(host_memory != nullptr) {
    tandem_buffer *created = nullptr;
    check(tandem_buffer_create(bytes, host_memory, &created));
    m_buffer = buffer_handle(created);
  }

  /// A sub-buffer.
  buffer_state(const std::shared_ptr<buffer_state> &parent, std::uint64_t offset,
               std::uint64_t bytes)
      : m_parent(parent), m_buffer(parent->m_buffer), m_properties(parent->m_properties),
        m_offset(offset), m_bytes(bytes) {}

  buffer_state(const buffer_state &) = delete;
  buffer_state &operator=(const buffer_state &) = delete;

  ~buffer_state() {
    try {
      finish();
    } catch (const std::exception &error) {
      std::fprintf(stderr, "tandem: a buffer's data was not written back: %s\n", error.what());
    }
  }

  tandem_buffer *native() const { return m_buffer.get(); }
  /// The vendor's memory of make_buffer, or null.
  tandem_native *adopted() const { return m_adopted.get(); }
  void set_adopted(native_handle memory) { m_adopted = std::move(memory); }
  const property_list &properties() const { return m_properties; }
  std::uint64_t offset() const { return m_offset; }
  bool is_part() const { return m_parent != nullptr; }
  std::uint64_t whole_bytes() const { return m_parent ? m_parent->m_bytes : m_bytes; }

  void note_writer() { root().m_written.store(true, std::memory_order_relaxed); }
  void set_write_back(bool wanted) { m_write_back = wanted; }
  /// The function gets the contents.
  template <class Function> void set_final_data(Function write) { m_final_data = std::move(write); }

private:
  buffer_state &root() { return m_parent ? *m_parent : *this; }

  void finish() {
    if (m_borrows_memory)
      check(tandem_buffer_wait(native()));
    if (!m_write_back || !m_final_data || !root().m_written.load(std::memory_order_relaxed))
      return;
    std::unique_lock<std::mutex> lock;
    if (m_properties.has_property<property::buffer::use_mutex>())
      lock = std::unique_lock(
          *m_properties.get_property<property::buffer::use_mutex>().get_mutex_ptr());
    const host_hold hold(native(), TANDEM_ACCESS_READ);
    m_final_data(hold.address() + m_offset);
  }

  std::shared_ptr<const void> m_owner;
  std::shared_ptr<buffer_state> m_parent;
  buffer_handle m_buffer;
  native_handle m_adopted;
  property_list m_properties;
  std::function<void(const void *)> m_final_data;
  std::uint64_t m_offset = 0;
  std::uint64_t m_bytes;
  bool m_borrows_memory = false;
  bool m_write_back = true;
  std::atomic<bool> m_written{false};
};

/// One copy of this code serves buffers of every type.
[[gnu::noinline]] inline std::shared_ptr<buffer_state>
make_buffer_state(std::uint64_t bytes, void *host_memory, std::shared_ptr<const void> owner,
                  const property_list &properties) {
  return std::make_shared<buffer_state>(bytes, host_memory, std::move(owner), properties);
}

} // namespace detail
} // namespace sycl
