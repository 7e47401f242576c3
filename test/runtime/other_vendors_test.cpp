// What is special to Level Zero and HIP, over their stand-ins, and which devices a program gets.
#include "harness.hpp"

#include "base/system.hpp"
#include "driver/image_choice.hpp"
#include "runtime/device/selection.hpp"

#include <sycl/ext/tandem/device_info.hpp>

#include <thread>

namespace tandem::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint64_t five_gibibytes = uint64_t{5} << 30;

const tandem_device_info &describe(const char *id) {
  return *tandem_device_describe(find_device(id));
}

TEST(level_zero, allocations_pass_4_gib_where_the_limits_can_be_relaxed) {
  kernel code({"spirv"});
  queue card("level_zero:0");
  for (const auto kind : {TANDEM_MEMORY_DEVICE, TANDEM_MEMORY_SHARED, TANDEM_MEMORY_HOST}) {
    uint64_t *last = card.allocate(five_gibibytes / 8, kind) + five_gibibytes / 8 - 1, found = 0;
    card.launch(code, append_digit(last, 7));
    card.copy(&found, last, sizeof found);
    card.wait();
    EXPECT_EQ(found, 7);
  }
  uint64_t free = 0;
  check(tandem_device_free_memory(card.device, &free));
  EXPECT_LE(free, uint64_t{6} << 30);
  expect_failure([&] { card.allocate<char>(free + 1, TANDEM_MEMORY_DEVICE); },
                 TANDEM_ERROR_MEMORY_ALLOCATION, "no room");
  expect_failure([] { queue("level_zero:2").allocate<char>(five_gibibytes, TANDEM_MEMORY_DEVICE); },
                 TANDEM_ERROR_MEMORY_ALLOCATION,
                 "5368709120 bytes of device memory are more than the 4294959104");
}

TEST(level_zero, times_are_the_hosts_although_the_devices_clock_wraps) {
  kernel code({"spirv"});
  queue timed("level_zero:0", TANDEM_QUEUE_PROFILING);
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::array<uint64_t, 3> times{};
  check(
      tandem_event_times(timed.launch(code, append_digit(timed.counter(), 1)).get(), times.data()));
  constexpr uint64_t half_a_wrap = 100'000'000'000;
  EXPECT_LT(times[2], now() + half_a_wrap);
  EXPECT_GT(times[2], times[0]);
}

TEST(level_zero, what_kernels_print_shows_after_a_wait) {
  kernel quiet({"spirv"}), printing({"spirv"});
  const tandem_image *image = driver::find_image(printing_kernel(), "spirv");
  printing.descriptor.images = &image;
  for (const char *id : {"level_zero:0", "level_zero:2"}) {
    queue card(id);
    testing::internal::CaptureStdout();
    for (kernel *code : {&printing, &quiet, &printing})
      card.launch(*code, append_digit(card.counter(), 1));
    card.wait();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "a kernel's output\na kernel's output\n");
  }
}

TEST(level_zero, a_failed_build_shows_the_log) {
  kernel code({"sm_75"}, 0, "faulty");
  auto &image = const_cast<tandem_image &>(*code.descriptor.images[0]);
  std::string_view("spirv").copy(image.target, sizeof image.target);
  expect_failure([&] { queue("level_zero:0").launch(code, {}); }, TANDEM_ERROR_BUILD,
                 "MODULE_BUILD_FAILURE\nthis is no SPIR-V");
}

TEST(hip, a_card_takes_its_own_code_before_that_of_its_family) {
  kernel code({"gfx11-generic", "gfx1100", "gfx90a"});
  for (const auto &[id, wanted] :
       {std::pair{"hip:0", "gfx11-generic"}, {"hip:1", "gfx90a"}, {"hip:2", "gfx1100"}}) {
    const char *target = nullptr;
    EXPECT_TRUE(tandem_kernel_runs_on(&code.descriptor, find_device(id), &target));
    EXPECT_STREQ(target, wanted);
  }
  EXPECT_EQ(describe("hip:1").sub_group_sizes, 8 | 16 | 32 | 64);
  EXPECT_EQ(describe("hip:2").sub_group_sizes, 8 | 16 | 32);
}

TEST(hip, shared_memory_needs_no_pages_that_move) {
  EXPECT_EQ(describe("hip:2").capabilities &
                (TANDEM_HAS_SHARED_ALLOCATIONS | TANDEM_HAS_CONCURRENT_SHARED_ACCESS),
            TANDEM_HAS_SHARED_ALLOCATIONS);
}

TEST(other_vendors, integrated_gpus_say_so) {
  std::vector<std::string> names;
  for (const sycl::device &each : sycl::device::get_devices())
    if (each.get_info<sycl::ext::tandem::info::device::is_integrated>())
      names.push_back(each.get_info<sycl::info::device::name>());
  EXPECT_THAT(names, testing::UnorderedElementsAre("Integrated RDNA", "Integrated", "Spare"));
}

TEST(other_vendors, missing_code_names_the_flag) {
  kernel code;
  expect_failure([&] { queue("hip:1").launch(code, {}); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED,
                 "--tandem-targets=cpu,sm_75,gfx90a");
  expect_failure([&] { queue("level_zero:0").launch(code, {}); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED,
                 "--tandem-targets=cpu,sm_75,spirv");
}

TEST(other_vendors, a_refusal_for_amds_family_gives_its_reason) {
  kernel code;
  code.descriptor.refusals = "gfx9-generic: too tall\n";
  expect_failure([&] { queue("hip:1").launch(code, {}); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED,
                 "gfx9-generic: too tall");
}

// No other test uses these two devices.
TEST(other_vendors, a_kernel_that_aborts_fails_the_wait) {
  kernel code({"spirv", "gfx11-generic"});
  for (const char *id : {"hip:0", "level_zero:3"}) {
    queue doomed(id);
    doomed.launch(code, {step::abort, nullptr, nullptr, 0});
    expect_failure([&] { doomed.wait(); }, TANDEM_ERROR_RUNTIME, "called abort");
  }
}

TEST(other_vendors, unusable_devices_have_their_reasons) {
  for (const char *words :
       {"hip:3: Polaris is gfx803, for which Tandem has no target",
        "level_zero:1: Neural: it is no GPU", "level_zero:4: Half installed: it takes no SPIR-V"})
    EXPECT_THAT(tandem_unusable_devices(), HasSubstr(words));
}

class default_devices : public testing::Test {
protected:
  std::vector<std::string> choose(std::vector<render_node> cards,
                                  const std::vector<tandem_kernel *> &kernels = {}) {
    const selection chosen = select_default_devices(m_drivers, std::move(cards), kernels);
    m_passed_over = chosen.passed_over;
    std::vector<std::string> ids(chosen.devices.size());
    std::ranges::transform(chosen.devices, ids.begin(), [](const auto &device) {
      return text(device->info().driver, ":", device->info().index);
    });
    return ids;
  }

  const render_node m_intel{"0000:a3:00.0", "xe"}, m_amd{"0000:c1:00.0", "amdgpu"};
  std::span<const driver::entry> m_drivers = driver::all_drivers().subspan(1); // but CUDA
  std::string m_passed_over;
};

TEST_F(default_devices, no_driver_is_opened_without_a_card_for_it) {
  EXPECT_THAT(choose({{"0000:01:00.0", "nvidia"}}), ElementsAre("cpu:0"));
  for (const char *name : {"hip", "level_zero", "opencl"})
    EXPECT_THAT(m_passed_over, HasSubstr(text(name, ": not opened")));
}

TEST_F(default_devices, cards_come_by_strength_and_before_integrated_ones) {
  EXPECT_THAT(choose({m_amd, m_intel}), ElementsAre("hip:1", "hip:2", "hip:0", "level_zero:0",
                                                    "level_zero:2", "level_zero:3", "cpu:0"));
  EXPECT_THAT(m_passed_over, HasSubstr("opencl: not opened"));
}

TEST_F(default_devices, a_gpu_without_code_in_the_program_gives_way) {
  kernel code({"spirv", "gfx11-generic"});
  // The integrated GPU of AMD's is weaker than Intel's card.
  EXPECT_THAT(
      choose({m_amd, m_intel}, {&code.descriptor}),
      ElementsAre("level_zero:0", "level_zero:2", "level_zero:3", "hip:2", "hip:0", "cpu:0"));
  EXPECT_THAT(
      m_passed_over,
      HasSubstr(
          "hip:1: CDNA: this program has no code for it; add gfx90a to its --tandem-targets"));
}

} // namespace
} // namespace tandem::test
