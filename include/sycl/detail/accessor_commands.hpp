// The explicit copies and fills of a handler, where one side is an accessor.
#pragma once

#include <sycl/accessor.hpp>

namespace sycl::detail {

/// Rows of bytes in slices, as `tandem_copy` describes them.
struct byte_box {
  char *corner;
  std::uint64_t extent[3];
  std::uint64_t pitch[2];

  std::uint64_t bytes() const { return extent[0] * extent[1] * extent[2]; }

  bool is_contiguous() const {
    return (extent[1] == 1 || pitch[0] == extent[0]) &&
           (extent[2] == 1 || pitch[1] == extent[0] * extent[1]);
  }

  /// The same shape, without gaps, at another address.
  byte_box packed_at(const void *address) const {
    return {static_cast<char *>(const_cast<void *>(address)),
            {extent[0], extent[1], extent[2]},
            {extent[0], extent[0] * extent[1]}};
  }

  char &operator[](std::uint64_t index) const {
    const std::uint64_t row = index / extent[0];
    return corner[index % extent[0] + row % extent[1] * pitch[0] + row / extent[1] * pitch[1]];
  }
};

/// Copies the source's shape, which must fit the destination's rows and slices.
inline void copy_box(command_group &commands, const byte_box &from, const byte_box &to) {
  if (from.bytes() == 0 || (from.is_contiguous() && to.is_contiguous()))
    return commands.copy(to.corner, from.corner, from.bytes());
  commands.copy({sizeof(tandem_copy),
                 to.corner,
                 from.corner,
                 {from.extent[0], from.extent[1], from.extent[2]},
                 {to.pitch[0], to.pitch[1]},
                 {from.pitch[0], from.pitch[1]}});
}

/// For two boxes whose rows do not line up, which no copy engine can describe.
struct reshaping_copy {
  byte_box from;
  byte_box to;

  void operator()(id<1> index) const { to[index[0]] = from[index[0]]; }
};

template <class Accessor> struct box_fill {
  Accessor destination;
  typename Accessor::value_type value;

  template <int Dimensions> void operator()(item<Dimensions> at) const { destination[at] = value; }
};

template <class Accessor> struct accessor_commands {
  static constexpr int rank = Accessor::rank;
  using element = typename Accessor::value_type;

  static void require(command_group &commands, const Accessor &used) {
    used.m_layout.memory.require(commands, Accessor::is_for_host);
  }

  /// Null for a placeholder that no command has bound.
  static const void *origin(const Accessor &used) {
    return used.m_layout.memory.address() ? used.origin() : nullptr;
  }

  static const void *bind_origin(command_group &commands, const Accessor &used) {
    return bind(commands, used).corner -
           linearize(used.get_offset(), used.m_layout.array()) * sizeof(element);
  }

  static std::uint64_t buffer_bytes(const Accessor &used) {
    return used.m_layout.array().size() * sizeof(element);
  }

  static byte_box bind(command_group &commands, const Accessor &used) {
    const launch_extent box = used.m_layout.box();
    const launch_extent array = used.m_layout.array();
    const std::uint64_t row_pitch = array.axes[0] * sizeof(element);
    return {static_cast<char *>(used.m_layout.memory.require(commands, false)),
            {box.axes[0] * sizeof(element), box.axes[1], box.axes[2]},
            {row_pitch, row_pitch * array.axes[1]}};
  }

  static void copy_out(command_group &commands, const Accessor &source, void *destination) {
    const byte_box from = bind(commands, source);
    copy_box(commands, from, from.packed_at(destination));
  }

  static void copy_in(command_group &commands, const void *source, const Accessor &destination) {
    static_assert(!std::is_const_v<element>, "the destination accessor is read-only");
    const byte_box to = bind(commands, destination);
    copy_box(commands, to.packed_at(source), to);
  }

  template <class Destination>
  static void copy_across(command_group &commands, const Accessor &source,
                          const Destination &destination) {
    using other = accessor_commands<Destination>;
    static_assert(!std::is_const_v<typename other::element>, "the destination is read-only");
    const byte_box from = bind(commands, source);
    const byte_box to = other::bind(commands, destination);
    if (from.bytes() > to.bytes())
      fail(errc::invalid, "cannot copy " + std::to_string(from.bytes()) +
                              " bytes to an accessor of " + std::to_string(to.bytes()));
    if (from.bytes() == 0 || to.is_contiguous())
      copy_box(commands, from, from.packed_at(to.corner));
    else if (from.extent[0] == to.extent[0] && from.extent[1] == to.extent[1])
      copy_box(commands, from, to);
    else if (from.is_contiguous() && from.bytes() == to.bytes())
      copy_box(commands, to.packed_at(from.corner), to);
    else if constexpr (other::rank > 1)
      launch<void, range_body<reshaping_copy, 1>>(commands, {range<1>(from.bytes()), {}}, false,
                                                  reshaping_copy{from, to});
  }

  static void fill(command_group &commands, const Accessor &destination, const element &value) {
    static_assert(!std::is_const_v<element>, "the destination accessor is read-only");
    const byte_box to = bind(commands, destination);
    if (to.is_contiguous())
      commands.fill(to.corner, std::addressof(value), sizeof value, destination.size());
    else if constexpr (rank > 1)
      launch<void, range_body<box_fill<Accessor>, rank>>(
          commands, {destination.get_range(), {}}, false, box_fill<Accessor>{destination, value});
  }
};

} // namespace sycl::detail
