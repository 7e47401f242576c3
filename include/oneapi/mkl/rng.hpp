// Fills memory with random numbers.
#pragma once

#include <oneapi/mkl/rng/device.hpp>

namespace oneapi::mkl::rng {

class philox4x32x10 {
public:
  static constexpr std::uint64_t default_seed = 0;

  philox4x32x10(sycl::queue queue, std::uint64_t seed = default_seed)
      : m_queue(std::move(queue)), m_stream(seed) {}
  philox4x32x10(sycl::queue queue, std::initializer_list<std::uint64_t> seed)
      : m_queue(std::move(queue)), m_stream(seed) {}

  void skip(std::initializer_list<std::uint64_t> count) { m_stream.skip(count); }

  /// `open` gives a kernel its way to the output.
  template <class Distribution, class Open>
  sycl::event fill(const Distribution &distribution, std::int64_t count, const Open &open) {
    detail::require(count >= 0, "the count of random numbers must not be negative", count);
    const auto total = static_cast<std::uint64_t>(count);
    sycl::event filled = m_queue.submit([&](sycl::handler &commands) {
      commands.parallel_for(sycl::range<1>((total + 3) / 4),
                            [=, start = m_stream, output = open(commands)](sycl::id<1> id) {
                              const std::uint64_t first = 4 * id[0];
                              device::philox4x32x10<> stream = start;
                              stream.skip({first});
                              Distribution own = distribution;
                              for (std::uint64_t at = first; at < first + 4 && at < total; ++at)
                                output[at] = own.draw(stream);
                            });
    });
    constexpr std::uint64_t together = Distribution::words_together;
    skip({(total + together - 1) / together * together});
    return filled;
  }

private:
  sycl::queue m_queue;
  device::philox4x32x10<> m_stream;
};

using default_engine = philox4x32x10;

inline void skip_ahead(philox4x32x10 &engine, std::uint64_t count) { engine.skip({count}); }
inline void skip_ahead(philox4x32x10 &engine, std::initializer_list<std::uint64_t> count) {
  engine.skip(count);
}

template <class Distribution>
sycl::event generate(const Distribution &distribution, philox4x32x10 &engine, std::int64_t count,
                     typename Distribution::result_type *output,
                     const std::vector<sycl::event> &before = {}) {
  return engine.fill(distribution, count, [&](sycl::handler &commands) {
    commands.depends_on(before);
    return output;
  });
}

template <class Distribution>
void generate(const Distribution &distribution, philox4x32x10 &engine, std::int64_t count,
              sycl::buffer<typename Distribution::result_type> &output) {
  detail::require(count <= static_cast<std::int64_t>(output.size()),
                  "the count of random numbers must fit the buffer", count);
  engine.fill(distribution, count, [&](sycl::handler &commands) {
    return sycl::accessor(output, commands, sycl::write_only);
  });
}

} // namespace oneapi::mkl::rng
