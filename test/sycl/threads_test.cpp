// Threads that share SYCL objects. It is built with the runtime's sources, under sanitizers.
#include "fixture.hpp"

#include <sycl/ext/tandem/graph.hpp>

#include <atomic>
#include <thread>

namespace tandem::test {
namespace {

using testing::Each;
using threads = with_queue;

constexpr int thread_count = 4;
constexpr int rounds = 100;
constexpr std::size_t length = 2048;

template <class Body> void on_threads(Body body) {
  std::vector<std::jthread> running;
  running.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread)
    running.emplace_back([=] {
      for (int round = 0; round < rounds; ++round)
        body(thread + round);
    });
}

sycl::event add_one(sycl::queue &queue, int *values, const sycl::event &before = {}) {
  return queue.parallel_for(sycl::range(length), before, [=](sycl::id<1> i) { ++values[i]; });
}

template <class Accessor> void add_one_on_host(const Accessor &values) {
  for (int &value : values)
    ++value;
}

// It comes first, as the runtime makes its tables at their first use. Relaxed turns order the
// threads in fact, but not for the sanitizer.
TEST(first_use, is_seen_by_the_threads_that_follow) {
  std::atomic<int> turn = 0;
  const auto work = [&](int place) {
    const auto in_turn = [&](auto step) {
      while (turn.load(std::memory_order_relaxed) % 2 != place)
        std::this_thread::yield();
      auto result = step();
      turn.fetch_add(1, std::memory_order_relaxed);
      return result;
    };
    const sycl::device device = in_turn([] { return sycl::device(); });
    sycl::queue queue = in_turn([&] { return sycl::queue(device); });
    int *values = in_turn([&] { return sycl::malloc_shared<int>(length, queue); });
    const sycl::event cleared = in_turn([&] { return queue.fill(values, 0, length); });
    in_turn([&] { return add_one(queue, values, cleared); }).wait();
    EXPECT_EQ(values[length - 1], 1);
    sycl::free(values, queue);
  };
  const std::jthread first(work, 0);
  const std::jthread second(work, 1);
}

TEST_F(threads, take_turns_on_a_buffer_in_kernels_tasks_and_host_accessors) {
  std::vector<int> counts(length);
  {
    sycl::queue loose;
    sycl::buffer shared(counts);
    on_threads([&](int turn) {
      if (turn % 5 == 0)
        return add_one_on_host(sycl::host_accessor(shared));
      (turn % 2 == 0 ? loose : m_queue).submit([&](sycl::handler &handler) {
        const sycl::accessor values(shared, handler);
        if (turn % 5 == 1)
          handler.host_task([=] { add_one_on_host(values); });
        else
          handler.parallel_for(sycl::range(length), [=](sycl::id<1> i) { ++values[i]; });
      });
    });
  }
  EXPECT_THAT(counts, Each(thread_count * rounds));
}

TEST_F(threads, drop_queues_events_and_buffers_that_are_in_use) {
  on_threads([&](int) {
    int *values = sycl::malloc_shared<int>(length, m_queue);
    const sycl::event first = add_one(m_queue, values, m_queue.fill(values, 0, length));
    sycl::event last;
    {
      sycl::queue timed(sycl::property::queue::enable_profiling{});
      sycl::buffer<int> passing(length);
      timed.submit([&](sycl::handler &handler) {
        handler.fill(sycl::accessor(passing, handler, sycl::write_only), 1);
      });
      last = add_one(timed, values, first);
    }
    EXPECT_GT(last.get_profiling_info<sycl::info::event_profiling::command_end>(), 0U);
    EXPECT_EQ(values[length - 1], 2);
    sycl::free(values, m_queue);
  });
}

TEST_F(threads, get_each_asynchronous_error_once) {
  std::atomic<std::size_t> reported = 0;
  sycl::queue failing([&](const sycl::exception_list &errors) { reported += errors.size(); });
  on_threads([&](int turn) {
    const sycl::event task = failing.submit(
        [](sycl::handler &handler) { handler.host_task([] { throw std::range_error("task"); }); });
    task.get_wait_list();
    if (turn % 3 == 0)
      failing.wait_and_throw();
  });
  failing.wait_and_throw();
  EXPECT_EQ(reported, std::size_t{thread_count} * rounds);
}

TEST_F(threads, replay_one_graph_between_reductions) {
  auto counts = filled(length, 0);
  const auto graph = sycl::ext::tandem::record(m_queue, [&] { add_one(m_queue, counts.data()); });
  on_threads([&, values = counts.data()](int) {
    sycl::ext::tandem::replay(m_queue, graph);
    auto sum = filled(1, 0);
    m_queue
        .parallel_for(sycl::range(length), sycl::reduction(sum.data(), sycl::plus<>()),
                      [=](sycl::id<1> i, auto &total) { total += values[i]; })
        .wait();
    EXPECT_EQ(sum[0] % length, 0U) << "a replay was seen half done";
  });
  EXPECT_THAT(counts, Each(thread_count * rounds));
}

} // namespace
} // namespace tandem::test
