// Reads, writes and samples an image in ordinary memory, by OpenCL's rules.
#pragma once

#include <sycl/half.hpp>
#include <sycl/image_format.hpp>
#include <sycl/image_sampler.hpp>
#include <sycl/vec.hpp>

#include <cstddef>
#include <limits>

namespace sycl::detail {

/// Axis 0 is the width.
struct image_layout {
  image_format format;
  int sizes[3];
  std::size_t pitches[3]; // in bytes, from one pixel, row and slice to the next
};

// Signed bytes are numbers here, and branches differ only in a type.
// NOLINTBEGIN(bugprone-signed-char-misuse, bugprone-branch-clone)

/// `Channel` is `float` or a 32-bit integer.
template <class Channel> class image_pixels {
public:
  using colour = vec<Channel, 4>;

  image_pixels(const void *start, const image_layout &layout)
      : m_start(static_cast<char *>(const_cast<void *>(start))), m_layout(layout) {}

  /// Zero outside the image.
  colour read(const int (&at)[3]) const {
    colour value(0);
    visit(at, [&](const auto *stored, float unit, bool is_swapped) {
      for (int channel = 0; channel < 4; ++channel)
        value[channel] = static_cast<Channel>(stored[channel]);
      if constexpr (is_real)
        value = swapped_if(is_swapped, value / unit);
    });
    return value;
  }

  /// Does nothing outside the image. Values saturate, and round to nearest even.
  void write(const int (&at)[3], const colour &value) const {
    visit(at, [&](auto *stored, float unit, bool is_swapped) {
      const colour ordered = swapped_if(is_swapped, value);
      for (int channel = 0; channel < 4; ++channel)
        stored[channel] = encode<std::remove_pointer_t<decltype(stored)>>(ordered[channel], unit);
    });
  }

  template <int Dimensions> colour sample(const float (&at)[3], image_sampler sampler) const {
    const bool is_linear = is_real && sampler.filtering == filtering_mode::linear;
    neighbours near[3] = {};
    for (int axis = 0; axis < Dimensions; ++axis)
      near[axis] = locate(at[axis], m_layout.sizes[axis], sampler, is_linear);
    if constexpr (is_real) {
      if (is_linear) {
        colour sum(0);
        for (int corner = 0; corner < 1 << Dimensions; ++corner) {
          int pixel[3] = {};
          float weight = 1;
          for (int axis = 0; axis < Dimensions; ++axis) {
            const bool is_high = (corner >> axis & 1) != 0;
            pixel[axis] = is_high ? near[axis].high : near[axis].low;
            weight *= is_high ? near[axis].high_weight : 1 - near[axis].high_weight;
          }
          sum += weight * read(pixel);
        }
        return sum;
      }
    }
    return read({near[0].low, near[1].low, near[2].low});
  }

private:
  static constexpr bool is_real = std::is_same_v<Channel, float>;

  struct neighbours {
    int low, high;
    float high_weight;
  };

  static neighbours locate(float at, int size, image_sampler sampler, bool is_linear) {
    const addressing_mode mode = sampler.addressing;
    const auto extent = static_cast<float>(size);
    const float period =
        sampler.coordinate == coordinate_normalization_mode::normalized ? 1 : extent;
    if (mode == addressing_mode::repeat)
      at -= period * __builtin_floorf(at / period);
    else if (mode == addressing_mode::mirrored_repeat)
      at = __builtin_fabsf(at - 2 * period * __builtin_rintf(at / (2 * period)));
    at = at * (extent / period) - (is_linear ? 0.5F : 0);

    // Anything further out, and a NaN, acts as the first place that is wholly outside.
    constexpr float largest = INT32_MAX - 127;
    at = __builtin_fminf(__builtin_fmaxf(at, -2), __builtin_fminf(extent, largest));
    const float whole = __builtin_floorf(at);
    const auto place = [&](int index) {
      if (mode == addressing_mode::repeat)
        return index < 0 ? index + size : index >= size ? index - size : index;
      if (mode == addressing_mode::clamp)
        return index;
      return index < 0 ? 0 : index >= size ? size - 1 : index;
    };
    return {place(static_cast<int>(whole)), place(static_cast<int>(whole) + 1), at - whole};
  }

  static colour swapped_if(bool is_swapped, const colour &value) {
    return is_swapped ? colour(value[2], value[1], value[0], value[3]) : value;
  }

  template <class Stored> static Stored encode(Channel value, float unit) {
    if constexpr (!std::is_integral_v<Stored>) {
      return static_cast<Stored>(value);
    } else if constexpr (is_real) {
      return static_cast<Stored>(
          __builtin_rintf(__builtin_fminf(__builtin_fmaxf(value, 0), 1) * unit));
    } else {
      constexpr std::int64_t low = std::numeric_limits<Stored>::min();
      constexpr std::int64_t high = std::numeric_limits<Stored>::max();
      const std::int64_t wide = value;
      return static_cast<Stored>(wide < low ? low : wide > high ? high : wide);
    }
  }

  /// Passes the pixel's channels, what stands for 1 in them, and whether blue comes first.
  template <class Visitor> void visit(const int (&at)[3], const Visitor &visitor) const {
    char *pixel = m_start;
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] < 0 || at[axis] >= m_layout.sizes[axis])
        return;
      pixel += static_cast<std::size_t>(at[axis]) * m_layout.pitches[axis];
    }
    const image_format format = m_layout.format;
    const auto as = [&](auto channel, float unit = 1) {
      visitor(reinterpret_cast<decltype(channel) *>(pixel), unit,
              format == image_format::b8g8r8a8_unorm);
    };
    if constexpr (is_real) {
      if (format == image_format::r32g32b32a32_sfloat)
        as(float());
      else if (format == image_format::r16b16g16a16_sfloat)
        as(half());
      else if (format == image_format::r16g16b16a16_unorm)
        as(std::uint16_t(), UINT16_MAX);
      else
        as(std::uint8_t(), UINT8_MAX);
    } else {
      const bool is_signed = format <= image_format::r32b32g32a32_sint;
      if (pixel_bytes(format) == 4)
        is_signed ? as(std::int8_t()) : as(std::uint8_t());
      else if (pixel_bytes(format) == 8)
        is_signed ? as(std::int16_t()) : as(std::uint16_t());
      else
        is_signed ? as(std::int32_t()) : as(std::uint32_t());
    }
  }

  char *m_start;
  const image_layout &m_layout;
};

// NOLINTEND(bugprone-signed-char-misuse, bugprone-branch-clone)

} // namespace sycl::detail
