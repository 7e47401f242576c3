// What the tensor-core kernels need to know and to keep for one queue.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sycl {
class device;
class queue;
} // namespace sycl

namespace tandem::ggml::tuned {

inline constexpr int turing_local_bytes = 64 << 10;
inline constexpr int ampere_local_bytes = 163 << 10; ///< an A100's

/// All that the choice of a kernel and its launch shape depends on.
struct device_facts {
  int compute_units = 1;
  int local_memory_bytes = 0;
  bool starts_kernels_early = false;
  /// Of the sub-groups whose matrix units the portable kernels use; zero if they use none.
  std::uint32_t matrix_lanes = 0;
  std::uint32_t most_group_items = 256;
  std::uint64_t cache_bytes = 0;
  bool prefers_int8 = false; ///< for a prefill on the tensor cores
  bool specializes = false;  ///< Branches that a launch rules out then cost nothing.

  /// Whether so many small groups are likely to start long before they can do their work.
  [[nodiscard]] bool has_time_to_rehearse(std::size_t groups) const {
    return starts_kernels_early && groups <= std::size_t{2} * compute_units;
  }

  friend bool operator==(const device_facts &, const device_facts &) = default;
};

device_facts facts_of(const sycl::device &device);

/// Borrows an in-order queue, which must outlive it. Construct it outside any recording, and
/// destroy it only when the queue is idle.
class stream {
public:
  static constexpr int counter_count = 4096;

  stream(sycl::queue &queue, const device_facts &facts);
  stream(const stream &) = delete;
  stream &operator=(const stream &) = delete;
  ~stream();

  [[nodiscard]] sycl::queue &queue() const { return *m_queue; }
  [[nodiscard]] const device_facts &facts() const { return m_facts; }
  /// Device memory that is zero between kernels, for groups to count their arrivals in.
  [[nodiscard]] std::uint32_t *counters() const { return m_counters; }

private:
  sycl::queue *m_queue;
  device_facts m_facts;
  std::uint32_t *m_counters;
};

} // namespace tandem::ggml::tuned
