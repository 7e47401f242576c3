// Multiplies half-precision matrices on the tensor cores, and says how fast.
//   dense_product [SIZE]
// A group computes 128 x 256 elements. Its operands arrive in local memory three steps ahead.
#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/device_info.hpp>
#include <sycl/ext/tandem/panel.hpp>
#include <sycl/sycl.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>

namespace {

namespace ext = sycl::ext::tandem;

constexpr uint32_t group_size = 256;
constexpr uint32_t rows = 128;
constexpr uint32_t max_size = 16384;

/// `a` is stored by rows, `b` by columns and `result` by rows.
template <uint32_t Columns, uint32_t Stages> struct product_kernel {
  static constexpr uint32_t panel_bytes = Columns * ext::panel_column_bytes;
  static constexpr uint32_t stage_bytes = panel_bytes + rows * ext::panel_column_bytes;
  static constexpr uint32_t local_bytes = Stages * stage_bytes;

  const sycl::half *a;
  const sycl::half *b;
  float *result;
  uint32_t size;
  sycl::local_accessor<char> local;

  [[sycl::reqd_work_group_size(group_size)]] [[sycl::reqd_sub_group_size(32)]] void
  operator()(sycl::nd_item<1> item) const {
    const auto id = static_cast<uint32_t>(item.get_local_id(0));
    const uint32_t lane = id % 32;
    const uint32_t steps = size / ext::panel_depth;
    __builtin_assume(steps > 0);
    // Groups that run together cover a square, and so find most of their operands in the cache.
    const auto group = static_cast<uint32_t>(item.get_group(0));
    const uint32_t strip = size % (16 * rows) == 0 ? 16 : 2;
    const uint32_t first_row = (group / strip / (size / Columns) * strip + group % strip) * rows;
    const uint32_t first_column = group / strip % (size / Columns) * Columns;

    const auto stage_of = [&](uint32_t step) { return &local[0] + step % Stages * stage_bytes; };
    const auto fetch = [&](uint32_t step) {
      if (step < steps) {
        copy_lines<Columns>(stage_of(step), b + first_column * size + step * ext::panel_depth, id);
        copy_lines<rows>(stage_of(step) + panel_bytes,
                         a + first_row * size + step * ext::panel_depth, id);
      }
      ext::commit_copies();
    };

    for (uint32_t step = 0; step + 1 < Stages; ++step)
      fetch(step);
    const auto share_copies = [&] {
      ext::publish_panel();
      sycl::group_barrier(item.get_group());
    };
    ext::wait_for_copies<Stages - 2>();
    share_copies();

    ext::sum_tile sums[Columns / 8] = {};
    const auto take = [&](uint32_t step, ext::left_tile(&left)[4]) {
#pragma unroll
      for (uint32_t i = 0; i < 4; ++i)
        ext::load_blocks(left[i].block,
                         stage_of(step) + panel_bytes +
                             ext::panel_offset(16 * i + lane / 16 * 8, id / 32 * 16 + lane % 16));
      ext::start_panel_product(sums, left, stage_of(step));
      ext::wait_for_earlier_panel_products();
      ext::wait_for_copies<Stages - 3>();
      share_copies(); // nobody reads the previous stage any more, either
      fetch(step + Stages - 1);
    };
    // A product still reads its left operand while the next one's is loaded.
    ext::left_tile even[4], odd[4];
    for (uint32_t step = 0; step < steps; step += 2) {
      take(step, even);
      take(step + 1, odd);
    }
    ext::finish_panel_products(sums);

    float *const own = result + (first_row + id / 32 * 16 + lane / 4) * size + first_column;
#pragma unroll
    for (uint32_t i = 0; i < Columns / 4; ++i)
      *reinterpret_cast<sycl::float2 *>(own + i % 2 * 8 * size + i / 2 * 8 + lane % 4 * 2) = {
          sums[i / 2].element[i % 2 * 2], sums[i / 2].element[i % 2 * 2 + 1]};
  }

  /// Copies the next 64 elements of `Lines` rows or columns.
  template <uint32_t Lines>
  void copy_lines(char *panel, const sycl::half *first, uint32_t id) const {
#pragma unroll
    for (uint32_t line = 0; line < Lines; line += group_size / 8)
      ext::start_copy(panel + line * ext::panel_column_bytes +
                          ext::panel_offset(id % 8 * 8, id / 8),
                      first + (line + id / 8) * size + id % 8 * 8);
  }
};

template <uint32_t Columns, uint32_t Stages>
void multiply(sycl::queue &queue, const sycl::half *a, const sycl::half *b, float *result,
              uint32_t size) {
  using kernel = product_kernel<Columns, Stages>;
  const size_t groups = size_t{size / rows} * (size / Columns);
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(sycl::nd_range<1>(groups * group_size, group_size),
                         kernel{a, b, result, size, {kernel::local_bytes, handler}});
  });
}

/// The median of several runs, after one that loads the kernel.
template <class Work> double seconds_of(sycl::queue &queue, int runs, Work work) {
  std::vector<double> times;
  for (int run = 0; run <= runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    queue.wait();
    if (run > 0)
      times.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

} // namespace

int main(int argc, char **argv) {
  sycl::queue queue(sycl::property::queue::in_order{});
  const sycl::device device = queue.get_device();
  const bool is_fast = device.get_info<ext::info::device::has_matrix_units>();
  const std::string_view word = argc > 1 ? argv[1] : is_fast ? "8192" : "256";
  uint32_t size = 0;
  if (std::from_chars(word.begin(), word.end(), size).ptr != word.end() || size == 0 ||
      size % 256 != 0 || size > max_size) {
    std::cerr << "'" << word << "' is no size: give a multiple of 256, up to " << max_size << "\n";
    return 2;
  }

  const size_t count = size_t{size} * size;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<sycl::half> operands(2 * count);
  std::generate(operands.begin(), operands.end(), [&] { return uniform(random); });
  auto *const a = sycl::malloc_device<sycl::half>(2 * count, queue);
  auto *const product = sycl::malloc_device<float>(count, queue);
  queue.copy(operands.data(), a, 2 * count).wait();

  const bool has_room =
      device.get_info<sycl::info::device::local_mem_size>() >= product_kernel<256, 4>::local_bytes;
  const double seconds = seconds_of(queue, is_fast ? 11 : 1, [&] {
    (has_room ? multiply<256, 4> : multiply<32, 3>)(queue, a, a + count, product, size);
  });
  std::vector<float> result(count);
  queue.copy(product, result.data(), count).wait();
  sycl::free(a, queue);
  sycl::free(product, queue);

  constexpr int samples = 4096;
  int right = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const size_t at = random() % count;
    double expected = 0;
    for (size_t k = 0; k < size; ++k)
      expected += static_cast<double>(static_cast<float>(operands[at / size * size + k])) *
                  static_cast<float>(operands[count + at % size * size + k]);
    right += std::abs(result[at] - expected) < 1e-6 * size;
  }
  std::cout << size << "^3 on " << device.get_info<sycl::info::device::name>() << ": "
            << 2e-12 * static_cast<double>(count) * size / seconds << " TFLOP/s\n"
            << right << " of " << samples << " sampled elements are right\n";
  return right == samples ? 0 : 1;
}
