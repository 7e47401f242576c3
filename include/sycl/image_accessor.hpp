#pragma once

#include <sycl/accessor.hpp>
#include <sycl/host_accessor.hpp>
#include <sycl/image.hpp>

namespace sycl {
namespace detail {

constexpr target buffer_target(image_target where) {
  return where == image_target::device ? target::device : target::host_task;
}

/// What the four accessors share. `Bytes` is an accessor to the image's buffer.
template <class Bytes, class DataT, int Dimensions> class image_view : public image_bytes<Bytes> {
  using image_bytes<Bytes>::m_bytes;
  using image_bytes<Bytes>::m_layout;
  using colour = std::remove_const_t<DataT>;
  using element = typename colour::element_type;
  static constexpr bool is_integer = std::is_integral_v<element>;
  using channel = std::conditional_t<is_integer, element, float>;
  static_assert(std::is_same_v<colour, vec<element, 4>> &&
                    (sizeof(element) == 4 || std::is_same_v<element, half>),
                "an image is accessed as int4, uint4, float4 or half4");

public:
  using value_type =
      std::conditional_t<std::is_const_v<typename Bytes::value_type>, const DataT, DataT>;
  using reference = value_type &;
  using const_reference = const DataT &;

  std::size_t size() const noexcept {
    const auto [width, height, depth] = m_layout.sizes;
    return std::size_t(width) * std::size_t(height) * std::size_t(depth);
  }

protected:
  template <class, class, int> friend class image_view;
  friend struct internals;

  template <class Image, class... Arguments>
  image_view(Image &source, const property_list &properties, Arguments &...commands)
      : image_bytes<Bytes>(checked(source.m_layout, commands...), source.m_bytes, commands...,
                           properties) {}
  template <class Other>
  explicit image_view(const image_view<Bytes, Other, Dimensions> &other)
      : image_bytes<Bytes>(other.m_layout, other.m_bytes) {}

  auto handle() const { return internals::handle(m_bytes); }

  template <class Coordinates> colour read_at(const Coordinates &at) const {
    return narrow(pixels().read(axes_of<int>(at).values));
  }
  template <class Coordinates> void write_at(const Coordinates &at, const colour &value) const {
    pixels().write(axes_of<int>(at).values, value.template convert<channel>());
  }
  template <class Coordinates> colour sample_at(const Coordinates &at, image_sampler how) const {
    return narrow(pixels().template sample<Dimensions>(axes_of<float>(at).values, how));
  }

private:
  template <class Number> struct axes_of {
    axes_of(const std::conditional_t<Dimensions == 1, Number, vec<Number, Dimensions == 2 ? 2 : 4>>
                &at) {
      if constexpr (Dimensions == 1)
        values[0] = at;
      else
        for (int axis = 0; axis < Dimensions; ++axis)
          values[axis] = at[axis];
    }
    Number values[3] = {};
  };

  static const image_layout &checked(const image_layout &layout) {
    if (holds_integers(layout.format) != is_integer)
      fail(errc::invalid, is_integer
                              ? "the image's format holds reals; access it as float4 or half4"
                              : "the image's format holds integers; access it as int4 or uint4");
    return layout;
  }
  static const image_layout &checked(const image_layout &layout, handler &commands) {
    const tandem_device_info &facts = *tandem_device_describe(internals::handle(commands).device());
    if (!has_aspect(facts, aspect::image))
      fail(errc::feature_not_supported, "", facts.name,
           " has no images, as it lacks half precision");
    return checked(layout);
  }

  static colour narrow(const vec<channel, 4> &value) { return value.template convert<element>(); }
  image_pixels<channel> pixels() const { return {&m_bytes[0], m_layout}; }
};

template <class Bytes, class DataT, int Dimensions, access_mode Mode>
class unsampled_view : public image_view<Bytes, DataT, Dimensions> {
public:
  template <class Coordinates, access_mode M = Mode, require<M != access_mode::write> = 0>
  std::remove_const_t<DataT> read(const Coordinates &at) const noexcept {
    return this->read_at(at);
  }
  template <class Coordinates, access_mode M = Mode, require<M != access_mode::read> = 0>
  void write(const Coordinates &at, const DataT &colour) const {
    this->write_at(at, colour);
  }

protected:
  using image_view<Bytes, DataT, Dimensions>::image_view;
};

template <class Bytes, class DataT, int Dimensions>
class sampled_view : public image_view<Bytes, DataT, Dimensions> {
public:
  template <class Coordinates>
  std::remove_const_t<DataT> read(const Coordinates &at) const noexcept {
    return this->sample_at(at, m_sampler);
  }

protected:
  template <class, class, int> friend class sampled_view;

  template <class... Arguments>
  explicit sampled_view(image_sampler sampler, Arguments &...arguments)
      : image_view<Bytes, DataT, Dimensions>(arguments...), m_sampler(sampler) {}
  template <class Other>
  explicit sampled_view(const sampled_view<Bytes, Other, Dimensions> &other)
      : image_view<Bytes, DataT, Dimensions>(other), m_sampler(other.m_sampler) {}

private:
  image_sampler m_sampler;
};

} // namespace detail

template <class DataT, int Dimensions, access_mode Mode, image_target Target>
class unsampled_image_accessor
    : public detail::unsampled_view<accessor<std::byte, 1, Mode, detail::buffer_target(Target)>,
                                    DataT, Dimensions, Mode>,
      public detail::compared_by_handle<unsampled_image_accessor<DataT, Dimensions, Mode, Target>> {
  using view = typename unsampled_image_accessor::unsampled_view;

public:
  template <class Allocator>
  unsampled_image_accessor(unsampled_image<Dimensions, Allocator> &source, handler &commands,
                           const property_list &properties = {})
      : view(source, properties, commands) {}
  template <class Other, detail::if_narrows<DataT, Mode, Other, Mode> = 0>
  unsampled_image_accessor(const unsampled_image_accessor<Other, Dimensions, Mode, Target> &other)
      : view(other) {}
};

template <class DataT, int Dimensions, access_mode Mode>
class host_unsampled_image_accessor
    : public detail::unsampled_view<host_accessor<std::byte, 1, Mode>, DataT, Dimensions, Mode>,
      public detail::compared_by_handle<host_unsampled_image_accessor<DataT, Dimensions, Mode>> {
  using view = typename host_unsampled_image_accessor::unsampled_view;

public:
  template <class Allocator>
  host_unsampled_image_accessor(unsampled_image<Dimensions, Allocator> &source,
                                const property_list &properties = {})
      : view(source, properties) {}
  template <class Other, detail::if_narrows<DataT, Mode, Other, Mode> = 0>
  host_unsampled_image_accessor(const host_unsampled_image_accessor<Other, Dimensions, Mode> &other)
      : view(other) {}
};

template <class DataT, int Dimensions, image_target Target>
class sampled_image_accessor
    : public detail::sampled_view<
          accessor<const std::byte, 1, access_mode::read, detail::buffer_target(Target)>, DataT,
          Dimensions>,
      public detail::compared_by_handle<sampled_image_accessor<DataT, Dimensions, Target>> {
  using view = typename sampled_image_accessor::sampled_view;

public:
  template <class Allocator>
  sampled_image_accessor(sampled_image<Dimensions, Allocator> &source, handler &commands,
                         const property_list &properties = {})
      : view(source.m_sampler, source, properties, commands) {}
  template <class Other, detail::if_narrows<DataT, access_mode::read, Other, access_mode::read> = 0>
  sampled_image_accessor(const sampled_image_accessor<Other, Dimensions, Target> &other)
      : view(other) {}
};

template <class DataT, int Dimensions>
class host_sampled_image_accessor
    : public detail::sampled_view<host_accessor<const std::byte>, DataT, Dimensions>,
      public detail::compared_by_handle<host_sampled_image_accessor<DataT, Dimensions>> {
  using view = typename host_sampled_image_accessor::sampled_view;

public:
  template <class Allocator>
  host_sampled_image_accessor(sampled_image<Dimensions, Allocator> &source,
                              const property_list &properties = {})
      : view(source.m_sampler, source, properties) {}
  template <class Other, detail::if_narrows<DataT, access_mode::read, Other, access_mode::read> = 0>
  host_sampled_image_accessor(const host_sampled_image_accessor<Other, Dimensions> &other)
      : view(other) {}
};

namespace detail {
template <class DataT, int Dimensions, access_mode Mode, image_target Target>
inline constexpr property_owner
    owner_kind<unsampled_image_accessor<DataT, Dimensions, Mode, Target>> =
        property_owner::accessor;
template <class DataT, int Dimensions, access_mode Mode>
inline constexpr property_owner owner_kind<host_unsampled_image_accessor<DataT, Dimensions, Mode>> =
    property_owner::accessor;
} // namespace detail
} // namespace sycl

template <class DataT, int Dimensions, sycl::access_mode Mode, sycl::image_target Target>
struct std::hash<sycl::unsampled_image_accessor<DataT, Dimensions, Mode, Target>>
    : sycl::detail::hashed_by_handle {};
template <class DataT, int Dimensions, sycl::access_mode Mode>
struct std::hash<sycl::host_unsampled_image_accessor<DataT, Dimensions, Mode>>
    : sycl::detail::hashed_by_handle {};
template <class DataT, int Dimensions, sycl::image_target Target>
struct std::hash<sycl::sampled_image_accessor<DataT, Dimensions, Target>>
    : sycl::detail::hashed_by_handle {};
template <class DataT, int Dimensions>
struct std::hash<sycl::host_sampled_image_accessor<DataT, Dimensions>>
    : sycl::detail::hashed_by_handle {};
