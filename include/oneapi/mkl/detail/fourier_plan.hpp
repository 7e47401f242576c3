// A batch of Fourier transforms on one queue. It gathers the input into a dense complex array,
// transforms each axis, and scatters the result. So input and output may share their memory.
#pragma once

#include <oneapi/mkl/detail/fourier_axis.hpp>

#include <array>

namespace oneapi::mkl::detail {

/// The batch, and then three axes, of which the first ones may have the length 1.
using fourier_index = std::array<std::int64_t, 4>;

/// Where the entries of one domain lie.
struct fourier_layout {
  fourier_index extent;
  fourier_index stride;
  std::int64_t offset;
  bool is_real;

  /// In real numbers.
  std::int64_t place_of(const fourier_index &at) const {
    const std::int64_t entry =
        offset + at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2] + at[3] * stride[3];
    return is_real ? entry : 2 * entry;
  }
};

template <class Real> class fourier_plan {
  using complex = std::complex<Real>;

public:
  fourier_plan(sycl::queue queue, const fourier_index &extent)
      : m_queue(std::move(queue)), m_extent(extent) {
    for (std::size_t axis = 1; axis < extent.size(); ++axis)
      m_axes.emplace_back(m_queue, extent[axis]);
  }
  fourier_plan(const fourier_plan &) = delete;
  fourier_plan &operator=(const fourier_plan &) = delete;
  ~fourier_plan() {
    try {
      m_last.wait();
    } catch (const sycl::exception &) { // NOLINT(bugprone-empty-catch): the queue reports it
    }
  }

  /// In complex numbers.
  static std::size_t workspace_size(const fourier_index &extent) {
    std::size_t most = 0;
    for (std::size_t axis = 1; axis < extent.size(); ++axis)
      most = std::max(most, entries_of(extent) / extent[axis] *
                                fourier_axis<Real>::padded_length(extent[axis]));
    return 2 * most;
  }

  void borrow_workspace(complex *memory) { m_workspace = memory; }
  void allocate_workspace() {
    m_own_workspace = device_array<complex>(m_queue, workspace_size(m_extent));
    m_workspace = m_own_workspace.get();
  }

  sycl::event run(bool is_forward, Real scale, const fourier_layout &from, const Real *input,
                  const fourier_layout &to, Real *output, events before) {
    if (!m_workspace)
      throw invalid_argument("the descriptor's workspace is external; call set_workspace first");
    // Between two conjugations, the forward transform is the backward one.
    const Real sign = is_forward ? 1 : -1;
    before.push_back(m_last); // It had the same workspace.
    fourier_passes<Real> work{m_queue, m_workspace, m_workspace + workspace_size(m_extent) / 2,
                              gather(from, input, sign, before)};
    std::size_t outer = m_extent[0];
    for (std::size_t axis = 1; axis < m_extent.size(); ++axis) {
      m_axes[axis - 1].add(work, outer, entries_of(m_extent) / outer / m_extent[axis]);
      outer *= m_extent[axis];
    }
    return m_last =
               m_queue.parallel_for(range_of(to.extent), work.last,
                                    [=, data = work.data, length = m_extent[3]](sycl::id<2> id) {
                                      const complex value = data[id[0] * length + id[1]];
                                      const std::int64_t place =
                                          to.place_of(index_of(id, to.extent));
                                      output[place] = value.real() * scale;
                                      if (!to.is_real)
                                        output[place + 1] = value.imag() * scale * sign;
                                    });
  }

private:
  static std::size_t entries_of(const fourier_index &extent) { return range_of(extent).size(); }
  static sycl::range<2> range_of(const fourier_index &extent) {
    return sycl::range<2>(extent[0] * extent[1] * extent[2], extent[3]);
  }
  static fourier_index index_of(sycl::id<2> id, const fourier_index &extent) {
    const auto row = static_cast<std::int64_t>(id[0]);
    return {row / extent[2] / extent[1], row / extent[2] % extent[1], row % extent[2],
            static_cast<std::int64_t>(id[1])};
  }

  sycl::event gather(const fourier_layout &from, const Real *input, Real sign,
                     const events &before) {
    return m_queue.parallel_for(
        range_of(m_extent), before, [=, data = m_workspace, extent = m_extent](sycl::item<2> item) {
          fourier_index at = index_of(item.get_id(), extent);
          // The spectrum of real numbers is stored by half. The rest is its mirror image.
          const bool is_mirrored = at[3] >= from.extent[3];
          for (std::size_t axis = 1; axis < at.size(); ++axis)
            at[axis] = is_mirrored && at[axis] != 0 ? extent[axis] - at[axis] : at[axis];
          const std::int64_t place = from.place_of(at);
          const Real imaginary = from.is_real ? 0 : input[place + 1];
          data[item.get_linear_id()] = {input[place], imaginary * (is_mirrored ? -sign : sign)};
        });
  }

  sycl::queue m_queue;
  fourier_index m_extent;
  std::vector<fourier_axis<Real>> m_axes;
  std::shared_ptr<complex> m_own_workspace;
  complex *m_workspace = nullptr;
  sycl::event m_last;
};

} // namespace oneapi::mkl::detail
