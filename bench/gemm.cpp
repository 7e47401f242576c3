// The rate of oneMKL's gemm for half and bfloat16, in each order of the factors.
#include <oneapi/mkl/blas.hpp>

#include <algorithm>
#include <chrono>
#include <random>

namespace {

namespace mkl = oneapi::mkl;

/// The median of several runs, after one that loads the kernel.
template <class Work> double seconds_of(Work work) {
  std::vector<double> times;
  for (int run = 0; run < 12; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work().wait_and_throw();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin() + 1, times.end());
  return times[times.size() / 2];
}

template <class T> bool measure(sycl::queue &queue, const char *name, int64_t size) {
  const int64_t count = size * size;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<T> factors(2 * count), result(count);
  std::ranges::generate(factors, [&] { return uniform(random); });
  T *const a = sycl::malloc_device<T>(3 * count, queue), *const c = a + 2 * count;
  queue.copy(factors.data(), a, 2 * count).wait();

  bool is_right = true;
  for (const std::string_view order : {"NN", "NT", "TN", "TT"}) {
    const auto use = [&](int factor) {
      return order[factor] == 'T' ? mkl::transpose::T : mkl::transpose::N;
    };
    const auto at = [&](int factor, int64_t row, int64_t column) -> float {
      return factors[factor * count +
                     (order[factor] == 'T' ? row * size + column : column * size + row)];
    };
    const double seconds = seconds_of([&] {
      return mkl::blas::gemm(queue, use(0), use(1), size, size, size, 1, a, size, a + count, size,
                             0, c, size);
    });
    queue.copy(c, result.data(), count).wait();
    for (int sample = 0; sample < 1024; ++sample) {
      const auto place = static_cast<int64_t>(random() % count);
      float sum = 0;
      for (int64_t k = 0; k < size; ++k)
        sum += at(0, place % size, k) * at(1, k, place / size);
      is_right &= std::abs(float(result[place]) - sum) < 0.01F + std::abs(sum) / 128;
    }
    std::cout << name << ' ' << order << ' ' << size
              << "^3: " << 2e-12 * static_cast<double>(count * size) / seconds << " TFLOP/s\n";
  }
  sycl::free(a, queue);
  return is_right;
}

} // namespace

int main() {
  sycl::queue queue;
  const int64_t size = queue.get_device().is_gpu() ? 8192 : 512;
  if (measure<sycl::half>(queue, "half", size) && measure<mkl::bfloat16>(queue, "bfloat16", size))
    return 0;
  std::cerr << "some results are wrong\n";
  return 1;
}
