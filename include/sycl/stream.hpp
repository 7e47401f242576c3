#pragma once

#include <sycl/detail/buffer_reference.hpp>
#include <sycl/detail/kernel_library.hpp>
#include <sycl/detail/stream_log.hpp>
#include <sycl/handler.hpp>

namespace sycl {

inline constexpr stream_manipulator flush = stream_manipulator::flush;
inline constexpr stream_manipulator dec = stream_manipulator::dec;
inline constexpr stream_manipulator hex = stream_manipulator::hex;
inline constexpr stream_manipulator oct = stream_manipulator::oct;
inline constexpr stream_manipulator noshowbase = stream_manipulator::noshowbase;
inline constexpr stream_manipulator showbase = stream_manipulator::showbase;
inline constexpr stream_manipulator noshowpos = stream_manipulator::noshowpos;
inline constexpr stream_manipulator showpos = stream_manipulator::showpos;
inline constexpr stream_manipulator endl = stream_manipulator::endl;
inline constexpr stream_manipulator fixed = stream_manipulator::fixed;
inline constexpr stream_manipulator scientific = stream_manipulator::scientific;
inline constexpr stream_manipulator hexfloat = stream_manipulator::hexfloat;
inline constexpr stream_manipulator defaultfloat = stream_manipulator::defaultfloat;

namespace detail {
struct stream_setting {
  stream_value kind;
  int value;
};
} // namespace detail

inline detail::stream_setting setprecision(int digits) {
  return {detail::stream_value::precision, digits};
}
/// Pads the next number.
inline detail::stream_setting setw(int width) { return {detail::stream_value::width, width}; }

/// Text from a kernel. It is on standard output by the time the command's event is complete.
class stream : public detail::compared_by_handle<stream>, public detail::without_properties {
  using record = detail::stream_record;
  using kind = detail::stream_value;

public:
  // A template, so that only programs that use a stream pay to compile it.
  template <class Handler>
  stream(std::size_t total_size, std::size_t work_item_size, Handler &commands,
         const property_list & = {})
      : m_size(total_size), m_work_item_size(work_item_size) {
    // The first record's bits count the others.
    const detail::buffer_state log(detail::saturating_product(capacity() + 1, sizeof(record)),
                                   nullptr, nullptr, {});
    std::memset(detail::host_hold(log.native(), TANDEM_ACCESS_WRITE).address(), 0, sizeof(record));
    m_log = {log, 0, TANDEM_ACCESS_READ | TANDEM_ACCESS_WRITE, detail::internals::handle(commands),
             false};
    detail::internals::handle(commands).follow_with(
        [source = detail::buffer_reference(log, 0, TANDEM_ACCESS_READ), total_size,
         limit = capacity()](detail::command_group &next) {
          const auto *records = static_cast<const record *>(source.require(next, true));
          next.host_task([=] { print<detail::stream_writer>(records, limit, total_size); });
        });
  }

  std::size_t size() const noexcept { return m_size; }
  std::size_t get_size() const { return m_size; }
  std::size_t get_work_item_buffer_size() const { return m_work_item_size; }
  std::size_t get_max_statement_size() const { return m_work_item_size; }

  template <class T> friend const stream &operator<<(const stream &out, const T &value) {
    out.write(value);
    return out;
  }

private:
  friend struct detail::internals;
  std::uintptr_t handle() const { return m_log.identity(); }

  /// A record for each character, and as many again for manipulators.
  std::uint64_t capacity() const {
    return m_size < UINT64_MAX / 4 ? 2 * m_size + 64 : UINT64_MAX - 1;
  }

  template <class Writer>
  static void print(const record *log, std::uint64_t limit, std::size_t total_size) {
    const std::uint64_t count = log->bits;
    const std::string text = detail::stream_text<Writer>(log + 1, count < limit ? count : limit);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    if (count > limit)
      std::fprintf(stderr, "tandem: output was lost; give the sycl::stream more than %zu bytes\n",
                   total_size);
  }

  void put(kind what, std::uint64_t bits) const {
    auto *log = static_cast<record *>(m_log.address());
    const std::uint64_t place = __tandem_atomic(TANDEM_ATOMIC_ADD, TANDEM_ATOMIC_U64, &log->bits, 1,
                                                TANDEM_ORDER_RELAXED, TANDEM_SCOPE_DEVICE);
    if (place < capacity())
      log[place + 1] = {detail::linearize(detail::global_id<3>(), detail::global_range<3>()), what,
                        bits};
  }

  void write(const char *text) const {
    while (*text) {
      std::uint64_t packed = 0;
      for (int shift = 0; shift < 64 && *text; shift += 8)
        packed |= std::uint64_t{static_cast<unsigned char>(*text++)} << shift;
      put(kind::text, packed);
    }
  }

  template <class List> void write_list(const List &list, int count) const {
    write("{");
    for (int index = 0; index < count; ++index) {
      write(index == 0 ? "" : ", ");
      if constexpr (std::is_integral_v<std::decay_t<decltype(list[0])>>)
        write(+list[index]);
      else
        write(list[index]);
    }
    write("}");
  }

  template <class... Parts> void write_all(const Parts &...parts) const { (write(parts), ...); }

  void write(stream_manipulator change) const {
    put(kind::manipulator, static_cast<std::uint64_t>(change));
  }
  void write(detail::stream_setting setting) const { put(setting.kind, setting.value); }

  template <class T, access::address_space Space, access::decorated Decorated>
  void write(const multi_ptr<T, Space, Decorated> &pointer) const {
    write(static_cast<const void *>(pointer.get()));
  }
  template <int D, bool Offset> void write(const item<D, Offset> &at) const {
    write_all("item(id: ", at.get_id(), ", range: ", at.get_range(), ")");
  }
  template <int D> void write(const nd_item<D> &at) const {
    write_all("nd_item(global: ", at.get_global_id(), ", local: ", at.get_local_id(), ")");
  }
  template <int D> void write(const h_item<D> &at) const {
    write_all("h_item(global: ", at.get_global_id(), ", local: ", at.get_local_id(), ")");
  }
  template <int D> void write(const group<D> &at) const {
    write_all("group(id: ", at.get_group_id(), ", local range: ", at.get_local_range(), ")");
  }
  template <int D> void write(const nd_range<D> &extent) const {
    write_all("nd_range(global: ", extent.get_global_range(), ", local: ", extent.get_local_range(),
              ")");
  }

  template <class T> void write(const T &value) const {
    if constexpr (std::is_convertible_v<T, const char *>)
      write(static_cast<const char *>(value));
    else if constexpr (std::is_pointer_v<std::decay_t<T>>)
      put(kind::pointer, reinterpret_cast<std::uintptr_t>(value));
    else if constexpr (std::is_same_v<T, char> || std::is_same_v<T, signed char> ||
                       std::is_same_v<T, unsigned char>)
      put(kind::text, static_cast<unsigned char>(value));
    else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, half>)
      put(kind::real_32, bit_cast<std::uint32_t>(static_cast<float>(value)));
    else if constexpr (std::is_same_v<T, double>)
      put(kind::real_64, bit_cast<std::uint64_t>(value));
    else if constexpr (std::is_enum_v<T>)
      write(+value);
    else if constexpr (std::is_unsigned_v<T>)
      put(kind::unsigned_64, value);
    else if constexpr (std::is_integral_v<T>)
      put(sizeof(T) > 4 ? kind::signed_64 : kind::signed_32, static_cast<std::int64_t>(value));
    else if constexpr (detail::is_index<T>)
      write_list(value, T::dimensions);
    else // vec, marray and swizzles
      write_list(value, static_cast<int>(value.size()));
  }

  detail::buffer_reference m_log;
  std::size_t m_size;
  std::size_t m_work_item_size;
};

} // namespace sycl

template <> struct std::hash<sycl::stream> : sycl::detail::hashed_by_handle {};
