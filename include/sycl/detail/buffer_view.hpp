// What accessors and host accessors share: tags, the part of the buffer, and the mode.
#pragma once

#include <sycl/buffer.hpp>
#include <sycl/detail/accessor_elements.hpp>

namespace sycl {

namespace property {
struct no_init
    : detail::property_base<detail::property_key::no_init, detail::property_owner::accessor> {};
} // namespace property
inline constexpr property::no_init no_init{};

template <access_mode Mode, target Target> struct mode_target_tag_t {
  explicit mode_target_tag_t() = default;
};
template <access_mode Mode> using mode_tag_t = mode_target_tag_t<Mode, target::device>;

inline constexpr mode_tag_t<access_mode::read> read_only{};
inline constexpr mode_tag_t<access_mode::write> write_only{};
inline constexpr mode_tag_t<access_mode::read_write> read_write{};
inline constexpr mode_target_tag_t<access_mode::read, target::host_task> read_only_host_task{};
inline constexpr mode_target_tag_t<access_mode::write, target::host_task> write_only_host_task{};
inline constexpr mode_target_tag_t<access_mode::read_write, target::host_task>
    read_write_host_task{};
inline constexpr mode_target_tag_t<access_mode::read, target::constant_buffer> read_constant{};

namespace detail {

/// Keeps a parameter out of deduction, so that numbers and braced lists convert to it.
template <class Type> using exactly = std::enable_if_t<true, Type>;

template <class T, access_mode Mode>
using accessed_type = std::conditional_t<Mode == access_mode::read, const T, T>;

/// Whether an accessor of `T` in `Mode` may stand for one of `Other` in `OtherMode`.
template <class T, access_mode Mode, class Other, access_mode OtherMode>
using if_narrows =
    std::enable_if_t<std::is_same_v<const T, const Other> && Mode == access_mode::read &&
                         (OtherMode == access_mode::read_write ||
                          (OtherMode == access_mode::read && !std::is_same_v<T, Other>)),
                     int>;

/// A checked part of a buffer, and how it will be used.
template <int Rank> struct buffer_request {
  buffer_state *state;
  range<Rank> array;
  range<Rank> box;
  id<Rank> offset;
  std::uint64_t corner_bytes; // from the start of the runtime's buffer
  std::uint32_t mode;         // tandem_access_mode bits
  bool has_no_init;
};

template <class T, int Dimensions, access_mode Mode, class U, int Rank, class Allocator>
buffer_request<Rank> request_access(buffer<U, Rank, Allocator> &source, range<Rank> box,
                                    id<Rank> offset, const property_list &properties) {
  static_assert(std::is_same_v<const T, const U>, "the buffer holds another type: reinterpret it");
  static_assert(Mode == access_mode::read || !(std::is_const_v<T> || std::is_const_v<U>),
                "constant elements can only be read");
  if constexpr (Dimensions == 0)
    box = range<1>(source.size() == 0 ? 0 : 1);
  require_inside(box, offset, source.get_range());
  buffer_state *state = internals::handle(source);
  const bool has_no_init = properties.has_property<property::no_init>();
  if (has_no_init && Mode == access_mode::read)
    fail(errc::invalid, "no_init would leave a read-only accessor nothing to read");

  std::uint32_t mode = TANDEM_ACCESS_READ;
  if constexpr (Mode != access_mode::read) {
    state->note_writer();
    const bool discards = has_no_init || Mode == access_mode::discard_write ||
                          Mode == access_mode::discard_read_write;
    const bool whole = box.size() * sizeof(T) == state->whole_bytes();
    mode = TANDEM_ACCESS_WRITE | (discards && whole ? TANDEM_ACCESS_DISCARD : TANDEM_ACCESS_READ);
  }
  const std::uint64_t corner = state->offset() + linearize(offset, source.get_range()) * sizeof(T);
  return {state, source.get_range(), box, offset, corner, mode, has_no_init};
}

/// `Memory` has the `address()` of the first accessible element, and an `identity()`.
template <int Rank, class Memory> struct buffer_layout {
  static constexpr bool is_dense = false;

  Memory memory;
  range<Rank> whole;
  range<Rank> part;
  id<Rank> offset;
  bool has_no_init = false;

  void *corner() const { return memory.address(); }
  const range<Rank> &box() const { return part; }
  const range<Rank> &array() const { return whole; }
};

template <class T, int Dimensions, class Memory>
class buffer_view : public accessor_elements<T, Dimensions,
                                             buffer_layout<layout_dimensions(Dimensions), Memory>> {
protected:
  static constexpr int rank = layout_dimensions(Dimensions);
  using layout = buffer_layout<rank, Memory>;
  using elements = accessor_elements<T, Dimensions, layout>;

public:
  id<rank> get_offset() const { return this->m_layout.offset; }

  template <class Property> bool has_property() const noexcept {
    return std::is_same_v<Property, property::no_init> && this->m_layout.has_no_init;
  }
  template <class Property> Property get_property() const {
    if (!has_property<Property>())
      fail_for_absent_property();
    return {};
  }

protected:
  buffer_view() = default;
  explicit buffer_view(const layout &shared) : elements(shared) {}
  buffer_view(Memory memory, const buffer_request<rank> &request)
      : elements(
            {std::move(memory), request.array, request.box, request.offset, request.has_no_init}) {}

  /// The buffer's first element, whatever the offset.
  T *origin() const { return this->corner() - linearize(get_offset(), this->m_layout.whole); }
};

} // namespace detail
} // namespace sycl
