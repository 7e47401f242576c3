// The forward Fourier transform along one axis of a dense array of complex numbers.
#pragma once

#include <oneapi/mkl/detail/matrices.hpp>

#include <cmath>
#include <memory>
#include <utility>

namespace oneapi::mkl::detail {

template <class T> std::shared_ptr<T> device_array(const sycl::queue &queue, std::size_t count) {
  T *const memory = sycl::malloc_device<T>(count, queue);
  if (!memory)
    throw exception("the device has no room for " + std::to_string(count * sizeof(T)) +
                    " bytes; transform less at a time");
  return {memory, [queue](T *unused) { sycl::free(unused, queue); }};
}

/// Without the operator's care for infinities.
template <class Real> std::complex<Real> times(std::complex<Real> a, std::complex<Real> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Kernels that each read one array, and write the other.
template <class Real> struct fourier_passes {
  using complex = std::complex<Real>;

  sycl::queue &queue;
  complex *data, *spare;
  sycl::event last;

  /// The new array has this shape, and at each place `compute(old array, place)`.
  template <class Compute> void add(sycl::range<3> shape, const Compute &compute) {
    last = queue.parallel_for(shape, last, [compute, from = data, to = spare](sycl::item<3> item) {
      to[item.get_linear_id()] = compute(from, item.get_id());
    });
    std::swap(data, spare);
  }
};

/// Stockham's algorithm. A length with a large prime factor takes Bluestein's, which is a
/// convolution with a chirp by two transforms of a power of two.
template <class Real> class fourier_axis {
  using complex = std::complex<Real>;
  using passes = fourier_passes<Real>;

public:
  fourier_axis(sycl::queue &queue, std::size_t length)
      : m_length(length), m_padded(padded_length(length)),
        m_roots(table(queue, m_padded, [&](std::size_t i) { return root(i, m_padded); })) {
    if (m_padded == length)
      return;
    const auto chirp = [&](std::size_t i) { return root(i * i % (2 * length), 2 * length); };
    m_chirp = table(queue, length, chirp);
    m_filter = table(queue, m_padded, [&](std::size_t i) {
      const std::size_t distance = std::min(i, m_padded - i);
      return distance < length ? std::conj(chirp(distance)) / Real(m_padded) : complex();
    });
    const auto spare = device_array<complex>(queue, m_padded);
    passes work{queue, m_filter.get(), spare.get(), {}};
    add_butterflies(work, 1, 1);
    work.last.wait();
    if (work.data == spare.get())
      m_filter = spare;
  }

  /// The arrays need room for this length of the axis.
  static std::size_t padded_length(std::size_t length) {
    std::size_t rest = length, padded = 1;
    while (const std::size_t radix = radix_of(rest))
      rest /= radix;
    while (padded < 2 * length)
      padded *= 2;
    return rest == 1 ? length : padded;
  }

  /// The array is [outer][length][inner].
  void add(passes &work, std::size_t outer, std::size_t inner) const {
    const std::size_t length = m_length, padded = m_padded;
    if (padded == length) {
      add_butterflies(work, outer, inner);
      return;
    }
    const complex *const chirp = m_chirp.get(), *const filter = m_filter.get();
    work.add({outer, padded, inner}, [=](const complex *from, sycl::id<3> at) {
      return at[1] < length ? times(from[(at[0] * length + at[1]) * inner + at[2]], chirp[at[1]])
                            : complex();
    });
    add_butterflies(work, outer, inner);
    // Between two conjugations, the transform is its own inverse.
    work.add({outer, padded, inner}, [=](const complex *from, sycl::id<3> at) {
      return std::conj(times(from[(at[0] * padded + at[1]) * inner + at[2]], filter[at[1]]));
    });
    add_butterflies(work, outer, inner);
    work.add({outer, length, inner}, [=](const complex *from, sycl::id<3> at) {
      return times(std::conj(from[(at[0] * padded + at[1]) * inner + at[2]]), chirp[at[1]]);
    });
  }

private:
  /// Zero if the length has no small factor.
  static std::size_t radix_of(std::size_t length) {
    constexpr std::size_t usual = 8, largest = 61;
    for (std::size_t radix = usual; radix > 1; --radix)
      if (length % radix == 0)
        return radix;
    for (std::size_t radix = usual; radix <= largest; ++radix)
      if (length % radix == 0)
        return radix;
    return 0;
  }

  static complex root(std::size_t power, std::size_t order) {
    const double turn = -2 * std::acos(-1.0);
    return complex(std::polar(1.0, turn * static_cast<double>(power) / static_cast<double>(order)));
  }

  template <class Entry>
  static std::shared_ptr<complex> table(sycl::queue &queue, std::size_t count, const Entry &entry) {
    auto made = device_array<complex>(queue, count);
    std::vector<complex> entries(count);
    for (std::size_t i = 0; i < count; ++i)
      entries[i] = entry(i);
    queue.copy(entries.data(), made.get(), count).wait();
    return made;
  }

  /// Each pass joins `radix` transforms of the length `done` into one.
  void add_butterflies(passes &work, std::size_t outer, std::size_t inner) const {
    const std::size_t length = m_padded;
    const complex *const roots = m_roots.get();
    for (std::size_t done = 1; done < length;) {
      const std::size_t radix = radix_of(length / done), joined = done * radix;
      const std::size_t transforms = length / joined, distance = length / radix * inner;
      work.add({outer, length, inner}, [=](const complex *from, sycl::id<3> at) {
        const std::size_t first = at[1] / joined * done + at[1] % done;
        const complex *const terms = from + (at[0] * length + first) * inner + at[2];
        const std::size_t step = at[1] % joined * transforms;
        complex sum = terms[0];
        for (std::size_t i = 1, power = step; i < radix; ++i) {
          sum += times(terms[i * distance], roots[power]);
          power += power + step < length ? step : step - length;
        }
        return sum;
      });
      done = joined;
    }
  }

  std::size_t m_length, m_padded;
  std::shared_ptr<complex> m_roots, m_chirp, m_filter;
};

} // namespace oneapi::mkl::detail
