#include "fixture.hpp"

#include <iterator>
#include <list>
#include <numeric>
#include <random>
#include <sstream>

namespace tandem::test {
namespace {

using sycl::errc;
using testing::Each;
using testing::ElementsAre;

class buffers : public with_queue {
protected:
  void add(sycl::buffer<int> &target, int amount) {
    m_queue.submit([&](sycl::handler &handler) {
      const sycl::accessor values(target, handler);
      handler.parallel_for(target.get_range(), [=](auto item) { values[item] += amount; });
    });
  }
};
using accessors = buffers;

template <int Dimensions> std::vector<int> contents(sycl::buffer<int, Dimensions> &source) {
  const sycl::host_accessor values(source, sycl::read_only);
  return {values.begin(), values.end()};
}

std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_F(buffers, only_writable_host_memory_is_written_back) {
  std::vector<int> container{1, 2};
  const std::vector<int> constant{1, 2};
  std::list<int> iterated{1, 2};
  const std::shared_ptr<int[]> shared(new int[2]{1, 2});
  std::istringstream text("1 2");
  {
    sycl::buffer<int> all[] = {sycl::buffer(container),
                               sycl::buffer(constant.data(), sycl::range(2)),
                               sycl::buffer(iterated.begin(), iterated.end()),
                               {shared, 2},
                               {std::istream_iterator<int>(text), std::istream_iterator<int>()}};
    for (sycl::buffer<int> &each : all) {
      add(each, 10);
      EXPECT_THAT(contents(each), ElementsAre(11, 12));
      add(each, 10);
    }
  }
  EXPECT_THAT(container, ElementsAre(21, 22));
  EXPECT_THAT(constant, ElementsAre(1, 2));
  EXPECT_THAT(iterated, ElementsAre(1, 2));
  EXPECT_EQ(shared[1], 22);
}

TEST_F(buffers, final_data_goes_where_it_was_sent_if_anything_wrote) {
  const std::vector<int> first{1};
  const auto run = [&](auto destination, bool writes, bool writes_back) {
    sycl::buffer source(first.begin(), first.end());
    source.set_final_data(destination);
    source.set_write_back(writes_back);
    if (writes)
      add(source, 1);
  };
  std::vector<int> appended;
  run(std::back_inserter(appended), true, true);
  run(std::back_inserter(appended), false, true);
  run(std::back_inserter(appended), true, false);
  EXPECT_THAT(appended, ElementsAre(2));
  const auto shared = std::make_shared<int>(0);
  run(std::weak_ptr(shared), true, true);
  run(std::weak_ptr<int>(), true, true);
  EXPECT_EQ(*shared, 2);
}

TEST_F(buffers, a_host_accessor_may_outlive_its_buffer) {
  int value = 1;
  {
    sycl::host_accessor<int, 0> element;
    {
      sycl::buffer single(&value, sycl::range(1));
      add(single, 1);
      element = sycl::host_accessor<int, 0>(single);
    }
    element = element * 21;
  }
  EXPECT_EQ(value, 42);
}

TEST_F(buffers, an_allocator_supplies_the_host_memory) {
  using allocator = sycl::usm_allocator<int, sycl::usm::alloc::host>;
  sycl::buffer<int, 1, allocator> pinned(4, allocator(m_queue));
  EXPECT_EQ(sycl::get_pointer_type(pinned.get_host_access().get_pointer(), m_queue.get_context()),
            sycl::usm::alloc::host);
}

TEST_F(buffers, parts_and_views_share_their_parents_data) {
  std::vector<int> values(6);
  {
    sycl::buffer<int, 2> whole(values.data(), {3, 2});
    sycl::buffer<int, 2> row(whole, {1, 0}, {1, 2});
    auto flat = row.reinterpret<int, 1>();
    add(flat, 3);
    EXPECT_TRUE(flat.is_sub_buffer());
    const sycl::accessor bytes = whole.reinterpret<char>(sycl::range(24)).get_host_access();
    EXPECT_EQ(bytes[8], 3);
    EXPECT_EQ(error_of([&] { whole.reinterpret<char>(sycl::range(23)); }), errc::invalid);
    EXPECT_EQ(error_of([&] { return sycl::buffer<int, 2>(whole, {0, 0}, {2, 1}); }), errc::invalid);
    EXPECT_EQ(error_of([&] { return sycl::buffer<int, 2>(whole, {3, 0}, {1, 2}); }), errc::invalid);
    EXPECT_EQ(error_of([&] { return sycl::buffer<int, 2>(row, {0, 0}, {1, 1}); }), errc::invalid);
  }
  EXPECT_THAT(values, ElementsAre(0, 0, 3, 3, 0, 0));
}

TEST_F(buffers, empty_ones_work_and_impossible_ones_throw) {
  sycl::buffer<int> empty(0);
  add(empty, 1);
  EXPECT_TRUE(contents(empty).empty());
  EXPECT_EQ(error_of([&] {
              sycl::buffer<int> huge((std::size_t{1} << 62) + 1);
              add(huge, 1);
            }),
            errc::memory_allocation);
}

TEST_F(buffers, a_bound_context_is_kept_but_shuts_out_no_other) {
  using sycl::property::buffer::context_bound;
  const sycl::context other;
  sycl::buffer<int> bound(1, context_bound(other));
  EXPECT_EQ(bound.get_property<context_bound>().get_context(), other);
  EXPECT_EQ(error_of([&] { add(bound, 1); }), errc::success);
}

TEST_F(accessors, one_of_no_dimensions_is_empty_if_its_buffer_is) {
  sycl::buffer<int> nothing(0);
  EXPECT_TRUE((sycl::host_accessor<int, 0>(nothing).empty()));
}

TEST_F(accessors, a_range_starts_at_its_offset_and_keeps_the_rest) {
  const std::vector<int> first = counting(9);
  sycl::buffer<int, 2> grid(first.data(), {3, 3});
  m_queue.submit([&](sycl::handler &handler) {
    const sycl::accessor part(grid, handler, {2, 2}, {1, 1}, sycl::write_only, sycl::no_init);
    handler.single_task([=] {
      for (int &value : part)
        value = -1;
      part[1][0] = -2;
      part.get_multi_ptr<sycl::access::decorated::no>()[5] = -3;
    });
  });
  EXPECT_THAT(contents(grid), ElementsAre(0, 1, 2, 3, -1, -3, 6, -2, -1));
  EXPECT_EQ(error_of([&] { return sycl::host_accessor(grid, {2, 2}, {2, 0}); }), errc::invalid);
  EXPECT_EQ(error_of([&] { grid.get_host_access(sycl::read_only, sycl::no_init); }), errc::invalid);
}

TEST_F(accessors, a_placeholder_serves_kernels_and_tasks_once_required) {
  int value = 1;
  sycl::buffer single(&value, sycl::range(1));
  const sycl::accessor element(single);
  const auto triple = [=] { element[0] *= 3; };
  EXPECT_TRUE(element.is_placeholder());
  EXPECT_EQ(error_of([&] { m_queue.single_task(triple); }), errc::kernel_argument);
  m_queue.submit([&](sycl::handler &handler) {
    handler.require(element);
    handler.single_task(triple);
  });
  m_queue.submit([&](sycl::handler &handler) {
    handler.require(element);
    handler.host_task(triple);
  });
  m_queue.update_host(element).wait();
  EXPECT_EQ(value, 9);
}

TEST_F(accessors, copies_are_equal_and_may_lose_the_right_to_write) {
  sycl::buffer<int> values(2);
  const sycl::accessor first(values);
  EXPECT_EQ(first, sycl::accessor<int>(first));
  EXPECT_NE(first, sycl::accessor(values));
  m_queue.fill(first, 4);
  std::vector<int> copied(2);
  m_queue.copy(sycl::accessor<const int>(first), copied.data()).wait();
  EXPECT_THAT(copied, Each(4));
}

TEST_F(accessors, the_atomic_mode_counts_every_item) {
  int count = 0;
  {
    sycl::buffer counter(&count, sycl::range(1));
    m_queue.submit([&](sycl::handler &handler) {
      const auto atomic = counter.get_access<sycl::access::mode::atomic>(handler);
      handler.parallel_for(1000, [=](sycl::id<1>) { atomic[0].fetch_add(1); });
    });
  }
  EXPECT_EQ(count, 1000);
}

TEST_F(accessors, copies_and_fills_of_boxes_agree_with_iterators) {
  const sycl::range<3> whole(3, 4, 5);
  const std::vector<int> first = counting(whole.size());
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): failures must repeat
  const auto some_box = [&] {
    std::pair<sycl::range<3>, sycl::id<3>> box;
    for (int dimension = 0; dimension < 3; ++dimension) {
      box.first[dimension] = 1 + random() % whole[dimension];
      box.second[dimension] = random() % (whole[dimension] - box.first[dimension] + 1);
    }
    return box;
  };
  for (int round = 0; round < 300; ++round) {
    const auto [from_range, from_offset] = some_box();
    const auto [to_range, to_offset] = some_box();
    sycl::buffer source(first.data(), whole);
    sycl::buffer got(first.data(), whole);
    sycl::buffer wanted(first.data(), whole);
    const sycl::accessor from(source, from_range, from_offset, sycl::read_only);
    const sycl::accessor to(got, to_range, to_offset, sycl::write_only);
    if (from.size() > to.size()) {
      EXPECT_EQ(error_of([&] { m_queue.copy(from, to); }), errc::invalid);
      continue;
    }
    std::vector<int> packed(from.size());
    if (round % 2 == 0)
      m_queue.fill(to, 0);
    else
      m_queue.copy(std::shared_ptr<int[]>(new int[to.size()]()), to);
    m_queue.copy(from, to);
    m_queue.copy(from, packed.data()).wait();
    {
      const sycl::host_accessor read(source, from_range, from_offset, sycl::read_only);
      const sycl::host_accessor written(wanted, to_range, to_offset);
      std::fill(std::copy(read.begin(), read.end(), written.begin()), written.end(), 0);
      ASSERT_EQ(packed, std::vector<int>(read.begin(), read.end())) << round;
    }
    ASSERT_EQ(contents(got), contents(wanted)) << round;
  }
}

} // namespace
} // namespace tandem::test
