#include "fixture.hpp"

#include <sstream>

namespace tandem::test {
namespace {

class streams : public with_queue {
protected:
  template <class Kernel> std::string printed(std::size_t items, std::size_t bytes, Kernel kernel) {
    testing::internal::CaptureStdout();
    m_queue
        .submit([&](sycl::handler &handler) {
          const sycl::stream out(bytes, 256, handler);
          handler.parallel_for(items, [=](sycl::item<1> item) { kernel(out, item); });
        })
        .wait();
    return testing::internal::GetCapturedStdout();
  }
};

TEST_F(streams, values_look_as_they_do_on_an_ostream) {
  const auto kernel = [](const sycl::stream &out, sycl::item<1> item) {
    out << "more than eight " << -5 << ' ' << 2.5F << sycl::setw(4) << 7U << sycl::endl;
    out << sycl::hex << sycl::showbase << -1 << sycl::dec << sycl::showpos << 3LL
        << sycl::noshowpos;
    out << ' ' << sycl::fixed << sycl::setprecision(2) << sycl::float2(1, 2) << item.get_range();
  };
  EXPECT_EQ(printed(1, 256, kernel), "more than eight -5 2.5   7\n0xffffffff+3 {1.00, 2.00}{1}");
}

TEST_F(streams, the_statements_of_different_items_do_not_mix) {
  const auto kernel = [](const sycl::stream &out, sycl::item<1> item) {
    out << item[0] << " doubles to " << 2 * item[0] << sycl::endl;
  };
  std::istringstream text(printed(200, 8192, kernel));
  std::vector<std::string> lines;
  std::vector<std::string> wanted(200);
  for (std::string line; std::getline(text, line);)
    lines.push_back(line);
  for (std::size_t item = 0; item < wanted.size(); ++item)
    wanted[item] = std::to_string(item) + " doubles to " + std::to_string(2 * item);
  EXPECT_THAT(lines, testing::UnorderedElementsAreArray(wanted));

  testing::internal::CaptureStderr();
  EXPECT_NE(printed(200, 16, kernel), "");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("more than 16 bytes"));
}

} // namespace
} // namespace tandem::test
