// Casts that succeed only for the space in which an address lies.
#include "pinned_array.hpp"

#include <gtest/gtest.h>

namespace {

using tandem::test::pinned_array;
using tandem::test::queue;

enum : int { global_bit = 1, local_bit = 2, private_bit = 4 };

constexpr size_t group_size = 40;
constexpr size_t items = 3 * group_size;
constexpr int table[] = {3, 1, 4, 1};

template <sycl::addrspace Space> bool lies_in(const int *address) {
  return sycl::khr::dynamic_addrspace_cast<Space>(address).get() == address;
}

int spaces_of(const int *address) {
  return lies_in<sycl::addrspace_global>(address) * global_bit |
         lies_in<sycl::addrspace_local>(address) * local_bit |
         lies_in<sycl::addrspace_private>(address) * private_bit;
}

/// One address in each place where a kernel has memory.
struct places {
  static constexpr int count = 6;
  static constexpr int spaces[count] = {global_bit, global_bit,  local_bit,
                                        local_bit,  private_bit, private_bit};
  const int *addresses[count];
};

/// `ask(places, place)` gives the spaces of one of them.
template <typename Ask> void expect_right_spaces(Ask ask) {
  const auto got = pinned_array<int>(items);
  queue().submit([&](sycl::handler &handler) {
    const sycl::local_accessor<int> tile(4096, handler);
    const auto kernel = [=, out = got.get()](sycl::nd_item<1> item) {
      const size_t i = item.get_global_id(0);
      const size_t last = tile.size() - 1 - item.get_local_id(0);
      const auto shared = sycl::ext::oneapi::group_local_memory<int[4]>(item.get_group());
      const int scalar = 7;
      const int array[5] = {};
      tile[last] = int(i);
      const places all{
          {out + i, table + i % 4, &tile[last], *shared + i % 4, &scalar, array + i % 5}};
      sycl::group_barrier(item.get_group());
      out[i] = tile[last] == int(i) ? ask(all, i % places::count) : -1;
    };
    handler.parallel_for(sycl::nd_range<1>(items, group_size), kernel);
  });
  queue().wait_and_throw();
  for (size_t i = 0; i < items; ++i)
    ASSERT_EQ(got[i], places::spaces[i % places::count]) << i;
}

TEST(AddressSpaces, OfAddressesWithOneOrigin) {
  expect_right_spaces([](const places &all, size_t place) {
    const auto &[a, b, c, d, e, f] = all.addresses;
    const int answers[] = {spaces_of(a), spaces_of(b), spaces_of(c),
                           spaces_of(d), spaces_of(e), spaces_of(f)};
    return answers[place];
  });
}

TEST(AddressSpaces, OfAnAddressChosenAtRunTime) {
  expect_right_spaces([](const places &all, size_t place) {
    const auto &[a, b, c, d, e, f] = all.addresses;
    const int *even = place == 0 ? a : place == 2 ? c : e;
    const int *odd = place == 1 ? b : place == 3 ? d : f;
    return spaces_of(place % 2 == 0 ? even : odd);
  });
}

TEST(AddressSpaces, OfAnAddressReadFromMemory) {
  expect_right_spaces(
      [](const places &all, size_t place) { return spaces_of(all.addresses[place]); });
}

} // namespace
