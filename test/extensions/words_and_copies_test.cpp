#include "pinned_array.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/cache.hpp>
#include <sycl/ext/tandem/early_launch.hpp>
#include <sycl/ext/tandem/graph.hpp>
#include <sycl/ext/tandem/packed.hpp>
#include <sycl/ext/tandem/read_only.hpp>
#include <sycl/ext/tandem/target.hpp>

#include <gmock/gmock.h>

#include <array>
#include <numeric>

namespace {

namespace ext = sycl::ext::tandem;
using tandem::test::pinned_array;
using tandem::test::queue;

TEST(packed, words_give_known_results) {
  const auto words = pinned_array<uint32_t>(8);
  words[0] = 0x44332211;
  words[1] = 0xfe0380ff;
  queue()
      .single_task([word = words.get()] {
        const ext::half_pair a = ext::pack_halves(1.5F, -2);
        const ext::half_pair b = ext::pack_halves(4, 0.25F);
        word[2] = ext::mask_and_flip(word[0], 0x0f0f0f0f, 0x80000001);
        word[3] = ext::permute_bytes(word[0], word[1], 0x0742);
        word[4] = ext::dot_bytes(word[0], word[1], 5000);
        word[5] = (a - b).bits;
        word[6] = (a * b).bits;
        word[7] = multiply_add(a, b, a).bits;
        ext::compute_now(word);
        word[1] = ext::spread_signs(word[1]);
      })
      .wait();
  EXPECT_EQ(words[1], 0xff00ffffU);
  EXPECT_EQ(words[2], 0x84030200U);
  EXPECT_EQ(words[3], 0x11feff33U);
  EXPECT_EQ(words[4], 5000U - 0x11 - 128 * 0x22 + 3 * 0x33 - 2 * 0x44);
  EXPECT_EQ(words[5], ext::pack_halves(-2.5F, -2.25F).bits);
  EXPECT_EQ(words[6], 0xb8004600U);
  EXPECT_EQ(words[7], ext::pack_halves(7.5F, -2.5F).bits);
}

TEST(packed, each_sub_group_finds_its_largest_in_any_lane) {
  constexpr uint32_t lanes = 32;
  const auto values = pinned_array<uint32_t>(lanes * lanes);
  // The top bit would make the largest the smallest, if it were taken for a sign.
  for (uint32_t i = 0; i < lanes * lanes; ++i)
    values[i] = i % lanes == i / lanes ? 0x80000000 + i / lanes : 0x7fffffff - i;
  queue()
      .parallel_for(
          sycl::nd_range<1>(lanes * lanes, 4 * lanes),
          [value = values.get()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(lanes)]] {
            value[item.get_global_id(0)] = ext::largest_in_sub_group(value[item.get_global_id(0)]);
          })
      .wait();
  for (uint32_t i = 0; i < lanes * lanes; ++i)
    ASSERT_EQ(values[i], 0x80000000 + i / lanes) << i;
}

TEST(target, is_that_of_the_running_code) {
  const auto seen = pinned_array<ext::code_target>(1);
  queue().single_task([out = seen.get()] { *out = ext::this_target(); }).wait();
  EXPECT_EQ(ext::this_target(), ext::code_target::host);
  EXPECT_EQ(seen[0], queue().get_device().is_cpu() ? ext::code_target::cpu : ext::code_target::ptx);
}

TEST(copies, strided_pieces_leave_their_gaps_alone) {
  constexpr uint32_t words = 96, stride = 32, piece = 8;
  const auto data = pinned_array<uint32_t>(words);
  std::iota(data.get(), data.get() + words, 1U);
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<uint32_t> local(words, handler);
        const sycl::local_accessor<ext::bulk_copy> copy(1, handler);
        const auto kernel = [local, copy, global = data.get()](
                                sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
          const std::size_t id = item.get_local_id(0);
          local[id] = 0;
          copy[0].initialize();
          sycl::group_barrier(item.get_group());
          copy[0].start_strided<3>(&local[0], global, 4 * piece, 4 * stride);
          copy[0].wait(0);
          global[id] = local[id];
        };
        handler.parallel_for(sycl::nd_range<1>(words, words), kernel);
      })
      .wait();
  for (uint32_t i = 0; i < words; ++i)
    EXPECT_EQ(data[i], i % stride < piece ? i + 1 : 0) << i;
}

TEST(copies, arrive_before_their_waits_return) {
  constexpr uint32_t group = 64;
  constexpr uint32_t piece = 12 * group;
  constexpr uint32_t rounds = 5;
  const auto source = pinned_array<uint32_t>(rounds * piece);
  std::iota(source.get(), source.get() + rounds * piece, 0U);
  const auto seen = pinned_array<std::array<uint32_t, 3>>(group);
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<uint32_t> local(piece, handler);
        const sycl::local_accessor<ext::bulk_copy> copy(1, handler);
        handler.parallel_for(
            sycl::nd_range<1>(group, group),
            [local, copy, from = source.get(),
             out = seen.get()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
              const auto id = static_cast<uint32_t>(item.get_local_id(0));
              ext::prefetch_range(from, 4 * piece);
              ext::prefetch_line(from + piece + id);
              copy[0].initialize();
              for (uint32_t round = 0; round < rounds; ++round) {
                sycl::group_barrier(item.get_group());
                copy[0].start(&local[0], from + round * piece, 4 * piece);
                copy[0].wait(round);
                out[id][0] += local[piece - 1 - id];
              }
              sycl::group_barrier(item.get_group());
              ext::start_copy(&local[4 * id], from + 4 * (group - 1 - id));
              ext::commit_copies();
              ext::wait_for_copies<0>();
              sycl::group_barrier(item.get_group());
              out[id][1] = local[4 * (group - 1 - id) + 3];
              out[id][2] =
                  ext::load_once(reinterpret_cast<const std::array<uint32_t, 4> *>(from) + id)[2] +
                  ext::load_read_only(from + id);
            });
      })
      .wait();
  for (uint32_t id = 0; id < group; ++id)
    EXPECT_EQ(seen[id], (std::array{piece * rounds * (rounds + 1) / 2 - rounds * (id + 1),
                                    4 * id + 3, 5 * id + 2}));
}

TEST(copies, of_words_need_no_more_alignment_and_leave_their_neighbours_alone) {
  constexpr uint32_t group = 64;
  const auto source = pinned_array<uint32_t>(3 * group);
  const auto seen = pinned_array<uint32_t>(2 * group);
  std::iota(source.get(), source.get() + 3 * group, 1U);
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<uint32_t> local(2 * group, handler);
        handler.parallel_for(sycl::nd_range<1>(group, group),
                             [local, from = source.get(), out = seen.get()](sycl::nd_item<1> item) {
                               const auto id = static_cast<uint32_t>(item.get_local_id(0));
                               local[2 * id] = 0;
                               sycl::group_barrier(item.get_group());
                               ext::start_word_copy(&local[2 * id + 1], from + 3 * id);
                               ext::commit_copies();
                               ext::wait_for_copies<0>();
                               sycl::group_barrier(item.get_group());
                               for (const uint32_t word : {id, group + id})
                                 out[word] = local[word];
                             });
      })
      .wait();
  for (uint32_t word = 0; word < 2 * group; ++word)
    EXPECT_EQ(seen[word], word % 2 == 0 ? 0 : word / 2 * 3 + 1) << "word " << word;
}

TEST(copies, of_sub_groups_bring_every_piece_and_need_no_barriers) {
  constexpr uint32_t sub_groups = 3;
  constexpr uint32_t short_piece = 4;  // words; fewer than a sub-group moves at once
  constexpr uint32_t long_piece = 300; // more, and no multiple
  constexpr uint32_t words = short_piece + long_piece;
  constexpr uint32_t count = 2 * sub_groups * sub_groups * words;
  const auto source = pinned_array<uint32_t>(count);
  const auto seen = pinned_array<uint32_t>(count);
  std::iota(source.get(), source.get() + count, 1U);
  // Sub-group `s` makes 2 * (s + 1) copies, so none can lean on another's pace.
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<uint32_t, 2> local({sub_groups, words}, handler);
        const sycl::local_accessor<ext::sub_group_copy> copies(sub_groups, handler);
        handler.parallel_for(
            sycl::nd_range<1>(32 * sub_groups, 32 * sub_groups),
            [local, copies, from = source.get(),
             out = seen.get()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
              const uint32_t own = item.get_sub_group().get_group_linear_id();
              const uint32_t lane = item.get_sub_group().get_local_linear_id();
              copies[own].initialize();
              for (uint32_t round = 0; round < 2 * (own + 1); ++round) {
                const uint32_t first = (round * sub_groups + own) * words;
                copies[own].start({{&local[own][long_piece], from + first, 4 * short_piece},
                                   {&local[own][0], from + first + short_piece, 4 * long_piece}});
                copies[own].wait(round);
                for (uint32_t i = lane; i < words; i += 32)
                  out[first + i] = local[own][(i + long_piece) % words];
              }
            });
      })
      .wait();
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t round = i / words / sub_groups, own = i / words % sub_groups;
    ASSERT_EQ(seen[i], round < 2 * (own + 1) ? source[i] : 0) << i;
  }
}

TEST(sub_group_copy, may_be_initialized_as_an_array) {
  constexpr uint32_t count = 5, words = 32;
  const auto source = pinned_array<uint32_t>(count * words);
  const auto seen = pinned_array<uint32_t>(count * words);
  std::iota(source.get(), source.get() + count * words, 1U);
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<uint32_t, 2> local({count, words}, handler);
        const sycl::local_accessor<ext::sub_group_copy> copies(count, handler);
        handler.parallel_for(sycl::nd_range<1>(32, 32),
                             [local, copies, from = source.get(), out = seen.get()](
                                 sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
                               const size_t lane = item.get_local_id(0);
                               ext::sub_group_copy::initialize(&copies[0], count);
                               for (size_t i = 0; i < count; ++i)
                                 copies[i].start({{&local[i][0], from + i * words, 4 * words}});
                               for (size_t i = 0; i < count; ++i) {
                                 copies[i].wait(0);
                                 out[i * words + lane] = local[i][lane];
                               }
                             });
      })
      .wait();
  EXPECT_TRUE(std::equal(source.get(), source.get() + count * words, seen.get()));
}

TEST(max_group_size, admits_groups_up_to_it_and_any_plain_range) {
  const auto counts = pinned_array<uint32_t>(1000);
  const auto launch = [&](size_t rows, size_t columns) {
    queue()
        .parallel_for(sycl::nd_range<2>({rows, columns}, {rows, columns}),
                      [count = counts.get()](sycl::nd_item<2> item)
                          TANDEM_MAX_GROUP_SIZE(96) { ++count[item.get_global_linear_id()]; })
        .wait();
  };
  try {
    launch(7, 14);
    ADD_FAILURE() << "a group of 98 ran";
  } catch (const sycl::exception &refusal) {
    EXPECT_EQ(refusal.code(), sycl::errc::nd_range);
    EXPECT_THAT(refusal.what(), testing::ContainsRegex("7 x 14 .* 96 .* TANDEM_MAX_GROUP_SIZE"));
  }
  launch(8, 12);
  queue()
      .parallel_for(1000,
                    [count = counts.get()](size_t i) TANDEM_MAX_GROUP_SIZE(96) { ++count[i]; })
      .wait();
  EXPECT_EQ(std::count(counts.get(), counts.get() + 96, 2), 96);
  EXPECT_EQ(std::count(counts.get() + 96, counts.get() + 1000, 1), 1000 - 96);
}

TEST(early_launch, keeps_the_order_of_a_chain_and_of_its_recording) {
  constexpr uint32_t count = 1 << 14;
  constexpr uint32_t links = 20;
  const auto memory = pinned_array<uint32_t>(2 * count);
  const auto submit_chain = [&] {
    for (uint32_t link = 0; link < links; ++link)
      queue().parallel_for(sycl::nd_range<1>(count, 128),
                           [from = &memory[link % 2 * count],
                            to = &memory[(1 - link % 2) * count]](sycl::nd_item<1> item) {
                             ext::release_successor();
                             ext::wait_for_predecessor();
                             to[item.get_global_id(0)] =
                                 from[count - 1 - item.get_global_id(0)] + 1;
                           });
  };
  submit_chain();
  const ext::graph chain = ext::record(queue(), submit_chain);
  ext::replay(queue(), chain);
  ext::replay(queue(), chain).wait();
  EXPECT_EQ(std::count(memory.get(), memory.get() + count, 3 * links), count);
}

} // namespace
