// What keeps a stale plan or a wrong layout from being used.
#include "graph_builder.hpp"
#include "host/plan_cache.hpp"
#include "host/settings.hpp"
#include "host/version.hpp"
#include "host/weight_layouts.hpp"
#include "plan/listed_caches.hpp"
#include "plan/operation.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

namespace tandem::ggml::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

uint64_t fingerprint_of_listed_cache(int64_t used_rows, element_type type, bool is_read_twice) {
  graph_builder build;
  const auto cache = [&] {
    const tensor_id all = build.leaf({64, 1024, 1, 1}, type);
    const tensor_id used = build.part(all, {64, 1, used_rows, 1}, build[all].view.stride[1], 0);
    build[used].view.stride[3] = build[all].view.stride[3];
    return build.swap_middle_axes(used);
  };
  const tensor_id keys = cache(), values = cache();
  build.node("FLASH_ATTN_EXT", {build.leaf({64, 1, 1, 1}), keys, values,
                                build.leaf({256, 1, 1, 1}, element_type::f16), no_tensor,
                                build.leaf({256, 1, 1, 1}, element_type::i32)});
  if (is_read_twice)
    build.node("SUM", {keys}, {1, 1, 1, 1});
  graph work = build.finish();
  widen_listed_caches(work);
  return fingerprint(work);
}

TEST(fingerprint, stays_while_a_cache_fills_that_is_only_read_by_listed_rows) {
  const auto stays = [](element_type type, bool is_read_twice) {
    return fingerprint_of_listed_cache(256, type, is_read_twice) ==
           fingerprint_of_listed_cache(512, type, is_read_twice);
  };
  EXPECT_TRUE(stays(element_type::f16, false));
  EXPECT_FALSE(stays(element_type::f16, true));
  EXPECT_FALSE(stays(element_type::bf16, false));
}

TEST(fingerprint, changes_with_everything_that_a_plan_depends_on) {
  graph_builder build;
  const tensor_id last = build.llama_layer(build.leaf({graph_builder::width, 1, 1, 1}), {});
  const graph original = build.finish();
  const std::vector<void (*)(tensor &)> changes{
      [](tensor &each) { each.view.data += 256; },
      [](tensor &each) { each.view.type = element_type::f16; },
      [](tensor &each) { ++each.view.extent[3]; },
      [](tensor &each) { ++each.view.stride[3]; },
      [](tensor &each) { each.op = operation_named("SUB"); },
      [](tensor &each) { each.parameters.words[15] = 1; },
      [](tensor &each) { std::swap(each.sources[0], each.sources[1]); },
      [](tensor &each) { each.owner = 0; },
      [](tensor &each) { ++each.uses; },
      [](tensor &each) { each.is_output = true; },
      [](tensor &each) { each.is_weight = true; },
      [](tensor &each) { each.may_pack = true; },
  };
  for (const auto &change : changes) {
    graph changed = original;
    change(changed.tensors[last]);
    EXPECT_NE(fingerprint(changed), fingerprint(original)) << &change - changes.data();
  }
  graph renamed = original;
  renamed.tensors[last].name = "another";
  EXPECT_EQ(fingerprint(renamed), fingerprint(original));
}

TEST(plan_cache, a_uid_of_zero_names_no_plan) {
  plan_cache cache;
  cached_plan &added = cache.insert(7, {});
  EXPECT_EQ(cache.find_by_uid(0), nullptr);
  added.uid = 3;
  EXPECT_EQ(cache.find_by_uid(3), &added);
}

TEST(plan_cache, drops_the_least_recently_used_plan) {
  plan_cache cache;
  for (uint64_t key = 0; key <= plan_cache::max_plans; ++key) {
    cache.insert(key, {});
    ASSERT_NE(cache.find_by_fingerprint(0), nullptr);
  }
  EXPECT_EQ(cache.size(), plan_cache::max_plans);
  EXPECT_EQ(cache.find_by_fingerprint(1), nullptr);
}

TEST(plan_cache, keeps_a_few_plans_however_long_they_are) {
  plan_cache cache;
  plan large;
  large.steps.resize(plan_cache::max_steps / 2 + 1);
  for (uint64_t key = 0; key <= plan_cache::always_kept; ++key)
    cache.insert(key, large);
  EXPECT_EQ(cache.size(), plan_cache::always_kept);
  EXPECT_NE(cache.find_by_fingerprint(1), nullptr);
}

class layouts : public ::testing::Test {
protected:
  // A kilobyte each, side by side.
  static tuned::weight_matrix matrix(uintptr_t index, int64_t rows = 16) {
    return {made_up_address(1024 * index), element_type::f32, rows, 256 / rows};
  }
  std::function<bool(const tuned::weight_matrix &)> note(const char *action) {
    return [this, action](const tuned::weight_matrix &each) {
      events.push_back(action + std::to_string(weight_layouts::bytes_of(each).begin / 1024));
      return suits_kernels;
    };
  }

  std::vector<std::string> events;
  int changes = 0;
  bool suits_kernels = true;
  weight_layouts table{note("pack "), note("unpack "), [this] { ++changes; }};
};

TEST_F(layouts, a_weight_is_packed_once) {
  table.pack(matrix(1));
  table.pack(matrix(1));
  EXPECT_THAT(events, ElementsAre("pack 1"));
  EXPECT_EQ(changes, 1);
}

TEST_F(layouts, a_weight_that_is_declined_stays_plain) {
  suits_kernels = false;
  EXPECT_FALSE(table.pack(matrix(1)));
  EXPECT_FALSE(table.may_pack({1024, 2048}));
}

TEST_F(layouts, touching_one_byte_restores_that_weight_alone_and_makes_plans_stale) {
  for (const uintptr_t index : {1, 2, 3})
    table.pack(matrix(index));
  events.clear();
  table.restore({2048, 2049});
  table.restore({3071, 3072});
  EXPECT_THAT(events, ElementsAre("unpack 2"));
  EXPECT_EQ(changes, 4);
  EXPECT_TRUE(table.may_pack({2048, 3072}));
}

TEST_F(layouts, a_weight_whose_parts_keep_changing_stays_plain) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(table.pack(matrix(1)));
    EXPECT_TRUE(table.pack(matrix(2)));
    table.restore({1100, 1200});
    table.restore({2048, 3072});
  }
  EXPECT_FALSE(table.may_pack({1024, 2048}));
  EXPECT_TRUE(table.may_pack({2048, 3072}));
}

TEST_F(layouts, the_same_bytes_in_another_shape_are_packed_anew) {
  table.pack(matrix(1));
  table.pack(matrix(1, 8));
  EXPECT_THAT(events, ElementsAre("pack 1", "unpack 1", "pack 1"));
}

TEST_F(layouts, a_weight_that_a_general_kernel_reads_stays_plain_while_its_buffer_lasts) {
  table.pack(matrix(1));
  table.keep_plain({1100, 1200});
  EXPECT_THAT(events, ElementsAre("pack 1", "unpack 1"));
  EXPECT_FALSE(table.may_pack({1024, 2048}));
  EXPECT_TRUE(table.may_pack({2048, 3072}));
  table.forget({0, 4096});
  EXPECT_TRUE(table.may_pack({1024, 2048}));
}

TEST_F(layouts, new_memory_at_a_freed_address_is_not_taken_for_packed) {
  table.pack(matrix(1));
  table.forget({0, 4096});
  table.pack(matrix(1));
  EXPECT_THAT(events, ElementsAre("pack 1", "pack 1"));
}

TEST(settings, are_read_as_people_type_them_and_mistakes_name_the_choices) {
  setenv("TANDEM_GGML_KERNELS", " Tuned ", 1);
  EXPECT_EQ(read_settings().kernels, kernel_set::tuned);
  setenv("TANDEM_GGML_KERNELS", "fast", 1);
  EXPECT_THAT(read_settings, ThrowsMessage<std::invalid_argument>(
                                 HasSubstr("auto, general, portable, fused, tuned")));
  unsetenv("TANDEM_GGML_KERNELS");
  EXPECT_EQ(read_settings().kernels, std::nullopt);
}

TEST(versions, outside_the_known_ones_are_refused_with_a_remedy) {
  EXPECT_EQ(check_version("0.9.5", false), version(0, 9));
  EXPECT_EQ(check_version("0.25.3", false), version(0, 25));
  EXPECT_EQ(check_version("1.7.0", false), version(1, 7));
  EXPECT_EQ(check_version("2.0.0", true), version(2, 0));
  for (const char *text : {"0.8.1", "unknown"})
    EXPECT_THAT([&] { check_version(text, true); },
                ThrowsMessage<std::runtime_error>(HasSubstr("0.9 or later")));
  for (const char *text : {"0.26.0", "2.0.0"})
    EXPECT_THAT([&] { check_version(text, false); },
                ThrowsMessage<std::runtime_error>(HasSubstr("TANDEM_GGML_ANY_VERSION=1")));
}

} // namespace
} // namespace tandem::ggml::testing
