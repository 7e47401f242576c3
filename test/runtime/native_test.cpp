// Every driver's handles, out of the runtime and into it.
#include "harness.hpp"

#include <level_zero/ze_api.h>
#include <tandem/abi/spirv.h>

#include <dlfcn.h>

namespace tandem::test {
namespace {

template <class Function, class... Arguments>
uintptr_t handle_from(Function function, Arguments... arguments) {
  uintptr_t handle = 0;
  return check(function(arguments..., &handle)), handle;
}

queue adopt_queue(const queue &like, uintptr_t stream) {
  tandem_queue *made = nullptr;
  check(tandem_queue_adopt(like.context, stream, {}, &made));
  tandem_context_retain(like.context);
  return {like.device, like.context, made};
}

class native : public testing::TestWithParam<const char *> {
protected:
  kernel m_kernel{{"sm_75", "spirv", "gfx90a", "gfx11-generic"}};
  queue m_queue{GetParam()};
  uint64_t *m_order = m_queue.counter();
};

TEST_P(native, each_queue_has_a_stream_of_its_own) {
  const uintptr_t stream = handle_from(tandem_queue_native, m_queue.handle);
  EXPECT_EQ(stream, handle_from(tandem_queue_native, m_queue.handle));
  EXPECT_NE(stream, handle_from(tandem_queue_native, queue(GetParam()).handle));
}

TEST_P(native, an_adopted_stream_keeps_its_order_and_stays_the_programs) {
  const uintptr_t stream = handle_from(tandem_queue_native, m_queue.handle);
  {
    queue guest = adopt_queue(m_queue, stream);
    EXPECT_EQ(tandem_queue_describe(guest.handle)->device, m_queue.device);
    EXPECT_EQ(handle_from(tandem_queue_native, guest.handle), stream);
    m_queue.launch(m_kernel, append_digit(m_order, 1));
    guest.host_task([this] { *m_order = 10 * *m_order + 2; });
    guest.wait();
    guest.launch(m_kernel, append_digit(m_order, 3));
    m_queue.launch(m_kernel, append_digit(m_order, 4));
    guest.wait();
    EXPECT_EQ(*m_order, 1234);
  }
  m_queue.launch(m_kernel, append_digit(m_order, 5));
  m_queue.wait();
  EXPECT_EQ(*m_order, 12345);
}

TEST_P(native, an_adopted_event_orders_commands_of_any_device) {
  queue sibling(GetParam()), host("cpu:0");
  uint64_t expected = 0;
  for (queue *next : {&sibling, &host}) {
    const event own = m_queue.launch(m_kernel, append_digit(m_order, 1));
    const uintptr_t handle = handle_from(tandem_event_native, own.get(), 0);
    EXPECT_EQ(handle_from(tandem_event_native, own.get(), 1), 0);
    tandem_event *made = nullptr;
    check(tandem_event_adopt(m_queue.context, &handle, 1, &made));
    const event adopted(made, tandem_event_release);
    EXPECT_EQ(handle_from(tandem_event_native, made, 0), handle);
    next->launch(m_kernel, append_digit(m_order, 2), {{adopted}});
    next->wait();
    EXPECT_EQ(*m_order, expected = 100 * expected + 12);
    EXPECT_EQ(tandem_event_poll(made), TANDEM_EVENT_COMPLETE);
  }
}

TEST_P(native, a_command_that_has_ended_still_has_an_event) {
  const event task = m_queue.host_task([] {});
  const uintptr_t handle = handle_from(tandem_event_native, task.get(), 0);
  EXPECT_NE(handle, 0);
  EXPECT_EQ(handle, handle_from(tandem_event_native, task.get(), 0));
  constexpr uintptr_t null = 0;
  tandem_event *made = nullptr;
  expect_failure([&] { check(tandem_event_adopt(m_queue.context, &null, 1, &made)); },
                 TANDEM_ERROR_INVALID, "is null");
}

INSTANTIATE_TEST_SUITE_P(, native,
                         testing::Values("cuda:0", "cuda:1", "hip:1", "level_zero:0",
                                         "level_zero:2", "opencl:0"),
                         [](const auto &test) {
                           std::string name = test.param;
                           return name.replace(name.find(':'), 1, "_");
                         });

TEST(native_cuda, takes_only_a_primary_context_and_finds_its_card) {
  const std::array cards{find_device("cuda:0"), find_device("cuda:1")};
  const uintptr_t primary = handle_from(tandem_device_native_context, cards[1]);
  tandem_context *made = nullptr;
  expect_failure([&] { check(tandem_context_adopt(cards.data(), 2, primary + 1, {}, &made)); },
                 TANDEM_ERROR_INVALID, "primary context");
  check(tandem_context_adopt(cards.data(), 2, primary, {}, &made));
  tandem_device *const *members = nullptr;
  ASSERT_EQ(tandem_context_devices(made, &members), 1);
  EXPECT_EQ(members[0], cards[1]);

  const queue elsewhere("cuda:0");
  tandem_queue *adopted = nullptr;
  expect_failure(
      [&] {
        check(tandem_queue_adopt(made, handle_from(tandem_queue_native, elsewhere.handle), {},
                                 &adopted));
      },
      TANDEM_ERROR_INVALID, "not of this context");
  tandem_context_release(made);
}

queue in_a_new_context(tandem_device *device) {
  const auto create = reinterpret_cast<decltype(&zeContextCreateEx)>(
      dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeContextCreateEx"));
  const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC, nullptr, 0};
  auto *card = reinterpret_cast<ze_device_handle_t>(handle_from(tandem_device_native, device));
  ze_context_handle_t own = nullptr;
  create(reinterpret_cast<ze_driver_handle_t>(handle_from(tandem_device_native_platform, device)),
         &description, 1, &card, &own);
  tandem_context *context = nullptr;
  check(tandem_context_adopt(&device, 1, reinterpret_cast<uintptr_t>(own), {}, &context));
  EXPECT_EQ(handle_from(tandem_context_native, context), reinterpret_cast<uintptr_t>(own));
  tandem_queue *made = nullptr;
  check(tandem_queue_create(context, device, TANDEM_QUEUE_IN_ORDER, {}, &made));
  return {device, context, made};
}

std::shared_ptr<tandem_native> adopt(const queue &owner, tandem_native_kind kind,
                                     uintptr_t handle) {
  tandem_native *made = nullptr;
  check(tandem_native_adopt(owner.context, kind, handle, &made));
  return {made, tandem_native_release};
}

TEST(native_level_zero, copies_the_memory_of_the_programs_context) {
  queue guest = in_a_new_context(find_device("level_zero:0"));
  EXPECT_EQ(tandem_device_visible(tandem_queue_describe(guest.handle)->device), guest.device);
  const auto start = reinterpret_cast<uintptr_t>(guest.allocate(4, TANDEM_MEMORY_DEVICE));
  const auto memory = adopt(guest, TANDEM_NATIVE_MEMORY, start + 8);
  EXPECT_EQ(tandem_native_describe(memory.get())->bytes, 24);
  std::array<uint64_t, 4> numbers{1, 2, 3, 0};
  check(tandem_native_write(memory.get(), numbers.data(), 24));
  check(tandem_native_read(memory.get(), &numbers[1], 24));
  EXPECT_THAT(numbers, testing::ElementsAre(1, 1, 2, 3));
  expect_failure([&] { check(tandem_native_read(memory.get(), numbers.data(), 32)); },
                 TANDEM_ERROR_INVALID, "that has 24");
  expect_failure([&] { adopt(queue("level_zero:0"), TANDEM_NATIVE_MEMORY, start); },
                 TANDEM_ERROR_INVALID, "not of this context");
}

TEST(native_level_zero, launches_the_programs_kernel) {
  kernel code({"spirv"});
  queue guest = in_a_new_context(find_device("level_zero:0"));
  const auto entry = adopt(
      guest, TANDEM_NATIVE_KERNEL,
      handle_from(tandem_kernel_native, &code.descriptor, guest.context, TANDEM_NATIVE_KERNEL));
  uint64_t *count = guest.counter();
  const kernel_object object{step::increment, count, nullptr, 0};
  const tandem_frame frame{{}, {3, 1, 1}, {3, 1, 1}, {}, {}, {}};
  const tandem_launch_details details{{1, 1, 1}, guest.allocate<uint32_t>(1)};
  const std::array<tandem_argument, 4> arguments{{
      {TANDEM_SPIRV_OBJECT, TANDEM_ARGUMENT_VALUE, &object, sizeof object},
      {TANDEM_SPIRV_FRAME, TANDEM_ARGUMENT_VALUE, &frame, sizeof frame},
      {TANDEM_SPIRV_LAUNCH, TANDEM_ARGUMENT_VALUE, &details, sizeof details},
      {TANDEM_SPIRV_LOCAL_MEMORY, TANDEM_ARGUMENT_LOCAL, nullptr, 1},
  }};
  const tandem_native_launch launch{sizeof launch,    1,         entry.get(), arguments.data(),
                                    arguments.size(), {3, 1, 1}, {}};
  guest.submit(TANDEM_COMMAND_NATIVE_LAUNCH, &launch);
  guest.wait();
  EXPECT_EQ(*count, 3);
  expect_failure([&] { queue("level_zero:0").submit(TANDEM_COMMAND_NATIVE_LAUNCH, &launch); },
                 TANDEM_ERROR_INVALID, "another context");
}

} // namespace
} // namespace tandem::test
