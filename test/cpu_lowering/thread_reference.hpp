// What the random kernels should compute: each work-item is a thread, and each barrier a real one.
#pragma once

#include <cstdint>
#include <vector>

namespace tandem::test {

inline constexpr uint32_t group_count = 3;
inline constexpr uint32_t input_count = 256;

/// The output of each work-item of the kernel of that seed, group by group.
std::vector<uint64_t> run_on_threads(uint32_t seed, const uint32_t *inputs);

} // namespace tandem::test
