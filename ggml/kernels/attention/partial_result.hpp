// A row's attention over some of the keys, and how such parts are joined.
#pragma once

#include "kernels/attention/attention_rows.hpp"

#include <utility>

namespace tandem::ggml::tuned {

/// A work-item's four elements. In memory a row has all its unnormalised sums, and then the two
/// totals.
struct partial_result {
  /// The loads of so many parts are under way together.
  static constexpr std::uint32_t batch = 8;

  enum finding : std::uint8_t { none, sound, small, wrong };

  float4 sums{};
  float highest = lowest_score;
  float weight = 0;

  /// Of the elements from `at` on, in rows of `Size` that lie `stride` floats apart. The order is
  /// fixed.
  template <std::uint32_t Size>
  static partial_result join(const float *row, std::uint32_t at, std::uint32_t stride,
                             std::uint32_t count) {
    partial_result joined;
#pragma nounroll
    for (std::uint32_t first = 0; first < count; first += batch) {
      two_floats totals[batch];
      float4 terms[batch];
      float raised = joined.highest;
#pragma unroll
      for (std::uint32_t part = 0; part < batch; ++part) {
        const float *const partial = row + std::min(first + part, count - 1) * stride;
        totals[part] = *reinterpret_cast<const two_floats *>(partial + Size);
        terms[part] = *reinterpret_cast<const float4 *>(partial + at);
        raised = larger(raised, totals[part].at[0]);
      }
      const float fade = sycl::native::exp2(std::exchange(joined.highest, raised) - raised);
      joined.weight *= first == 0 ? 1 : fade;
      for (float &sum : joined.sums.at)
        sum *= first == 0 ? 1 : fade;
#pragma unroll
      for (std::uint32_t part = 0; part < batch; ++part) {
        const float share =
            first + part < count ? sycl::native::exp2(totals[part].at[0] - raised) : 0;
        joined.weight += totals[part].at[1] * share;
#pragma unroll
        for (int d = 0; d < 4; ++d)
          joined.sums.at[d] += terms[part].at[d] * share;
      }
    }
    return joined;
  }

  template <std::uint32_t Size> void store(float *row, std::uint32_t at) const {
    *reinterpret_cast<float4 *>(row + at) = sums;
    if (at == 0)
      *reinterpret_cast<two_floats *>(row + Size) = {{highest, weight}};
  }

  /// Once it holds all the keys. It writes nothing without an `output`.
  finding finish(const attention_operands &work, const attention_rows &rows, std::uint32_t row,
                 float *output) {
    const float factor = rows.final_factor(row, highest, weight);
    float size = 0;
    for (float &sum : sums.at)
      size += sycl::fabs(sum *= factor);
    if (output == nullptr)
      return none;
    *reinterpret_cast<float4 *>(output) = sums;
    if (!sycl::isfinite(size) || rows.is_doubtful(highest))
      return wrong;
    return work.may_underflow && size < 4 * least_normal_f16 ? small : sound;
  }

private:
  using two_floats = vec<float, 2>;
};

} // namespace tandem::ggml::tuned
