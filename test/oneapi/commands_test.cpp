// Commands as free functions, and copies and fills of rectangles.
#include "fixture.hpp"

#include <sycl/ext/oneapi/experimental/enqueue_functions.hpp>

namespace tandem::test {
namespace {

namespace syclex = sycl::ext::oneapi::experimental;
using commands = with_queue;
using testing::ElementsAre;

TEST_F(commands, free_functions_take_a_queue_or_a_handler) {
  auto numbers = filled(4, 0);
  int *const out = numbers.data();
  syclex::fill(m_queue, out, 5, 3);
  syclex::submit(m_queue, [&](sycl::handler &group) {
    syclex::nd_launch(group, syclex::launch_config(sycl::nd_range<1>(2, 2)),
                      [=](sycl::nd_item<1> item) { out[item.get_global_id(0)] += 1; });
  });
  syclex::parallel_for(
      m_queue, sycl::range(3), [=](size_t i, auto &sum) { sum += out[i]; },
      sycl::reduction(out + 3, sycl::plus<>()));
  m_queue.wait();
  EXPECT_THAT(numbers, ElementsAre(6, 6, 5, 17));
}

TEST_F(commands, rectangles_leave_their_gaps_alone) {
  auto wide = filled<short>(6, 9), narrow = filled<short>(4, 0);
  m_queue.ext_oneapi_fill2d(wide.data(), 3, short{4}, 2, 2);
  m_queue.ext_oneapi_copy2d(&wide[1], 3, narrow.data(), 2, 2, 2).wait();
  EXPECT_THAT(wide, ElementsAre(4, 4, 9, 4, 4, 9));
  EXPECT_THAT(narrow, ElementsAre(4, 9, 4, 9));
  EXPECT_EQ(error_of([&] { m_queue.ext_oneapi_memset2d(wide.data(), 1, 0, 2, 2); }),
            sycl::errc::invalid);
}

} // namespace
} // namespace tandem::test
