// How the SYCL classes with reference semantics hold the runtime's objects.
#pragma once

#include <tandem/abi/native.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace sycl::detail {

/// One reference to a counted object of the runtime, or none. It does without std::swap and
/// std::exchange, whose traits every file would instantiate for each kind of object.
template <class Object, void (*Retain)(Object *), void (*Release)(Object *)> class shared_handle {
public:
  shared_handle() = default;
  /// Takes over the caller's reference.
  explicit shared_handle(Object *object) noexcept : m_object(object) {}
  shared_handle(const shared_handle &other) noexcept : shared_handle(share(other.m_object)) {}
  shared_handle(shared_handle &&other) noexcept : m_object(other.m_object) {
    other.m_object = nullptr;
  }
  shared_handle &operator=(shared_handle other) noexcept {
    Object *earlier = m_object;
    m_object = other.m_object;
    other.m_object = earlier;
    return *this;
  }
  ~shared_handle() {
    if (m_object)
      Release(m_object);
  }

  /// Adds a reference to an object that someone else holds.
  static shared_handle share(Object *object) noexcept {
    if (object)
      Retain(object);
    return shared_handle(object);
  }

  Object *get() const noexcept { return m_object; }

private:
  Object *m_object = nullptr;
};

using context_handle = shared_handle<tandem_context, tandem_context_retain, tandem_context_release>;
using queue_handle = shared_handle<tandem_queue, tandem_queue_retain, tandem_queue_release>;
using event_handle = shared_handle<tandem_event, tandem_event_retain, tandem_event_release>;
using buffer_handle = shared_handle<tandem_buffer, tandem_buffer_retain, tandem_buffer_release>;
using graph_handle = shared_handle<tandem_graph, tandem_graph_retain, tandem_graph_release>;
using native_handle = shared_handle<tandem_native, tandem_native_retain, tandem_native_release>;

/// The one friend through which the SYCL classes reach each other's private parts.
struct internals {
  template <class Object> static decltype(auto) handle(Object &object) { return object.handle(); }
  template <class Object> static tandem_native *adopted(const Object &object) {
    return object.m_adopted.get();
  }
  template <class Object> static const auto &local_offset(const Object &object) {
    return object.m_layout.block.offset;
  }
  template <class Object> static tandem_kernel &code(const Object &object) { return object.code(); }
  template <class Object, class... Arguments> static Object make(Arguments &&...arguments) {
    return Object(std::forward<Arguments>(arguments)...);
  }
};

/// Gives a class equality by its `handle()`, a pointer or a number.
template <class Object> class compared_by_handle {
  friend bool operator==(const Object &left, const Object &right) {
    return internals::handle(left) == internals::handle(right);
  }
  friend bool operator!=(const Object &left, const Object &right) { return !(left == right); }
};

struct hashed_by_handle {
  template <class Object> std::size_t operator()(const Object &object) const {
    return std::hash<decltype(internals::handle(object))>()(internals::handle(object));
  }
};

/// Hands a heap object to the runtime, which deletes it.
template <class Object> tandem_payload as_payload(Object *object) noexcept {
  return {object, [](void *data) { delete static_cast<Object *>(data); }};
}

} // namespace sycl::detail
