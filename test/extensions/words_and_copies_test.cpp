#include "pinned_array.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/cache.hpp>
#include <sycl/ext/tandem/early_launch.hpp>
#include <sycl/ext/tandem/graph.hpp>
#include <sycl/ext/tandem/packed.hpp>
#include <sycl/ext/tandem/target.hpp>

#include <gtest/gtest.h>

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
  queue().single_task([word = words.get()] {
    const ext::half_pair a = ext::pack_halves(1.5F, -2);
    const ext::half_pair b = ext::pack_halves(4, 0.25F);
    word[2] = ext::mask_and_flip(word[0], 0x0f0f0f0f, 0x80000001);
    word[3] = ext::permute_bytes(word[0], word[1], 0x0742);
    word[4] = ext::dot_bytes(word[0], word[1], 5000);
    word[5] = (a - b).bits;
    word[6] = (a * b).bits;
    word[7] = multiply_add(a, b, a).bits;
  }).wait();
  EXPECT_EQ(words[2], 0x84030200U);
  EXPECT_EQ(words[3], 0x11feff33U);
  EXPECT_EQ(words[4], 5000U - 0x11 - 128 * 0x22 + 3 * 0x33 - 2 * 0x44);
  EXPECT_EQ(words[5], ext::pack_halves(-2.5F, -2.25F).bits);
  EXPECT_EQ(words[6], 0xb8004600U);
  EXPECT_EQ(words[7], ext::pack_halves(7.5F, -2.5F).bits);
}

TEST(target, is_that_of_the_running_code) {
  const auto seen = pinned_array<ext::code_target>(1);
  queue().single_task([out = seen.get()] { *out = ext::this_target(); }).wait();
  EXPECT_EQ(ext::this_target(), ext::code_target::host);
  EXPECT_EQ(seen[0], queue().get_device().is_cpu() ? ext::code_target::cpu : ext::code_target::ptx);
}

TEST(copies, arrive_before_their_waits_return) {
  constexpr uint32_t group = 64;
  constexpr uint32_t piece = 12 * group;
  constexpr uint32_t rounds = 5;
  const auto source = pinned_array<uint32_t>(rounds * piece);
  std::iota(source.get(), source.get() + rounds * piece, 0U);
  const auto seen = pinned_array<std::array<uint32_t, 3>>(group);
  queue().submit([&](sycl::handler &handler) {
    const sycl::local_accessor<uint32_t> local(piece, handler);
    const sycl::local_accessor<ext::bulk_copy> copy(1, handler);
    handler.parallel_for(sycl::nd_range<1>(group, group), [local, copy, from = source.get(), out = seen.get()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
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
      out[id][2] = ext::load_once(reinterpret_cast<const std::array<uint32_t, 4> *>(from) + id)[2];
    });
  }).wait();
  for (uint32_t id = 0; id < group; ++id)
    EXPECT_EQ(seen[id], (std::array{piece * rounds * (rounds + 1) / 2 - rounds * (id + 1), 4 * id + 3, 4 * id + 2}));
}

TEST(early_launch, keeps_the_order_of_a_chain_and_of_its_recording) {
  constexpr uint32_t count = 1 << 14;
  constexpr uint32_t links = 20;
  const auto memory = pinned_array<uint32_t>(2 * count);
  const auto submit_chain = [&] {
    for (uint32_t link = 0; link < links; ++link)
      queue().parallel_for(sycl::nd_range<1>(count, 128), [from = &memory[link % 2 * count], to = &memory[(1 - link % 2) * count]](sycl::nd_item<1> item) {
        ext::release_successor();
        ext::wait_for_predecessor();
        to[item.get_global_id(0)] = from[count - 1 - item.get_global_id(0)] + 1;
      });
  };
  submit_chain();
  const ext::graph chain = ext::record(queue(), submit_chain);
  ext::replay(queue(), chain);
  ext::replay(queue(), chain).wait();
  EXPECT_EQ(std::count(memory.get(), memory.get() + count, 3 * links), count);
}

} // namespace
