// What every driver has to do, seen through the runtime's C interface.
#include "harness.hpp"

#include <algorithm>

#include <deque>
#include <future>
#include <random>
#include <thread>

namespace tandem::test {
namespace {

constexpr uint32_t read_and_write = TANDEM_ACCESS_READ | TANDEM_ACCESS_WRITE;

class every_driver : public testing::TestWithParam<const char *> {
protected:
  /// Pageable memory for TANDEM_MEMORY_UNKNOWN.
  char *allocate(size_t bytes, uint64_t kind) {
    if (kind == TANDEM_MEMORY_UNKNOWN)
      return m_pageable.emplace_back(bytes).data();
    return m_queue.allocate<char>(bytes, static_cast<tandem_memory_kind>(kind));
  }

  std::string read(const char *address, size_t bytes) {
    std::string contents(bytes, '\0');
    m_queue.copy(contents.data(), address, bytes);
    m_queue.wait();
    return contents;
  }

  uint64_t below(uint64_t limit) { return m_random() % limit; }

  std::string random_bytes(size_t count) {
    std::string bytes(count, '\0');
    std::ranges::generate(bytes, [this] { return static_cast<char>(below(256)); });
    return bytes;
  }

  const std::vector<std::string> m_targets{"sm_75", "spirv", "vulkan", "gfx90a", "gfx11-generic"};
  kernel m_kernel{m_targets};
  std::deque<std::vector<char>> m_pageable;
  queue m_queue{GetParam()};
  std::mt19937_64 m_random{1};
};

TEST_P(every_driver, host_tasks_keep_their_place_in_an_in_order_queue) {
  uint64_t *order = m_queue.counter();
  m_queue.launch(m_kernel, append_digit(order, 1));
  m_queue.host_task([order] { *order = 10 * *order + 2; });
  m_queue.launch(m_kernel, append_digit(order, 3));
  m_queue.wait();
  EXPECT_EQ(*order, 123);
}

TEST_P(every_driver, events_order_commands_across_queues_and_devices) {
  queue sibling(GetParam(), 0), host("cpu:0", 0), card("cuda:1");
  uint64_t *order = m_queue.counter();
  event last = m_queue.launch(m_kernel, append_digit(order, 1));
  uint64_t digit = 1;
  for (queue *next : {&sibling, &host, &card, &sibling, &m_queue})
    last = next->launch(m_kernel, append_digit(order, ++digit), {{last}});
  check(tandem_event_wait(last.get()));
  EXPECT_EQ(*order, 123456);
}

TEST_P(every_driver, out_of_order_commands_pass_a_blocked_task_but_not_a_barrier) {
  std::promise<void> gate; // With MinGW, a std::latch may miss its count.
  queue loose(GetParam(), 0);
  uint64_t *order = loose.counter();
  const event task = loose.host_task([&] {
    gate.get_future().wait();
    *order = 10 * *order + 2;
  });
  check(tandem_event_wait(loose.launch(m_kernel, append_digit(order, 1)).get()));
  loose.submit(TANDEM_COMMAND_BARRIER, nullptr);
  const event held = loose.launch(m_kernel, append_digit(order, 3));
  EXPECT_EQ(tandem_event_poll(held.get()), TANDEM_EVENT_SUBMITTED);
  gate.set_value();
  loose.wait();
  EXPECT_EQ(*order, 123);
  EXPECT_EQ(tandem_event_poll(task.get()), TANDEM_EVENT_COMPLETE);
}

TEST_P(every_driver, threads_share_a_queue) {
  uint64_t *count = m_queue.counter();
  const kernel_object increment{step::increment, count, nullptr, 0};
  const auto submit_many = [&] {
    for (int round = 0; round < 1000; ++round) {
      const event done = round % 50 == 0 ? m_queue.host_task([count] { ++*count; })
                                         : m_queue.launch(m_kernel, increment);
      if (round % 97 == 0)
        check(tandem_event_wait(done.get()));
    }
  };
  {
    const std::jthread first(submit_many), second(submit_many), third(submit_many);
  }
  m_queue.wait();
  EXPECT_EQ(*count, 3000);
}

TEST_P(every_driver, each_group_runs_once_beyond_the_limits_of_a_grid) {
  for (const std::array<uint64_t, 3> groups :
       {std::array<uint64_t, 3>{2, 65535, 1}, {1, 65536, 3}, {3, 1, 131071}}) {
    const size_t count = groups[0] * groups[1] * groups[2];
    char *visits = m_queue.allocate<char>(count);
    std::fill_n(visits, count, '0');
    m_queue.launch(m_kernel, {step::mark_group, visits, nullptr, 0}, {}, {groups});
    EXPECT_EQ(read(visits, count).find_first_not_of('1'), std::string::npos);
  }
}

TEST_P(every_driver, each_group_runs_once_in_a_kernel_that_is_cut) {
  constexpr size_t count = size_t{70} * 11 * 5;
  for (const uint32_t parts : {0U, 2U, 7U, UINT32_MAX}) {
    char *visits = m_queue.allocate<char>(count);
    std::fill_n(visits, count, '0');
    tandem_queue_set_launch_parts(m_queue.handle, parts);
    m_queue.launch(m_kernel, {step::mark_group, visits, nullptr, 0}, {}, {{70, 11, 5}});
    EXPECT_EQ(read(visits, count), std::string(count, '1'));
  }
}

TEST_P(every_driver, boxes_are_copied_between_all_kinds_of_memory) {
  constexpr size_t bytes = 512;
  for (uint64_t round = 0; round < 320; ++round) {
    const std::string source = random_bytes(bytes);
    std::string wanted = random_bytes(bytes);
    char *from = allocate(bytes, round % 4), *to = allocate(bytes, round / 4 % 4);
    m_queue.copy(from, source.data(), bytes);
    m_queue.copy(to, wanted.data(), bytes);
    tandem_copy box{sizeof box, to, from, {1 + below(9), 1 + below(4), 1 + below(4)}, {}, {}};
    for (uint64_t *pitch : {box.source_pitch, box.destination_pitch}) {
      pitch[0] = box.extent[0] + below(2) * below(5);
      pitch[1] = pitch[0] * (box.extent[1] + below(2)) + below(2) * below(5);
    }
    m_queue.submit(TANDEM_COMMAND_COPY, &box);
    const std::string found = read(to, bytes);
    for (uint64_t z = 0; z < box.extent[2]; ++z)
      for (uint64_t y = 0; y < box.extent[1]; ++y)
        source.copy(&wanted[y * box.destination_pitch[0] + z * box.destination_pitch[1]],
                    box.extent[0], y * box.source_pitch[0] + z * box.source_pitch[1]);
    ASSERT_EQ(found, wanted) << "round " << round;
  }
}

TEST_P(every_driver, patterns_fill_all_kinds_of_memory_at_any_alignment) {
  constexpr size_t bytes = 4096;
  for (const uint64_t length : {1, 2, 3, 4, 8, 12, 64, 65, 100}) {
    for (uint64_t round = 0; round < 16; ++round) {
      std::string wanted = random_bytes(bytes), pattern = random_bytes(length);
      const uint64_t offset = round / 4, count = 1 + below(40);
      char *memory = allocate(bytes, round % 4);
      m_queue.copy(memory, wanted.data(), bytes);
      const tandem_fill fill{sizeof fill, memory + offset, pattern.data(), length, count};
      m_queue.submit(TANDEM_COMMAND_FILL, &fill);
      const std::string lent = pattern;
      std::ranges::fill(pattern, 0);
      const std::string found = read(memory, bytes);
      for (uint64_t i = 0; i < count; ++i)
        lent.copy(&wanted[offset + i * length], length);
      ASSERT_EQ(found, wanted) << length << " bytes, round " << round;
    }
  }
}

TEST_P(every_driver, random_uses_of_buffers_act_as_if_they_ran_one_by_one) {
  std::array<uint64_t, 4> values{1, 2, 3, 4}, wanted = values;
  queue loose(GetParam(), 0), host("cpu:0", 0), card("cuda:1", 0);
  const std::array queues{&m_queue, &loose, &host, &card};
  std::vector<buffer> buffers(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    buffers[i] = make_buffer({&values[i], 1});
  for (uint64_t step = 0; step < 3000; ++step) {
    const uint64_t out = below(4), in = below(4);
    queue &chosen = *queues[below(4)];
    tandem_device *place = below(5) == 0 ? nullptr : chosen.device;
    const kernel_object object{test::step::mix, address_on(buffers[out], place),
                               address_on(buffers[in], place), step};
    const needs uses{
        {}, {{buffers[out].get(), read_and_write}, {buffers[in].get(), TANDEM_ACCESS_READ}}};
    if (place)
      chosen.launch(m_kernel, object, uses);
    else
      chosen.host_task([object] { object.run(nullptr, 0); }, uses);
    wanted[out] = 31 * wanted[out] + wanted[in] + step;
    if (below(20) == 0) {
      tandem_event *hold = nullptr;
      check(tandem_buffer_open({buffers[out].get(), TANDEM_ACCESS_READ}, &hold));
      EXPECT_EQ(values[out], wanted[out]) << "step " << step;
      tandem_buffer_close(hold);
    }
  }
  for (const buffer &each : buffers)
    check(tandem_buffer_wait(each.get()));
}

TEST_P(every_driver, a_graph_runs_only_when_replayed_and_may_be_dropped_in_flight) {
  uint64_t *order = m_queue.counter(), *seen = m_queue.counter();
  uint64_t *staged = m_queue.allocate(1, TANDEM_MEMORY_DEVICE);
  graph step = m_queue.record([&] {
    m_queue.launch(m_kernel, append_digit(order, 1));
    m_queue.copy(staged, order, sizeof *order);
    m_queue.launch(m_kernel, append_digit(order, 2));
    m_queue.copy(seen, staged, sizeof *seen);
  });
  m_queue.wait();
  EXPECT_EQ(*order, 0);
  m_queue.replay(step);
  m_queue.replay(step);
  step.reset();
  m_queue.wait();
  EXPECT_EQ(*order, 1212);
  EXPECT_EQ(*seen, 121);
}

TEST_P(every_driver, graphs_refuse_what_they_cannot_hold) {
  const event outside = m_queue.submit(TANDEM_COMMAND_NONE, nullptr);
  auto closed = std::make_unique<kernel>(m_targets);
  const graph step = m_queue.record([&] {
    expect_failure([&] { m_queue.host_task([] {}); }, TANDEM_ERROR_INVALID, "only kernels");
    expect_failure([&] { m_queue.submit(TANDEM_COMMAND_NONE, nullptr, {{outside}}); },
                   TANDEM_ERROR_INVALID, "from outside");
    m_queue.launch(*closed, append_digit(m_queue.counter(), 1));
  });
  expect_failure([&] { queue("cuda:1").replay(step); }, TANDEM_ERROR_INVALID, "another device");
  closed.reset();
  expect_failure([&] { m_queue.replay(step); }, TANDEM_ERROR_INVALID, "has been closed");
  expect_failure([&] { queue(GetParam(), 0).record([] {}); }, TANDEM_ERROR_INVALID, "in_order");
}

TEST_P(every_driver, scratch_starts_with_zeros_as_it_grows_and_in_graphs) {
  uint64_t *zeros = m_queue.counter();
  const auto launch_all = [&] {
    for (const uint64_t bytes : {256, 1 << 20, 300})
      m_queue.launch(m_kernel, {step::use_scratch, zeros, nullptr, bytes}, {},
                     {.scratch_bytes = bytes});
  };
  launch_all();
  m_queue.replay(m_queue.record(launch_all));
  m_queue.wait();
  EXPECT_EQ(*zeros, 6 * 256);
}

TEST_P(every_driver, a_payload_is_released_once_whether_its_command_runs_or_fails) {
  const auto count = [](void *data) { ++*static_cast<uint64_t *>(data); };
  uint64_t *releases = m_queue.counter();
  m_queue.submit(TANDEM_COMMAND_NONE, nullptr, {}, {releases, count});
  m_queue.wait();
  EXPECT_EQ(*releases, 1);
  expect_failure([&] { m_queue.submit(TANDEM_COMMAND_COPY, nullptr, {}, {releases, count}); },
                 TANDEM_ERROR_INVALID, "needs an operation");
  EXPECT_EQ(*releases, 2);
}

TEST_P(every_driver, times_are_ordered) {
  queue timed(GetParam(), TANDEM_QUEUE_PROFILING);
  const event done = timed.launch(m_kernel, append_digit(timed.counter(), 1));
  std::array<uint64_t, 3> times{};
  check(tandem_event_times(done.get(), times.data()));
  EXPECT_GT(times[0], 0);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST_P(every_driver, mistakes_are_named_and_leave_the_queue_usable) {
  uint64_t *order = m_queue.counter();
  const auto launch = [&](kernel &code, const shape &size) {
    m_queue.launch(code, append_digit(order, 7), {}, size);
  };
  const uint64_t most_local = tandem_device_describe(m_queue.device)->local_memory_bytes;
  kernel newer;
  newer.descriptor.version = TANDEM_IMAGE_VERSION + 1;
  expect_failure([&] { launch(newer, {}); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "version 2");
  expect_failure([&] { launch(m_kernel, {.local_bytes = most_local + 1}); },
                 TANDEM_ERROR_MEMORY_ALLOCATION, std::to_string(most_local).c_str());
  expect_failure([&] { launch(m_kernel, {{1ULL << 32, 1ULL << 32, 1}}); }, TANDEM_ERROR_ND_RANGE,
                 "64 bits");
  expect_failure([&] { m_queue.copy(nullptr, order, 8); }, TANDEM_ERROR_INVALID,
                 "null destination");
  expect_failure([&] { check(tandem_free(order + 1)); }, TANDEM_ERROR_INVALID, "not the start");
  expect_failure([&] { m_queue.allocate(1ULL << 58, TANDEM_MEMORY_DEVICE); },
                 TANDEM_ERROR_MEMORY_ALLOCATION, "are more than");
  launch(m_kernel, {.local_bytes = most_local});
  m_queue.wait();
  EXPECT_EQ(*order, 7);
}

TEST_P(every_driver, a_forked_child_gets_errors_and_no_hang) {
  std::promise<void> gate;
  const event blocked = m_queue.host_task([&] { gate.get_future().wait(); });
  const auto child = [&] {
    expect_failure([&] { m_queue.submit(TANDEM_COMMAND_NONE, nullptr); }, TANDEM_ERROR_RUNTIME,
                   "child of fork");
    expect_failure([&] { m_queue.wait(); }, TANDEM_ERROR_RUNTIME, "child of fork");
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
  gate.set_value();
  check(tandem_event_wait(blocked.get()));
}

INSTANTIATE_TEST_SUITE_P(, every_driver,
                         testing::Values("cpu:0", "cuda:0", "hip:1", "hip:2", "level_zero:0",
                                         "level_zero:2", "opencl:0", "vulkan:0"),
                         [](const auto &test) {
                           std::string name = test.param;
                           return name.replace(name.find(':'), 1, "_");
                         });

} // namespace
} // namespace tandem::test
