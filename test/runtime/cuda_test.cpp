// What the CUDA driver asks of NVIDIA's, seen from the stand-in.
#include "harness.hpp"

#include <tandem/abi/ptx.h>

namespace tandem::test {
namespace {

using stand_in::take_activity;
using testing::ElementsAre;
using testing::Pair;

class cuda : public testing::Test {
protected:
  cuda() { take_activity(); }

  event launch(kernel &code) { return m_queue.launch(code, append_digit(m_order, 1)); }

  static std::vector<bool> early_starts() {
    std::vector<bool> early;
    for (const stand_in::launch_record &each : take_activity().launches)
      early.push_back(each.starts_early);
    return early;
  }

  kernel m_plain;
  kernel m_early{{"sm_80", "sm_90a"}, TANDEM_KERNEL_STARTS_EARLY};
  queue m_queue{"cuda:0"};
  uint64_t *m_order = m_queue.counter();
};

TEST_F(cuda, an_in_order_launch_is_one_call_and_an_idle_wait_is_none) {
  for (int round = 0; round < 100; ++round)
    launch(m_plain);
  m_queue.wait();
  m_queue.wait();
  const stand_in::activity seen = take_activity();
  EXPECT_EQ(seen.launches.size(), 100);
  EXPECT_EQ(seen.modules_loaded, 1);
  EXPECT_EQ(seen.events_recorded, 0);
  EXPECT_EQ(seen.synchronisations, 1);
}

TEST_F(cuda, an_event_that_is_kept_covers_no_later_command) {
  const event first = launch(m_plain);
  launch(m_plain);
  check(tandem_event_wait(first.get()));
  EXPECT_EQ(*m_order, 1);
}

TEST_F(cuda, queues_of_one_card_are_ordered_without_the_host) {
  queue other("cuda:0");
  other.launch(m_plain, append_digit(m_order, 2), {{launch(m_plain)}});
  EXPECT_EQ(take_activity().synchronisations, 0);
  other.wait();
  EXPECT_EQ(*m_order, 12);
}

// The stand-in runs only what a wait needs, so a kernel that has not run was in another stream.
TEST_F(cuda, kernels_out_of_order_wait_only_for_what_they_name) {
  queue loose("cuda:0", 0);
  uint64_t *other = loose.counter(), *staged = loose.allocate(1, TANDEM_MEMORY_DEVICE);
  const event first = loose.launch(m_plain, append_digit(m_order, 1));
  const event second = loose.launch(m_plain, append_digit(other, 2));
  const event third = loose.launch(m_plain, append_digit(other, 3), {{second}});
  check(tandem_event_wait(third.get()));
  EXPECT_EQ(*other, 23);
  EXPECT_EQ(*m_order, 0);

  const event fourth = loose.launch(m_plain, append_digit(other, 4));
  check(tandem_event_wait(loose.launch(m_plain, append_digit(other, 5), {{first, fourth}}).get()));
  EXPECT_EQ(*other, 2345);
  EXPECT_EQ(*m_order, 1);

  loose.launch(m_plain, append_digit(m_order, 6));
  loose.launch(m_plain, append_digit(other, 7));
  loose.copy(staged, other, sizeof *other);
  loose.launch(m_plain, append_digit(m_order, 8));
  loose.launch(m_plain, append_digit(other, 9));
  loose.wait();
  EXPECT_EQ(*m_order, 168);
  EXPECT_EQ(*staged, 23457);
  EXPECT_EQ(*other, 234579);
}

TEST_F(cuda, peers_are_enabled_once) {
  tandem_device *card = m_queue.device, *peer = find_device("cuda:1"), *host = find_device("cpu:0");
  const auto reaches = [&](tandem_device *other, tandem_peer_access access) {
    int answer = 0;
    check(tandem_peer_query(card, other, access, &answer));
    return answer != 0;
  };
  EXPECT_TRUE(reaches(peer, TANDEM_PEER_ACCESS));
  EXPECT_FALSE(reaches(peer, TANDEM_PEER_ATOMICS) || reaches(host, TANDEM_PEER_ACCESS));
  check(tandem_peer_enable(card, peer, 1));
  expect_failure([&] { check(tandem_peer_enable(card, peer, 1)); }, TANDEM_ERROR_INVALID,
                 "already");
  expect_failure([&] { check(tandem_peer_enable(card, host, 1)); }, TANDEM_ERROR_INVALID, "copy");
  check(tandem_peer_enable(card, peer, 0));
}

TEST_F(cuda, narrow_sub_groups_need_code_that_divides_warps) {
  kernel whole, divided({"sm_75"}, TANDEM_KERNEL_DIVIDES_WARPS);
  whole.descriptor.required_sub_group_size = divided.descriptor.required_sub_group_size = 16;
  expect_failure([&] { launch(whole); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "sub-groups of 16");
  launch(divided);
  m_queue.wait();
  EXPECT_EQ(*m_order, 1);
}

TEST_F(cuda, each_card_takes_the_newest_code_that_it_runs) {
  const auto target = [](const std::vector<std::string> &targets, const char *device) {
    kernel code(targets);
    const char *found = nullptr;
    return std::string(
        tandem_kernel_runs_on(&code.descriptor, find_device(device), &found) ? found : "none");
  };
  EXPECT_EQ(target({"sm_75", "sm_90a", "sm_90", "sm_80"}, "cuda:0"), "sm_90a");
  EXPECT_EQ(target({"sm_75", "sm_90a", "sm_90", "sm_80"}, "cuda:1"), "sm_80");
  EXPECT_EQ(target({"sm_100", "sm_75"}, "cuda:0"), "sm_75");
  EXPECT_EQ(target({"sm_90a"}, "cuda:1"), "none");
  launch(m_early);
  EXPECT_THAT(take_activity().launches.at(0).code, testing::EndsWith("sm_90a"));
}

TEST_F(cuda, code_that_is_missing_or_faulty_is_explained) {
  kernel too_new({"sm_100"}), faulty({"sm_80"}, 0, stand_in::faulty_code);
  expect_failure([&] { launch(too_new); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED,
                 "--tandem-targets=cpu,sm_100,sm_75");
  expect_failure([&] { launch(faulty); }, TANDEM_ERROR_BUILD, "line 1: no such thing");
}

TEST_F(cuda, a_kernel_that_the_compiler_refused_gives_its_reason) {
  kernel refused({"spirv"}), too_new({"sm_100"});
  refused.descriptor.refusals = "vulkan: too wide\nsm_80: too tall\n";
  too_new.descriptor.refusals = "sm_60: too tall\n";
  expect_failure([&] { launch(refused); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "sm_80: too tall");
  expect_failure([&] { launch(too_new); }, TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "cpu,sm_100,sm_75");
}

TEST_F(cuda, a_kernel_starts_early_only_straight_after_another) {
  uint64_t *staged = m_queue.allocate(1, TANDEM_MEMORY_DEVICE);
  const auto sequence = [&] {
    launch(m_early);
    launch(m_early);
    launch(m_plain);
    launch(m_early);
    m_queue.copy(staged, m_order, sizeof *staged);
    launch(m_early);
  };
  sequence();
  EXPECT_THAT(early_starts(), ElementsAre(false, true, false, true, false));
  m_queue.record(sequence);
  EXPECT_THAT(early_starts(), ElementsAre(false, true, false, true, false));
}

TEST_F(cuda, a_cut_kernel_fills_the_card_and_starts_early_only_at_first) {
  launch(m_plain);
  tandem_queue_set_launch_parts(m_queue.handle, 3);
  for (const uint64_t groups : {1000, 100})
    m_queue.launch(m_early, append_digit(m_order, 0), {}, {{groups, 1, 1}});
  std::vector<std::pair<unsigned, bool>> parts;
  for (const stand_in::launch_record &each : take_activity().launches)
    parts.emplace_back(each.grid[0], each.starts_early);
  EXPECT_THAT(parts, ElementsAre(Pair(1, false), Pair(264, true), Pair(264, false),
                                 Pair(264, false), Pair(208, false), Pair(100, true)));
}

TEST_F(cuda, code_for_older_cards_starts_early_only_if_it_can_be_made_to_wait) {
  const std::string header = "\n.version 7.7\n.target sm_75\n";
  const std::string releases = header + TANDEM_PTX_FROM_SM_90 TANDEM_PTX_RELEASE_SUCCESSOR "\n";
  const std::string waits = releases + TANDEM_PTX_FROM_SM_90 TANDEM_PTX_WAIT_FOR_PREDECESSOR "\n";
  kernel plain({"sm_75"}, TANDEM_KERNEL_STARTS_EARLY, header), releasing({"sm_75"}, 0, releases),
      waiting({"sm_75"}, 0, waits);
  for (kernel *code : {&plain, &plain, &releasing, &waiting})
    launch(*code);
  EXPECT_THAT(early_starts(), ElementsAre(false, false, false, true));

  launch(waiting);
  EXPECT_THAT(take_activity().launches.at(0).code,
              testing::StartsWith("\n.version 8.0\n.target sm_90\n"
                                  "griddepcontrol.launch_dependents;\ngriddepcontrol.wait;\n"));
  queue ampere("cuda:1");
  for (int round = 0; round < 2; ++round)
    ampere.launch(waiting, {});
  const stand_in::launch_record last = take_activity().launches.at(1);
  EXPECT_THAT(last.code, testing::StartsWith(waits));
  EXPECT_FALSE(last.starts_early);
}

TEST_F(cuda, a_replay_is_one_call_also_with_much_local_memory) {
  const graph step = m_queue.record([&] {
    launch(m_plain);
    m_queue.launch(m_plain, append_digit(m_order, 2), {}, {.local_bytes = 200 << 10});
  });
  EXPECT_TRUE(take_activity().launches.at(1).captured);
  m_queue.replay(step);
  const stand_in::activity seen = take_activity();
  EXPECT_EQ(seen.graphs_launched, 1);
  EXPECT_EQ(seen.launches.size() + seen.events_recorded + seen.synchronisations, 0);
  m_queue.wait();
  EXPECT_EQ(*m_order, 12);
}

TEST_F(cuda, a_graph_with_pageable_memory_is_replayed_step_by_step) {
  uint64_t pageable = 0;
  m_queue.replay(m_queue.record([&] {
    launch(m_plain);
    m_queue.copy(&pageable, m_order, sizeof pageable);
  }));
  m_queue.wait();
  EXPECT_EQ(pageable, 1);
  EXPECT_EQ(take_activity().graphs_launched, 0);
}

TEST_F(cuda, a_buffer_moves_only_when_its_contents_are_needed) {
  uint64_t value = 5;
  const buffer data = make_buffer({&value, 1});
  const auto use = [&](uint32_t mode) {
    m_queue.submit(TANDEM_COMMAND_NONE, nullptr, {{}, {{data.get(), mode}}});
    m_queue.wait();
    return take_activity().copies;
  };
  const auto open = [&](uint32_t mode) {
    tandem_event *hold = nullptr;
    check(tandem_buffer_open({data.get(), mode}, &hold));
    tandem_buffer_close(hold);
    return take_activity().copies;
  };
  EXPECT_EQ(use(TANDEM_ACCESS_READ), 1);
  EXPECT_EQ(open(TANDEM_ACCESS_READ), 0);
  EXPECT_EQ(use(TANDEM_ACCESS_WRITE), 0);
  EXPECT_EQ(open(TANDEM_ACCESS_WRITE), 1);
  EXPECT_EQ(use(TANDEM_ACCESS_WRITE | TANDEM_ACCESS_DISCARD), 0);
}

TEST_F(cuda, shared_memory_is_refused_beyond_what_is_free) {
  constexpr uint64_t most = stand_in::card_memory_bytes / 4 * 3;
  m_queue.allocate<char>(most, TANDEM_MEMORY_DEVICE);
  for (const tandem_memory_kind kind : {TANDEM_MEMORY_SHARED, TANDEM_MEMORY_DEVICE})
    expect_failure([&] { m_queue.allocate<char>(most, kind); }, TANDEM_ERROR_MEMORY_ALLOCATION,
                   "there is no room");
}

// The host could not touch managed memory there while an unrelated kernel runs.
TEST_F(cuda, shared_memory_is_the_hosts_on_a_card_without_concurrent_access) {
  queue second("cuda:1");
  constexpr uint64_t most = stand_in::card_memory_bytes / 4 * 3;
  second.allocate<char>(most, TANDEM_MEMORY_DEVICE);
  EXPECT_NE(second.allocate<char>(most, TANDEM_MEMORY_SHARED), nullptr);
}

TEST_F(cuda, only_shared_memory_is_prefetched) {
  for (const tandem_memory_kind kind : {TANDEM_MEMORY_SHARED, TANDEM_MEMORY_DEVICE}) {
    const tandem_prefetch prefetch{sizeof prefetch, m_queue.allocate(1, kind), 8};
    EXPECT_NO_THROW(m_queue.submit(TANDEM_COMMAND_PREFETCH, &prefetch));
  }
}

TEST_F(cuda, a_card_that_fails_gives_errors_and_no_hang) {
  queue host("cpu:0");
  stand_in::set_broken(true);
  const event failed = launch(m_plain);
  m_queue.host_task([&] { *m_order = 8; });
  expect_failure([&] { m_queue.wait(); }, TANDEM_ERROR_RUNTIME, "CUDA_ERROR_ILLEGAL_ADDRESS");
  expect_failure([&] { check(tandem_event_wait(failed.get())); }, TANDEM_ERROR_RUNTIME,
                 "CUDA_ERROR_ILLEGAL_ADDRESS");
  host.launch(m_plain, append_digit(m_order, 9), {{failed}});
  host.wait();
  tandem_async_error problem{sizeof problem, TANDEM_SUCCESS, {}};
  EXPECT_EQ(tandem_queue_take_error(host.handle, &problem), 1);
  EXPECT_EQ(problem.status, TANDEM_ERROR_RUNTIME);
  EXPECT_EQ(*m_order, 0);
  stand_in::set_broken(false);
}

} // namespace
} // namespace tandem::test
