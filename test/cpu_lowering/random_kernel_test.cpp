#include "device_run.hpp"
#include "random_kernels.hpp"
#include "thread_reference.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tandem::test {
namespace {

struct arguments {
  const uint32_t *inputs;
  const uint32_t *zeros;
  uint64_t *outputs;
  std::byte *own_arrays;
  sycl::local_accessor<uint32_t> memory;
};

class device_item {
public:
  device_item(const arguments &given, sycl::nd_item<2> item) : m_given(given), m_item(item) {}

  uint32_t id() const { return m_item.get_local_linear_id(); }
  uint32_t group() const { return m_item.get_group_linear_id(); }
  uint32_t size() const { return m_item.get_local_range().size(); }
  uint32_t global_id() const { return m_item.get_global_linear_id(); }
  uint32_t sub_group() const { return m_item.get_sub_group().get_group_linear_id(); }
  uint32_t lane() const { return m_item.get_sub_group().get_local_linear_id(); }
  uint32_t lanes() const { return m_item.get_sub_group().get_local_linear_range(); }
  /// The compiler cannot tell that all work-items agree on it.
  uint32_t zero() const { return m_given.zeros[id()]; }

  uint32_t input(uint32_t index) const { return m_given.inputs[index % input_count]; }
  uint64_t &output() const { return m_given.outputs[global_id()]; }
  template <class T, uint32_t Count> T &own(uint32_t index) const {
    T *array = reinterpret_cast<T *>(m_given.own_arrays + own_array<T, Count> * own_array_bytes);
    return array[global_id() * Count + index];
  }
  uint32_t &local(uint32_t index) const { return m_given.memory[index]; }
  uint32_t &counter(uint32_t index) const { return m_given.memory[size() + index]; }

  void add_to_counter(uint32_t index, uint32_t value) const {
    sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::work_group>(
        counter(index)) += value;
  }

  void barrier() const { sycl::group_barrier(m_item.get_group()); }
  void sub_group_barrier() const { sycl::group_barrier(m_item.get_sub_group()); }

  uint32_t shuffle(uint32_t value, uint32_t source) const {
    return sycl::select_from_group(m_item.get_sub_group(), value, source);
  }

  uint32_t shuffle_xor(uint32_t value, uint32_t mask) const {
    const uint32_t theirs = sycl::permute_group_by_xor(m_item.get_sub_group(), value, mask);
    return (lane() ^ mask) < lanes() ? theirs : 0;
  }

  uint32_t ballot(bool vote) const {
    uint32_t votes = 0;
    sycl::ext::oneapi::group_ballot(m_item.get_sub_group(), vote).extract_bits(votes);
    return votes;
  }

  auto side(bool vote) const {
    return sycl::ext::oneapi::experimental::get_ballot_group(m_item.get_sub_group(), vote);
  }
  template <size_t Size> auto run() const {
    return sycl::ext::oneapi::experimental::get_fixed_size_group<Size>(m_item.get_sub_group());
  }
  template <class Part> static uint32_t shuffle_among(Part part, uint32_t value, uint32_t member) {
    return sycl::select_from_group(part, value, member % part.get_local_linear_range());
  }

private:
  const arguments &m_given;
  sycl::nd_item<2> m_item;
};

template <class Kernel> void launch(sycl::handler &handler, const arguments &given) {
  const sycl::nd_range<2> range({group_count * Kernel::rows, Kernel::columns},
                                {Kernel::rows, Kernel::columns});
  const auto run = [given](sycl::nd_item<2> position) {
    device_item item(given, position);
    Kernel::run(item);
  };
  if constexpr (Kernel::width != 0)
    handler.parallel_for(range, [run](sycl::nd_item<2> item)
                                    [[sycl::reqd_sub_group_size(Kernel::width)]] { run(item); });
  else if constexpr (Kernel::requires_shape)
    handler.parallel_for(
        range, [run](sycl::nd_item<2> item)
                   [[sycl::reqd_work_group_size(Kernel::rows, Kernel::columns)]] { run(item); });
  else
    handler.parallel_for(range, run);
}

struct random_kernel {
  uint32_t seed;
  uint32_t size;
  uint32_t width;
  bool returns_early;
  void (*launch)(sycl::handler &, const arguments &);
};

template <class... Kernels> std::vector<random_kernel> list(std::tuple<Kernels...> *) {
  return {{Kernels::seed, Kernels::rows * Kernels::columns, Kernels::width, Kernels::returns_early,
           launch<Kernels>}...};
}

using random_kernel_test = testing::TestWithParam<random_kernel>;

TEST_P(random_kernel_test, computes_what_real_threads_do) {
  const random_kernel &kernel = GetParam();
  if (kernel.width != 0 && !has_sub_groups_of(kernel.width))
    GTEST_SKIP() << "the device has no sub-groups of " << kernel.width;
  if (kernel.returns_early && !barriers_ignore_returned_items())
    GTEST_SKIP() << "its work-items return before barriers";
  const auto inputs = pinned_array<uint32_t>(input_count);
  const auto zeros = pinned_array<uint32_t>(kernel.size);
  const auto own_arrays = pinned_array<std::byte>(own_array_count * own_array_bytes);
  std::generate_n(inputs.get(), input_count, std::mt19937(kernel.seed));

  const auto commands = [&](sycl::handler &handler, uint64_t *outputs) {
    const sycl::local_accessor<uint32_t> memory(2 * kernel.size, handler);
    kernel.launch(handler, {inputs.get(), zeros.get(), outputs, own_arrays.get(), memory});
  };
  EXPECT_EQ(outputs_of<uint64_t>(group_count * kernel.size, commands),
            run_on_threads(kernel.seed, inputs.get()));
}

INSTANTIATE_TEST_SUITE_P(seeds, random_kernel_test,
                         testing::ValuesIn(list(static_cast<random_kernels *>(nullptr))),
                         [](const auto &info) { return std::to_string(info.param.seed); });

} // namespace
} // namespace tandem::test
