// What src/base does in its own way on Windows.
#include "base/address_space.hpp"
#include "base/files.hpp"
#include "base/once.hpp"
#include "base/shared_library.hpp"
#include "base/system.hpp"
#include "base/threads.hpp"
#include "base/together.hpp"
#include "base/visible_atomic.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <future>

namespace tandem {
namespace {

constexpr const char *foreign_name = "Ζ дом 家";

uint16_t bits_of_rounded(double value) {
  const volatile double unknown = value;
  return std::bit_cast<uint16_t>(static_cast<_Float16>(unknown));
}

TEST(halves, widen_exactly_and_round_to_even) {
  const auto value_of = [](int bits) {
    return bits < 0x400 ? std::ldexp(bits, -24)
                        : std::ldexp(0x400 | bits % 0x400, (bits >> 10) - 25);
  };
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const double value = value_of(bits), tie = (value + value_of(bits + 1)) / 2;
    ASSERT_EQ(static_cast<float>(std::bit_cast<_Float16>(bits)), value);
    ASSERT_EQ(bits_of_rounded(-value), bits | 0x8000);
    ASSERT_EQ(bits_of_rounded(tie), bits + bits % 2);
    ASSERT_EQ(bits_of_rounded(std::nextafter(tie, 0)), bits);
    ASSERT_EQ(bits_of_rounded(std::nextafter(tie, 1e9)), bits + 1);
  }
  EXPECT_EQ(bits_of_rounded(1e300), 0x7c00);
  EXPECT_TRUE(std::isnan(static_cast<float>(std::bit_cast<_Float16>(bits_of_rounded(NAN)))));
}

TEST(addresses, show_shared_pages_again_and_again) {
  const uint64_t page = page_bytes();
  char *window = reserve_addresses(64 * page);
  ASSERT_NE(window, nullptr);
  // Each range overlaps what the earlier ones have left.
  for (const auto [first, count] : {std::pair{4, 2}, {5, 3}, {0, 9}, {60, 4}, {0, 64}}) {
    const shared_pages pages(count * page);
    char *place = window + first * page;
    ASSERT_TRUE(pages.mirror_at(place)) << "page " << first;
    place[count * page - 1] = 7;
    EXPECT_EQ(pages.start()[count * page - 1], 7);
    clear_addresses(place, count * page);
  }
}

TEST(text, keeps_every_letter_in_files_and_in_the_environment) {
  const temporary_folder folder;
  set_environment_variable("TEST_FILE", folder.file(foreign_name).string());
  const std::filesystem::path file = path_of(environment_variable("TEST_FILE").value_or(""));
  shared_log(file, "one\n").append("two\n");
  shared_log(file, "one\n").append("three\n");
  EXPECT_EQ(mapped_file(file).bytes(), "one\ntwo\nthree\n");
  EXPECT_EQ(std::filesystem::directory_iterator(folder.file(""))->path().filename().native(),
            L"Ζ дом 家");
  EXPECT_EQ(environment_variable("TEST_ABSENT"), std::nullopt);
}

TEST(libraries, are_searched_with_those_that_they_need) {
  EXPECT_NE(shared_library("setupapi.dll").symbol("NtClose"), nullptr);
  EXPECT_NE(shared_library::whole_process().symbol("NtClose"), nullptr);
  EXPECT_EQ(shared_library("setupapi.dll").symbol("absent"), nullptr);
}

TEST(threads, have_a_large_stack) {
  const auto seen = std::make_shared<std::promise<uint64_t>>();
  start_thread("test", [seen] { seen->set_value(free_stack_bytes()); });
  EXPECT_GT(seen->get_future().get(), 7U << 20);
}

// A wake-up that is missed ends the game, and the test with it at its time limit.
TEST(threads, miss_no_change_that_they_wait_for) {
  constexpr uint32_t turns = 100'000;
  visible_atomic<uint32_t> turn = 0;
  run_together(2, [&](size_t player) {
    for (uint32_t own = player; own < turns; own += 2) {
      if (own != 0)
        turn.wait(own - 1);
      EXPECT_EQ(++turn, own + 1);
      turn.notify_one();
    }
  });
  EXPECT_EQ(turn, turns);
}

TEST(once, tries_again_after_an_exception) {
  once_flag flag;
  int calls = 0;
  EXPECT_THROW(call_once(flag, [] { throw std::runtime_error("not yet"); }), std::runtime_error);
  call_once(flag, [&] { ++calls; });
  call_once(flag, [&] { ++calls; });
  EXPECT_EQ(calls, 1);
}

} // namespace
} // namespace tandem
