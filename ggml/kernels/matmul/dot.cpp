// A group for each result, where a matmul is so small that only its latency counts.
#include "kernels/matmul/direct.hpp"
#include "kernels/matmul/direct_input.hpp"
#include "program/evaluate.hpp"
#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/cache.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t most_results = 1024;
constexpr std::int64_t least_k = 256;

struct dot_job {
  std::uint32_t first_group = matmul_set::absent;
  std::uint32_t rows = 0;
  element_type type = element_type::f32;
  const std::uint8_t *weights = nullptr;
  std::int64_t row_bytes = 0;
  activations input{};
  float scale = 1;
  activation function;
  epilogue_operand bias;
  float *destination = nullptr;
  std::int64_t destination_stride = 0;
};

/// Without `AnyFormat`, the weights are plain floats.
template <bool AnyFormat> struct dot_kernel {
  static constexpr std::uint32_t sub_groups = AnyFormat ? 8 : 4;
  static constexpr std::uint32_t residents = 16 / sub_groups;
  static constexpr std::uint32_t group_floats = 4 * sub_groups * lanes;
  /// The loads of this many rounds are under way together.
  static constexpr std::uint32_t batch = 6;

  using totals = vec<float, 2>; // the sum, and the squares of the input

  dot_job jobs[max_direct_jobs];
  tensor_view formats[AnyFormat ? max_direct_jobs : 1];

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    std::uint32_t which = 0;
#pragma unroll
    for (int i = 1; i < max_direct_jobs; ++i)
      which += static_cast<std::uint32_t>(group >= jobs[i].first_group);
    const dot_job &job = jobs[which];
    const std::uint32_t row = (group - job.first_group) % job.rows,
                        token = (group - job.first_group) / job.rows;
    const std::uint8_t *const weights = job.weights + row * job.row_bytes;
    const float *const bias =
        job.bias.data + std::int64_t{job.bias.stride} * token + (job.bias.is_scalar ? 0 : row);
    prefetch(job, weights, id);
    if (job.bias.data != nullptr)
      ext::prefetch_line(bias);
    ext::wait_for_predecessor();

    float result[1] = {job.bias.data != nullptr ? *bias : 0};
    totals own{};
    if constexpr (AnyFormat)
      own = multiply_runs(job, formats[which], weights, token, id);
    else
      visit_format_of(
          {.type = job.type, .levels = {}},
          [&]<class Format>(const Format &) { own = multiply<Format>(job, weights, token, id); },
          format_list<f32, f16, bf16>{});
    auto *const parts = reinterpret_cast<totals *>(local);
    for (float &each : own.at)
      each = across_lanes<1, lanes>(item.get_sub_group(), each, sycl::plus<float>());
    if (id % lanes == 0)
      parts[id / lanes] = own;
    sycl::group_barrier(item.get_group());
    if (id != 0)
      return;
#pragma unroll
    for (std::uint32_t i = 2; i < 2 * sub_groups; ++i)
      own.at[i % 2] += parts[i / 2].at[i % 2];
    const float mean_square = own.at[1] * sycl::native::recip(static_cast<float>(job.input.k));
    result[0] += own.at[0] * job.scale *
                 (job.input.norm_weight != nullptr
                      ? sycl::native::rsqrt(mean_square + job.input.norm_epsilon)
                      : 1);
    apply(job.function, result);
    job.destination[token * job.destination_stride + row] = result[0];
  }

private:
  static void prefetch(const dot_job &job, const std::uint8_t *weights, std::uint32_t id) {
    constexpr std::uint32_t line_floats = 32;
#pragma nounroll
    for (std::uint32_t at = id * line_floats; at < job.input.k;
         at += sub_groups * lanes * line_floats) {
      ext::prefetch_line(weights + (AnyFormat ? at * (job.row_bytes * 32 / job.input.k) / 32
                                              : at * float_bytes(job.type)));
      if (job.input.norm_weight != nullptr)
        ext::prefetch_line(job.input.norm_weight + at);
    }
  }

  static totals multiply_runs(const dot_job &job, const tensor_view &format,
                              const std::uint8_t *row, std::uint32_t token, std::uint32_t id) {
    totals found{};
#pragma nounroll
    for (std::uint32_t at = run_length * id; at < job.input.k;
         at += run_length * sub_groups * lanes) {
      float weights[run_length];
      read_run(format, const_cast<std::uint8_t *>(row), at, weights);
      add_run(weights, job.input, job.input.data + token * job.input.stride, at, found.at[0],
              found.at[1]);
    }
    return found;
  }

  template <class Format>
  static totals multiply(const dot_job &job, const std::uint8_t *weights, std::uint32_t token,
                         std::uint32_t id) {
    using four_codes = vec<typename Format::bits, 4>;
    const float *const input = job.input.data + token * job.input.stride;
    totals found{};
#pragma nounroll
    for (std::uint32_t first = 4 * id; first < job.input.k; first += batch * group_floats) {
      four_codes codes[batch] = {};
      float4 values[batch] = {}, factors[batch];
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i) {
        const std::uint32_t at = first + i * group_floats;
        factors[i] = {{1, 1, 1, 1}};
        if (at >= job.input.k)
          continue;
        codes[i] = reinterpret_cast<const four_codes *>(weights)[at / 4];
        values[i] = *reinterpret_cast<const float4 *>(input + at);
        if (job.input.norm_weight != nullptr)
          factors[i] = *reinterpret_cast<const float4 *>(job.input.norm_weight + at);
      }
#pragma unroll
      for (std::uint32_t i = 0; i < 4 * batch; ++i) {
        const float x = values[i / 4].at[i % 4];
        found.at[0] += Format::unpack(codes[i / 4].at[i % 4]) * (x * factors[i / 4].at[i % 4]);
        found.at[1] += x * x;
      }
    }
    return found;
  }
};

template <bool AnyFormat>
void launch_jobs(stream &stream, std::span<const matmul_job *const> jobs) {
  dot_kernel<AnyFormat> made;
  std::uint32_t groups = 0;
  dot_job *next = made.jobs;
  for (const matmul_job *job : jobs) {
    const epilogue &finish = job->finish;
    *next = {groups,
             static_cast<std::uint32_t>(job->weights.extent[1]),
             job->weights.type,
             job->weights.data,
             job->weights.stride[1],
             activations_of(*job),
             finish.scale,
             finish.function,
             finish.bias,
             reinterpret_cast<float *>(finish.destination),
             finish.destination_stride};
    if constexpr (AnyFormat)
      made.formats[next - made.jobs] = job->weights;
    groups += next->rows * next->input.tokens;
    ++next;
  }
  launch(stream.queue(), groups, made.sub_groups * sizeof(float[2]), made);
}

} // namespace

bool suits_dot(const matmul_job &job) {
  const epilogue &finish = job.finish;
  return job.weights.extent[1] * job.input.tokens <= most_results &&
         job.weights.extent[0] >= least_k && !finish.squares && !finish.is_gated &&
         !finish.has_rope && !finish.stores_f16 && finish.late_scale == 1 && !finish.factor.data &&
         !finish.residual.data && !finish.destination_rows;
}

void enqueue_dot(stream &stream, std::span<const matmul_job *const> jobs) {
  if (std::ranges::all_of(jobs, [](const matmul_job *job) { return has_plain_floats(*job); }))
    launch_jobs<false>(stream, jobs);
  else
    launch_jobs<true>(stream, jobs);
}

} // namespace tandem::ggml::tuned
