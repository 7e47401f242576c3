// An image is a buffer of bytes with a layout. No device's texture units are used.
#pragma once

#include <sycl/buffer.hpp>
#include <sycl/detail/image_pixels.hpp>

namespace sycl {

using image_allocator = buffer_allocator<std::byte>;

enum class image_target { device, host_task };

namespace detail {
template <class OfBuffer> struct image_property : OfBuffer {
  using OfBuffer::OfBuffer;
  static constexpr property_owner owner = property_owner::image;
};
} // namespace detail

namespace property::image {
using use_host_ptr = detail::image_property<buffer::use_host_ptr>;
using use_mutex = detail::image_property<buffer::use_mutex>;
using context_bound = detail::image_property<buffer::context_bound>;
} // namespace property::image

template <class DataT, int Dimensions, access_mode Mode, image_target Target = image_target::device>
class unsampled_image_accessor;
template <class DataT, int Dimensions = 1, access_mode Mode = detail::default_mode<DataT>>
class host_unsampled_image_accessor;
template <class DataT, int Dimensions, image_target Target = image_target::device>
class sampled_image_accessor;
template <class DataT, int Dimensions> class host_sampled_image_accessor;

namespace detail {

template <class Bytes, class DataT, int Dimensions> class image_view;

/// What images and their accessors share. `Bytes` is a buffer, or an accessor to one.
template <class Bytes> class image_bytes {
public:
  template <class Property> bool has_property() const noexcept {
    return m_bytes.template has_property<Property>();
  }
  template <class Property> Property get_property() const {
    return m_bytes.template get_property<Property>();
  }

protected:
  template <class, class, int> friend class image_view;

  template <class... Arguments>
  explicit image_bytes(const image_layout &layout, Arguments &&...of_bytes)
      : m_layout(layout), m_bytes(std::forward<Arguments>(of_bytes)...) {}

  image_layout m_layout;
  Bytes m_bytes;
};

/// `Byte` is const for an image that is only read.
template <class Byte, int Dimensions, class Allocator>
class image_base : public image_bytes<buffer<Byte, 1, Allocator>> {
protected:
  using image_base::image_bytes::m_bytes;
  using image_base::image_bytes::m_layout;
  using extent = range<Dimensions>;
  using pitch_range = range<Dimensions == 3 ? 2 : 1>;

public:
  extent get_range() const { return m_range; }
  template <int D = Dimensions, require<(D > 1)> = 0> pitch_range get_pitch() const {
    pitch_range pitch;
    for (int axis = 1; axis < Dimensions; ++axis)
      pitch[axis - 1] = m_layout.pitches[axis];
    return pitch;
  }
  std::size_t size() const noexcept { return m_range.size(); }
  std::size_t byte_size() const noexcept { return m_bytes.size(); }
  Allocator get_allocator() const { return m_bytes.get_allocator(); }

protected:
  template <class, class, int> friend class image_view;

  /// `pitch` may be null.
  template <class Pointer>
  image_base(const Pointer &data, image_format format, const extent &size, const pitch_range *pitch,
             const Allocator &allocator, const property_list &properties)
      : image_base(data, lay_out(format, size, pitch), size, allocator, properties) {}

  extent m_range;

private:
  template <class Pointer>
  image_base(const Pointer &data, const image_layout &layout, const extent &size,
             const Allocator &allocator, const property_list &properties)
      : image_base::image_bytes(
            layout, data,
            range<1>(saturating_product(layout.pitches[Dimensions - 1], size[Dimensions - 1])),
            allocator, properties),
        m_range(size) {}

  static image_layout lay_out(image_format format, const extent &size, const pitch_range *pitch) {
    image_layout layout{format, {1, 1, 1}, {pixel_bytes(format)}};
    for (int axis = 0; axis < Dimensions; ++axis) {
      if (size[axis] > INT32_MAX)
        fail(errc::invalid, "an image of " + to_text(size) + " has a side beyond 2^31 - 1 pixels");
      layout.sizes[axis] = static_cast<int>(size[axis]);
      if (axis == 0)
        continue;
      const std::size_t least = saturating_product(layout.pitches[axis - 1], size[axis - 1]);
      const std::size_t bytes = layout.pitches[axis] = pitch ? (*pitch)[axis - 1] : least;
      if (pitch && (bytes < least || bytes % pixel_bytes(format) != 0))
        fail(errc::invalid, "the pitch " + std::to_string(bytes) + " must be at least " +
                                std::to_string(least) + " bytes, and a multiple of " +
                                std::to_string(pixel_bytes(format)));
    }
    return layout;
  }
};

} // namespace detail

template <int Dimensions = 1, class Allocator = image_allocator>
class unsampled_image : public detail::image_base<std::byte, Dimensions, Allocator>,
                        public detail::compared_by_handle<unsampled_image<Dimensions, Allocator>> {
  using base = detail::image_base<std::byte, Dimensions, Allocator>;
  using typename base::extent;
  using typename base::pitch_range;

public:
  unsampled_image(image_format format, const extent &size, const property_list &properties = {})
      : unsampled_image(format, size, Allocator(), properties) {}
  unsampled_image(image_format format, const extent &size, Allocator allocator,
                  const property_list &properties = {})
      : base(static_cast<std::byte *>(nullptr), format, size, nullptr, allocator, properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  unsampled_image(image_format format, const extent &size, const pitch_range &pitch,
                  const property_list &properties = {})
      : unsampled_image(format, size, pitch, Allocator(), properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  unsampled_image(image_format format, const extent &size, const pitch_range &pitch,
                  Allocator allocator, const property_list &properties = {})
      : base(static_cast<std::byte *>(nullptr), format, size, &pitch, allocator, properties) {}

  unsampled_image(void *data, image_format format, const extent &size,
                  const property_list &properties = {})
      : unsampled_image(data, format, size, Allocator(), properties) {}
  unsampled_image(void *data, image_format format, const extent &size, Allocator allocator,
                  const property_list &properties = {})
      : base(static_cast<std::byte *>(data), format, size, nullptr, allocator, properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  unsampled_image(void *data, image_format format, const extent &size, const pitch_range &pitch,
                  const property_list &properties = {})
      : unsampled_image(data, format, size, pitch, Allocator(), properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  unsampled_image(void *data, image_format format, const extent &size, const pitch_range &pitch,
                  Allocator allocator, const property_list &properties = {})
      : base(static_cast<std::byte *>(data), format, size, &pitch, allocator, properties) {}

  unsampled_image(std::shared_ptr<void> &data, image_format format, const extent &size,
                  const property_list &properties = {})
      : unsampled_image(data, format, size, Allocator(), properties) {}
  unsampled_image(std::shared_ptr<void> &data, image_format format, const extent &size,
                  Allocator allocator, const property_list &properties = {})
      : base(std::static_pointer_cast<std::byte>(data), format, size, nullptr, allocator,
             properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  unsampled_image(std::shared_ptr<void> &data, image_format format, const extent &size,
                  const pitch_range &pitch, const property_list &properties = {})
      : unsampled_image(data, format, size, pitch, Allocator(), properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  unsampled_image(std::shared_ptr<void> &data, image_format format, const extent &size,
                  const pitch_range &pitch, Allocator allocator,
                  const property_list &properties = {})
      : base(std::static_pointer_cast<std::byte>(data), format, size, &pitch, allocator,
             properties) {}

  template <class DataT, access_mode Mode = detail::default_mode<DataT>,
            image_target Target = image_target::device>
  unsampled_image_accessor<DataT, Dimensions, Mode, Target>
  get_access(handler &commands, const property_list &properties = {}) {
    return {*this, commands, properties};
  }
  template <class DataT, access_mode Mode = detail::default_mode<DataT>>
  host_unsampled_image_accessor<DataT, Dimensions, Mode>
  get_host_access(const property_list &properties = {}) {
    return {*this, properties};
  }

  /// A pointer gets the image's bytes, whatever it points to.
  template <class Destination = std::nullptr_t>
  void set_final_data(Destination destination = nullptr) {
    if constexpr (detail::is_smart_pointer<Destination>)
      this->m_bytes.set_final_data(std::weak_ptr<void>(destination));
    else if constexpr (std::is_pointer_v<Destination>)
      this->m_bytes.set_final_data(static_cast<void *>(destination));
    else
      this->m_bytes.set_final_data(destination);
  }
  void set_write_back(bool wanted = true) { this->m_bytes.set_write_back(wanted); }

private:
  friend struct detail::internals;
  const void *handle() const { return detail::internals::handle(this->m_bytes); }
};

template <int Dimensions = 1, class Allocator = image_allocator>
class sampled_image : public detail::image_base<const std::byte, Dimensions, Allocator>,
                      public detail::compared_by_handle<sampled_image<Dimensions, Allocator>> {
  using base = detail::image_base<const std::byte, Dimensions, Allocator>;
  using typename base::extent;
  using typename base::pitch_range;

public:
  sampled_image(const void *data, image_format format, image_sampler sampler, const extent &size,
                const property_list &properties = {})
      : sampled_image(data, format, sampler, size, Allocator(), properties) {}
  sampled_image(const void *data, image_format format, image_sampler sampler, const extent &size,
                Allocator allocator, const property_list &properties = {})
      : base(static_cast<const std::byte *>(data), format, size, nullptr, allocator, properties),
        m_sampler(sampler) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  sampled_image(const void *data, image_format format, image_sampler sampler, const extent &size,
                const pitch_range &pitch, const property_list &properties = {})
      : sampled_image(data, format, sampler, size, pitch, Allocator(), properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  sampled_image(const void *data, image_format format, image_sampler sampler, const extent &size,
                const pitch_range &pitch, Allocator allocator, const property_list &properties = {})
      : base(static_cast<const std::byte *>(data), format, size, &pitch, allocator, properties),
        m_sampler(sampler) {}

  sampled_image(std::shared_ptr<const void> &data, image_format format, image_sampler sampler,
                const extent &size, const property_list &properties = {})
      : sampled_image(data, format, sampler, size, Allocator(), properties) {}
  sampled_image(std::shared_ptr<const void> &data, image_format format, image_sampler sampler,
                const extent &size, Allocator allocator, const property_list &properties = {})
      : base(std::static_pointer_cast<const std::byte>(data), format, size, nullptr, allocator,
             properties),
        m_sampler(sampler) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  sampled_image(std::shared_ptr<const void> &data, image_format format, image_sampler sampler,
                const extent &size, const pitch_range &pitch, const property_list &properties = {})
      : sampled_image(data, format, sampler, size, pitch, Allocator(), properties) {}
  template <int D = Dimensions, detail::require<(D > 1)> = 0>
  sampled_image(std::shared_ptr<const void> &data, image_format format, image_sampler sampler,
                const extent &size, const pitch_range &pitch, Allocator allocator,
                const property_list &properties = {})
      : base(std::static_pointer_cast<const std::byte>(data), format, size, &pitch, allocator,
             properties),
        m_sampler(sampler) {}

  template <class DataT, image_target Target = image_target::device>
  sampled_image_accessor<DataT, Dimensions, Target>
  get_access(handler &commands, const property_list &properties = {}) {
    return {*this, commands, properties};
  }
  template <class DataT>
  host_sampled_image_accessor<DataT, Dimensions>
  get_host_access(const property_list &properties = {}) {
    return {*this, properties};
  }

private:
  friend struct detail::internals;
  template <class, int, image_target> friend class sampled_image_accessor;
  template <class, int> friend class host_sampled_image_accessor;
  const void *handle() const { return detail::internals::handle(this->m_bytes); }

  image_sampler m_sampler;
};

namespace detail {
template <int Dimensions, class Allocator>
inline constexpr property_owner owner_kind<unsampled_image<Dimensions, Allocator>> =
    property_owner::image;
template <int Dimensions, class Allocator>
inline constexpr property_owner owner_kind<sampled_image<Dimensions, Allocator>> =
    property_owner::image;
} // namespace detail
} // namespace sycl

template <int Dimensions, class Allocator>
struct std::hash<sycl::unsampled_image<Dimensions, Allocator>> : sycl::detail::hashed_by_handle {};
template <int Dimensions, class Allocator>
struct std::hash<sycl::sampled_image<Dimensions, Allocator>> : sycl::detail::hashed_by_handle {};
