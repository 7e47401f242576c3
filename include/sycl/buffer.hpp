#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/buffer_state.hpp>
#include <sycl/handler.hpp>

#include <iterator>

namespace sycl {

template <class T> using buffer_allocator = std::allocator<T>;

namespace detail {

template <class T>
inline constexpr access_mode default_mode =
    std::is_const_v<T> ? access_mode::read : access_mode::read_write;

template <class Container, class T>
using if_container_of = std::enable_if_t<
    std::is_convertible_v<decltype(std::data(std::declval<Container &>())), const T *> &&
        std::is_integral_v<decltype(std::size(std::declval<Container &>()))>,
    int>;

template <class Iterator>
using category_of = typename std::iterator_traits<Iterator>::iterator_category;

template <class Type> inline constexpr bool is_smart_pointer = false;
template <class T> inline constexpr bool is_smart_pointer<std::weak_ptr<T>> = true;
template <class T> inline constexpr bool is_smart_pointer<std::shared_ptr<T>> = true;

/// Such as "{2, 3}". It is no std::string, which is slow to compile.
struct index_text {
  template <int Dimensions> [[gnu::cold]] index_text(const index_array<Dimensions> &index) {
    if constexpr (Dimensions == 1)
      std::snprintf(text, sizeof text, "{%zu}", index[0]);
    else if constexpr (Dimensions == 2)
      std::snprintf(text, sizeof text, "{%zu, %zu}", index[0], index[1]);
    else
      std::snprintf(text, sizeof text, "{%zu, %zu, %zu}", index[0], index[1], index[2]);
  }

  char text[72];
};

template <int Dimensions> std::string to_text(const index_array<Dimensions> &index) {
  return index_text(index).text;
}

[[noreturn, gnu::cold]] inline void fail_outside(const index_text &box, const index_text &offset,
                                                 const index_text &array) {
  char what[320];
  std::snprintf(what, sizeof what,
                "the range %s at offset %s reaches outside the buffer's range %s", box.text,
                offset.text, array.text);
  fail(errc::invalid, what);
}

template <int Dimensions>
void require_inside(const range<Dimensions> &box, const id<Dimensions> &offset,
                    const range<Dimensions> &array) {
  for (int dimension = 0; dimension < Dimensions; ++dimension)
    if (box[dimension] > array[dimension] || offset[dimension] > array[dimension] - box[dimension])
      fail_outside(box, offset, array);
}

template <int Dimensions>
bool is_contiguous(const range<Dimensions> &box, const range<Dimensions> &array) {
  bool whole_rows = false;
  for (int dimension = 0; dimension < Dimensions; ++dimension) {
    if (whole_rows && box[dimension] != array[dimension])
      return box.size() == 0;
    whole_rows = whole_rows || box[dimension] > 1;
  }
  return true;
}

} // namespace detail

template <class DataT, int Dimensions = 1, access_mode AccessMode = detail::default_mode<DataT>,
          target AccessTarget = target::device,
          access::placeholder IsPlaceholder = access::placeholder::false_t>
class accessor;
template <class T, int Dimensions = 1, access_mode Mode = detail::default_mode<T>>
class host_accessor;

/// Writable host memory given to a buffer serves as its copy on the host and on the CPU device.
template <class T, int Dimensions = 1, class Allocator = buffer_allocator<std::remove_const_t<T>>>
class buffer : public detail::compared_by_handle<buffer<T, Dimensions, Allocator>> {
  using element = std::remove_const_t<T>;
  using extent = range<Dimensions>;
  template <class U>
  using rebound =
      typename std::allocator_traits<Allocator>::template rebind_alloc<std::remove_const_t<U>>;

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using allocator_type = Allocator;

  buffer(const extent &size, const property_list &properties = {})
      : buffer(size, Allocator(), properties) {}
  buffer(const extent &size, Allocator allocator, const property_list &properties = {})
      : m_range(size), m_allocator(std::move(allocator)) {
    allocate(properties);
  }

  buffer(element *data, const extent &size, const property_list &properties = {})
      : buffer(data, size, Allocator(), properties) {}
  buffer(element *data, const extent &size, Allocator allocator,
         const property_list &properties = {})
      : m_range(size), m_allocator(std::move(allocator)) {
    borrow(data, nullptr, properties);
  }

  // Templates, so that a null pointer takes the constructors above.
  template <class = void>
  buffer(const T *data, const extent &size, const property_list &properties = {})
      : buffer(data, size, Allocator(), properties) {}
  template <class = void>
  buffer(const T *data, const extent &size, Allocator allocator,
         const property_list &properties = {})
      : m_range(size), m_allocator(std::move(allocator)) {
    if (std::is_const_v<T> || !data)
      borrow(const_cast<element *>(data), nullptr, properties);
    else
      copy_from(data, properties);
  }

  buffer(const std::shared_ptr<T> &data, const extent &size, const property_list &properties = {})
      : buffer(data, size, Allocator(), properties) {}
  buffer(const std::shared_ptr<T> &data, const extent &size, Allocator allocator,
         const property_list &properties = {})
      : m_range(size), m_allocator(std::move(allocator)) {
    borrow(const_cast<element *>(data.get()), data, properties);
  }
  buffer(const std::shared_ptr<T[]> &data, const extent &size, const property_list &properties = {})
      : buffer(data, size, Allocator(), properties) {}
  buffer(const std::shared_ptr<T[]> &data, const extent &size, Allocator allocator,
         const property_list &properties = {})
      : buffer(std::shared_ptr<T>(data, data.get()), size, std::move(allocator), properties) {}

  template <class Container, detail::if_container_of<Container, T> = 0>
  buffer(Container &data, const property_list &properties = {})
      : buffer(data, Allocator(), properties) {}
  template <class Container, detail::if_container_of<Container, T> = 0>
  buffer(Container &data, Allocator allocator, const property_list &properties = {})
      : buffer(std::data(data), extent(std::size(data)), std::move(allocator), properties) {}

  template <class Iterator, class = detail::category_of<Iterator>>
  buffer(Iterator first, Iterator last, const property_list &properties = {})
      : buffer(first, last, Allocator(), properties) {}
  template <class Iterator, class Category = detail::category_of<Iterator>>
  buffer(Iterator first, Iterator last, Allocator allocator, const property_list &properties = {})
      : m_allocator(std::move(allocator)) {
    if constexpr (std::is_base_of_v<std::forward_iterator_tag, Category>) {
      m_range = extent(static_cast<std::size_t>(std::distance(first, last)));
      copy_from(first, properties);
    } else {
      const std::vector<element> gathered(first, last);
      m_range = extent(gathered.size());
      copy_from(gathered.begin(), properties);
    }
  }

  /// A sub-buffer: a contiguous part of a buffer that is not itself one.
  buffer(buffer &whole, const id<Dimensions> &offset, const extent &size)
      : m_range(size), m_allocator(whole.m_allocator) {
    if (whole.is_sub_buffer())
      detail::fail(errc::invalid, "a sub-buffer cannot be divided; divide its parent instead");
    detail::require_inside(size, offset, whole.m_range);
    if (!detail::is_contiguous(size, whole.m_range))
      detail::fail(errc::invalid, "a sub-buffer of range " + detail::to_text(size) +
                                      " is not contiguous in " + detail::to_text(whole.m_range) +
                                      "; use a ranged accessor");
    m_state = std::make_shared<detail::buffer_state>(
        whole.m_state, detail::linearize(offset, whole.m_range) * sizeof(T), byte_size());
  }

  extent get_range() const { return m_range; }
  std::size_t size() const noexcept { return m_range.size(); }
  std::size_t byte_size() const noexcept { return detail::saturating_bytes(m_range, sizeof(T)); }
  std::size_t get_count() const { return size(); }
  std::size_t get_size() const { return byte_size(); }
  Allocator get_allocator() const { return m_allocator; }
  bool is_sub_buffer() const { return m_state->is_part(); }

  template <class Property> bool has_property() const noexcept {
    return m_state->properties().has_property<Property>();
  }
  template <class Property> Property get_property() const {
    return m_state->properties().get_property<Property>();
  }

  template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
  accessor<T, Dimensions, Mode, Target> get_access(handler &commands) {
    return {*this, commands};
  }
  template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
  accessor<T, Dimensions, Mode, Target> get_access(handler &commands, extent box,
                                                   id<Dimensions> offset = {}) {
    return {*this, commands, box, offset};
  }
  template <access_mode Mode> accessor<T, Dimensions, Mode, target::host_buffer> get_access() {
    return {*this};
  }
  template <access_mode Mode>
  accessor<T, Dimensions, Mode, target::host_buffer> get_access(extent box,
                                                                id<Dimensions> offset = {}) {
    return {*this, box, offset};
  }
  template <class... Arguments> auto get_access(Arguments &&...arguments) {
    return accessor(*this, arguments...);
  }
  template <class... Arguments> auto get_host_access(Arguments &&...arguments) {
    return host_accessor(*this, arguments...);
  }

  /// Takes null, an output iterator, or a weak or shared pointer, which it holds weakly.
  template <class Destination = std::nullptr_t>
  void set_final_data(Destination destination = nullptr) {
    if constexpr (std::is_null_pointer_v<Destination>) {
      m_state->set_final_data(nullptr);
    } else if constexpr (detail::is_smart_pointer<Destination>) {
      m_state->set_final_data([weak = std::weak_ptr(destination), count = size()](
                                  const void *data) { write_out(data, count, weak.lock().get()); });
    } else {
      m_state->set_final_data(
          [destination, count = size()](const void *data) { write_out(data, count, destination); });
    }
  }

  void set_write_back(bool wanted = true) { m_state->set_write_back(wanted); }

  template <class U, int NewDimensions>
  buffer<U, NewDimensions, rebound<U>> reinterpret(range<NewDimensions> size) const {
    if (detail::saturating_bytes(size, sizeof(U)) != byte_size())
      detail::fail(errc::invalid, "a buffer of " + std::to_string(byte_size()) +
                                      " bytes cannot be viewed as " + detail::to_text(size) +
                                      " elements of " + std::to_string(sizeof(U)) + " bytes");
    return {m_state, size, rebound<U>(m_allocator)};
  }

  template <class U, int NewDimensions = Dimensions>
  buffer<U, NewDimensions, rebound<U>> reinterpret() const {
    if constexpr (NewDimensions == 1)
      return reinterpret<U, 1>(range<1>(byte_size() / sizeof(U)));
    else
      return reinterpret<U, NewDimensions>(m_range);
  }

private:
  friend struct detail::internals;
  template <class, int, class> friend class buffer;

  buffer(std::shared_ptr<detail::buffer_state> state, const extent &size, Allocator allocator)
      : m_state(std::move(state)), m_range(size), m_allocator(std::move(allocator)) {}
  detail::buffer_state *handle() const { return m_state.get(); }

  /// With the default allocator the runtime finds host memory, and only if the host needs any.
  void allocate(const property_list &properties) {
    std::shared_ptr<element> memory;
    if constexpr (!std::is_same_v<Allocator, buffer_allocator<element>>) {
      rebound<element> allocator(m_allocator);
      const std::size_t count = detail::saturating_bytes(m_range, 1);
      memory.reset(allocator.allocate(count), [allocator, count](element *address) mutable {
        allocator.deallocate(address, count);
      });
    }
    m_state = detail::make_buffer_state(byte_size(), memory.get(), memory, properties);
  }

  void borrow(element *data, std::shared_ptr<const void> owner, const property_list &properties) {
    if (!data)
      return allocate(properties);
    m_state = detail::make_buffer_state(byte_size(), data, std::move(owner), properties);
    // Opening the buffer on the host is all that it takes to bring `data` up to date.
    m_state->set_final_data([](const void *) {});
  }

  template <class Iterator> void copy_from(Iterator source, const property_list &properties) {
    allocate(properties);
    const detail::host_hold hold(m_state->native(), TANDEM_ACCESS_WRITE | TANDEM_ACCESS_DISCARD);
    std::uninitialized_copy_n(source, size(), reinterpret_cast<element *>(hold.address()));
  }

  template <class Iterator>
  static void write_out(const void *data, std::size_t count, Iterator destination) {
    if constexpr (std::is_pointer_v<Iterator>) {
      if (!destination || destination == data)
        return;
    }
    const auto *source = static_cast<const element *>(data);
    if constexpr (std::is_same_v<Iterator, void *>)
      std::memmove(destination, source, count * sizeof(T));
    else
      std::copy(source, source + count, destination);
  }

  std::shared_ptr<detail::buffer_state> m_state;
  extent m_range;
  Allocator m_allocator;
};

template <class Iterator, class Allocator, class = typename Allocator::value_type>
buffer(Iterator, Iterator, Allocator, const property_list & = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1, Allocator>;
template <class Iterator>
buffer(Iterator, Iterator, const property_list & = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1>;
template <class T, int Dimensions, class Allocator, class = typename Allocator::value_type>
buffer(const T *, const range<Dimensions> &, Allocator, const property_list & = {})
    -> buffer<T, Dimensions, Allocator>;
template <class T, int Dimensions>
buffer(const T *, const range<Dimensions> &, const property_list & = {}) -> buffer<T, Dimensions>;
template <class Container, class Allocator, class = typename Allocator::value_type,
          detail::if_container_of<Container, typename Container::value_type> = 0>
buffer(Container &, Allocator, const property_list & = {})
    -> buffer<typename Container::value_type, 1, Allocator>;
template <class Container, detail::if_container_of<Container, typename Container::value_type> = 0>
buffer(Container &, const property_list & = {}) -> buffer<typename Container::value_type, 1>;

namespace detail {
template <class T, int Dimensions, class Allocator>
inline constexpr property_owner owner_kind<buffer<T, Dimensions, Allocator>> =
    property_owner::buffer;
} // namespace detail
} // namespace sycl

template <class T, int Dimensions, class Allocator>
struct std::hash<sycl::buffer<T, Dimensions, Allocator>> : sycl::detail::hashed_by_handle {};
