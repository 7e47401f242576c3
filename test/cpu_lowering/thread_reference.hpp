// What the random kernels should compute: each work-item is a thread, and each barrier a real one.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace tandem::test {

inline constexpr uint32_t group_count = 3;
inline constexpr uint32_t input_count = 256;

/// Work-items have `Count` elements of `T` each in global memory, side by side. Each such array
/// starts at its own multiple of `own_array_bytes`.
template <class T, uint32_t Count>
inline constexpr uint32_t own_array = 4 * std::countr_zero(sizeof(T)) + Count - 1;
inline constexpr uint32_t own_array_count = 16;
inline constexpr uint32_t own_array_bytes = 8192;

/// The output of each work-item of the kernel of that seed, group by group.
std::vector<uint64_t> run_on_threads(uint32_t seed, const uint32_t *inputs);

} // namespace tandem::test
