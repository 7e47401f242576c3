#include "tile/matrix_units.hpp"

#include "tile/group_product.hpp"

#include <memory>
#include <stdexcept>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t side = 64;

/// A small whole number, so that all sums are exact.
float operand_at(std::uint32_t row, std::uint32_t k) {
  return static_cast<float>((row * product_depth + k) * 0x9e3779b1U >> 28) - 8;
}

/// Multiplies the first `side` rows by the next, and each column by its number.
template <std::uint32_t Lanes> struct trial_kernel {
  using product = group_product<Lanes, side, side>;

  struct memory {
    union {
      operand_row operands[2 * side];
      product::sum_row sums[side];
    };
    float factors[side];
  };

  float *results;
  sycl::local_accessor<memory> local;

  [[sycl::reqd_work_group_size(product_group_size)]] TANDEM_PRODUCT_KERNEL(Lanes) void
  operator()(sycl::nd_item<1> item) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    memory &near = local[0];
#pragma nounroll
    for (std::uint32_t i = id; i < side * product_depth; i += product_group_size) {
      const std::uint32_t row = 2 * i / product_depth, k = 2 * i % product_depth;
      near.operands[row][k / 8].at[k / 2 % 4] =
          ext::pack_halves(operand_at(row, k), operand_at(row, k + 1)).bits;
    }
    if (id < side)
      near.factors[id] = static_cast<float>(id + 1);
    sycl::group_barrier(item.get_group());
    product sums(item.get_sub_group());
    sums.add(near.operands, near.operands + side, product_depth);
    sums.scale_columns(near.factors);
    sycl::group_barrier(item.get_group());
    sums.move_out(near.sums);
    sycl::group_barrier(item.get_group());
#pragma nounroll
    for (std::uint32_t i = id; i < side * side; i += product_group_size)
      results[i] = near.sums[i / side][i % side / 4].at[i % 4];
  }
};

} // namespace

bool has_product_code(const sycl::device &device, std::uint32_t lanes) {
  return lanes != 0 && visit_lanes(lanes, [&]<std::uint32_t Lanes>() {
           return sycl::is_compatible<trial_kernel<Lanes>>(device);
         });
}

void try_matrix_units(sycl::queue &queue, std::uint32_t lanes) {
  const auto release = [&](float *memory) { sycl::free(memory, queue); };
  const std::unique_ptr<float[], decltype(release)> results(
      sycl::malloc_host<float>(std::size_t{side} * side, queue), release);
  if (!results)
    throw std::runtime_error("there is no memory to try them with");
  queue.submit([&](sycl::handler &handler) {
    visit_lanes(lanes, [&]<std::uint32_t Lanes>() {
      handler.parallel_for(sycl::nd_range<1>(product_group_size, product_group_size),
                           trial_kernel<Lanes>{results.get(), {1, handler}});
    });
  });
  queue.wait_and_throw();
  for (std::uint32_t i = 0; i < side * side; ++i) {
    float expected = 0;
    for (std::uint32_t k = 0; k < product_depth; ++k)
      expected += operand_at(i / side, k) * operand_at(side + i % side, k);
    if (results[i] != expected * static_cast<float>(i % side + 1))
      throw std::runtime_error("they gave a wrong product");
  }
}

} // namespace tandem::ggml::tuned
