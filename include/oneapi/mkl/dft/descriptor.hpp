// Describes a batch of Fourier transforms.
#pragma once

#include <oneapi/mkl/detail/fourier_plan.hpp>

#include <algorithm>

namespace oneapi::mkl::dft {

enum class precision { SINGLE, DOUBLE };
enum class domain { REAL, COMPLEX };
enum class config_param {
  DIMENSION,
  LENGTHS,
  FORWARD_SCALE,
  BACKWARD_SCALE,
  NUMBER_OF_TRANSFORMS,
  COMPLEX_STORAGE,
  CONJUGATE_EVEN_STORAGE,
  PLACEMENT,
  FWD_STRIDES,
  BWD_STRIDES,
  FWD_DISTANCE,
  BWD_DISTANCE,
  WORKSPACE,
  WORKSPACE_PLACEMENT = WORKSPACE,
  WORKSPACE_BYTES,
  WORKSPACE_EXTERNAL_BYTES = WORKSPACE_BYTES,
  WORKSPACE_ESTIMATE_BYTES = WORKSPACE_BYTES,
  COMMIT_STATUS,
};
enum class config_value {
  COMMITTED,
  UNCOMMITTED,
  COMPLEX_COMPLEX,
  INPLACE,
  NOT_INPLACE,
  WORKSPACE_INTERNAL,
  WORKSPACE_AUTOMATIC = WORKSPACE_INTERNAL,
  WORKSPACE_EXTERNAL,
};

/// After any `set_value` it has to be committed again.
template <precision Precision, domain Domain> class descriptor {
  using numbers = std::vector<std::int64_t>;

public:
  using real_type = std::conditional_t<Precision == precision::SINGLE, float, double>;

  descriptor(std::int64_t length) : descriptor(numbers{length}) {}
  descriptor(numbers lengths) : m_lengths(std::move(lengths)) {
    if (m_lengths.empty() || m_lengths.size() > 3)
      throw invalid_argument("a transform has 1 to 3 lengths, not " +
                             std::to_string(m_lengths.size()));
    for (const std::int64_t length : m_lengths)
      detail::require_at_least("a length", length, 1);
    require_small_extent();
    const std::int64_t stored = extent_in(backward)[3];
    m_sides[forward].strides = dense_strides(is_real ? 2 * stored : stored);
    m_sides[backward].strides = dense_strides(stored);
  }

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  void set_value(config_param which, Number value) {
    if (which == config_param::FORWARD_SCALE || which == config_param::BACKWARD_SCALE)
      scale_of(*this, which) = static_cast<real_type>(value);
    else
      count_of(*this, which) = static_cast<std::int64_t>(value);
    m_plan.reset();
  }
  void set_value(config_param which, config_value value) {
    if (which == config_param::PLACEMENT &&
        (value == config_value::INPLACE || value == config_value::NOT_INPLACE))
      m_placement = value;
    else if (which == config_param::WORKSPACE && value >= config_value::WORKSPACE_INTERNAL)
      m_workspace = value;
    else if (!is_storage(which) || value != config_value::COMPLEX_COMPLEX)
      refuse(which, "this config_value");
    m_plan.reset();
  }
  /// An offset, and a stride for each length.
  void set_value(config_param which, const numbers &strides) {
    if (strides.size() != m_lengths.size() + 1)
      throw invalid_argument("the strides are " + std::to_string(strides.size()) +
                             " numbers; give an offset and " + std::to_string(m_lengths.size()));
    strides_of(*this, which) = strides;
    m_plan.reset();
  }
  void set_value(config_param which, const std::int64_t *strides) {
    set_value(which, numbers(strides, strides + m_lengths.size() + 1));
  }

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  void get_value(config_param which, Number *value) const {
    if (which == config_param::FORWARD_SCALE || which == config_param::BACKWARD_SCALE)
      *value = static_cast<Number>(scale_of(*this, which));
    else if (which == config_param::DIMENSION)
      *value = static_cast<Number>(m_lengths.size());
    else if (which == config_param::WORKSPACE_BYTES)
      *value =
          static_cast<Number>(2 * sizeof(real_type) * plan::workspace_size(extent_in(forward)));
    else
      *value = static_cast<Number>(count_of(*this, which));
  }
  void get_value(config_param which, config_value *value) const {
    if (which == config_param::COMMIT_STATUS)
      *value = m_plan ? config_value::COMMITTED : config_value::UNCOMMITTED;
    else if (which == config_param::PLACEMENT || which == config_param::WORKSPACE)
      *value = which == config_param::PLACEMENT ? m_placement : m_workspace;
    else if (is_storage(which))
      *value = config_value::COMPLEX_COMPLEX;
    else
      refuse(which, "a config_value");
  }
  void get_value(config_param which, numbers *value) const {
    *value = which == config_param::LENGTHS ? m_lengths : strides_of(*this, which);
  }

  void commit(sycl::queue &queue) {
    detail::require_at_least("NUMBER_OF_TRANSFORMS", m_count, 1);
    require_small_extent();
    for (const side each : {forward, backward}) {
      const detail::fourier_layout layout = layout_in(each);
      for (std::size_t axis = 0; axis < layout.extent.size(); ++axis)
        if (layout.extent[axis] > 1 && layout.stride[axis] == 0)
          throw invalid_argument(std::string(each == forward ? "FWD_" : "BWD_") +
                                 (axis == 0 ? "DISTANCE is 0" : "STRIDES has a 0") +
                                 ", which would put several entries in one place");
    }
    m_plan.reset();
    auto made = std::make_unique<plan>(queue, extent_in(forward));
    if (m_workspace != config_value::WORKSPACE_EXTERNAL)
      made->allocate_workspace();
    m_plan = std::move(made);
  }

  /// Device memory of WORKSPACE_BYTES, which must stay until the transforms have ended.
  void set_workspace(real_type *memory) {
    committed().borrow_workspace(reinterpret_cast<std::complex<real_type> *>(memory));
  }

  /// What `compute_forward` and `compute_backward` do.
  template <class Input, class Output>
  sycl::event compute(bool is_forward, config_value placement, const Input *input, Output *output,
                      const detail::events &before) {
    static_assert(is_entry<Input> && is_entry<Output>,
                  "the data must have the descriptor's precision");
    if (placement != m_placement)
      throw invalid_argument(m_placement == config_value::INPLACE
                                 ? "PLACEMENT is INPLACE; pass one array, or set NOT_INPLACE"
                                 : "PLACEMENT is NOT_INPLACE; pass an input and an output");
    const side from = is_forward ? forward : backward, to = is_forward ? backward : forward;
    return committed().run(is_forward, m_sides[from].scale, layout_in(from),
                           reinterpret_cast<const real_type *>(input), layout_in(to),
                           reinterpret_cast<real_type *>(output), before);
  }

private:
  using plan = detail::fourier_plan<real_type>;
  static constexpr bool is_real = Domain == domain::REAL;
  template <class T>
  static constexpr bool is_entry =
      std::is_same_v<T, real_type> || std::is_same_v<T, std::complex<real_type>>;

  enum side { forward, backward };
  struct settings {
    numbers strides;
    std::int64_t distance = 0;
    real_type scale = 1;
  };

  [[noreturn]] static void refuse(config_param which, const char *given) {
    throw invalid_argument("the config_param numbered " + std::to_string(static_cast<int>(which)) +
                           " does not take " + given + "; see docs/libraries.md");
  }
  static bool is_storage(config_param which) {
    return which == config_param::COMPLEX_STORAGE || which == config_param::CONJUGATE_EVEN_STORAGE;
  }

  template <class Self> static auto &scale_of(Self &self, config_param which) {
    return self.m_sides[which == config_param::FORWARD_SCALE ? forward : backward].scale;
  }
  template <class Self> static auto &count_of(Self &self, config_param which) {
    if (which == config_param::NUMBER_OF_TRANSFORMS)
      return self.m_count;
    if (which != config_param::FWD_DISTANCE && which != config_param::BWD_DISTANCE)
      refuse(which, "a number");
    return self.m_sides[which == config_param::FWD_DISTANCE ? forward : backward].distance;
  }
  template <class Self> static auto &strides_of(Self &self, config_param which) {
    if (which != config_param::FWD_STRIDES && which != config_param::BWD_STRIDES)
      refuse(which, "several numbers");
    return self.m_sides[which == config_param::FWD_STRIDES ? forward : backward].strides;
  }

  /// So that no size overflows, nor the square of a place.
  void require_small_extent() const {
    constexpr std::int64_t longest = std::int64_t{1} << 32;
    constexpr double most_entries = 0x1p48;
    auto entries = static_cast<double>(m_count);
    for (const std::int64_t length : m_lengths) {
      entries *= static_cast<double>(length);
      if (length > longest || entries > most_entries)
        throw invalid_argument("with the length " + std::to_string(length) +
                               " the transform is too large: a length may be 2^32, and a batch "
                               "may have 2^48 entries");
    }
  }

  numbers dense_strides(std::int64_t row) const {
    numbers strides(m_lengths.size() + 1, 1);
    for (std::size_t axis = m_lengths.size() - 1; axis > 0; row *= m_lengths[--axis])
      strides[axis] = row;
    strides[0] = 0;
    return strides;
  }

  detail::fourier_index extent_in(side which) const {
    detail::fourier_index extent{m_count, 1, 1, 1};
    std::copy_backward(m_lengths.begin(), m_lengths.end(), extent.end());
    if (is_real && which == backward)
      extent[3] = extent[3] / 2 + 1;
    return extent;
  }

  detail::fourier_layout layout_in(side which) const {
    const settings &own = m_sides[which];
    detail::fourier_layout made{
        extent_in(which), {own.distance}, own.strides[0], is_real && which == forward};
    std::copy_backward(own.strides.begin() + 1, own.strides.end(), made.stride.end());
    return made;
  }

  plan &committed() const {
    if (!m_plan)
      throw invalid_argument("the descriptor is not committed; call commit after set_value");
    return *m_plan;
  }

  numbers m_lengths;
  std::int64_t m_count = 1;
  settings m_sides[2];
  config_value m_placement = config_value::INPLACE;
  config_value m_workspace = config_value::WORKSPACE_INTERNAL;
  std::unique_ptr<plan> m_plan;
};

} // namespace oneapi::mkl::dft
