// Images and samplers. The expected values follow OpenCL's rules.
#include "fixture.hpp"

#include <span>

namespace tandem::test {
namespace {

using images = with_queue;
using sycl::image_format;
using testing::ElementsAre;

TEST_F(images, a_kernel_writes_between_the_gaps_of_a_pitch) {
  std::vector<uint8_t> bytes(24, 7);
  {
    sycl::unsampled_image<2> image(bytes.data(), image_format::b8g8r8a8_unorm, {2, 2},
                                   sycl::range<1>(12));
    m_queue.submit([&](sycl::handler &commands) {
      const auto pixels = image.get_access<sycl::float4, sycl::access_mode::write>(commands);
      commands.parallel_for(
          3, [=](size_t x) { pixels.write(sycl::int2(x, 1), {-1.0F, 0.5F, float(x), 2.0F}); });
    });
    EXPECT_EQ(image.get_host_access<sycl::float4>().read(sycl::int2(1, 1))[1], 128.0F / 255);
    EXPECT_EQ(error_of([&] { image.get_host_access<sycl::int4>(); }), sycl::errc::invalid);
  }
  EXPECT_THAT(std::span(bytes).first(12), testing::Each(7));
  EXPECT_THAT(std::span(bytes).last(12), ElementsAre(0, 128, 0, 255, 255, 128, 0, 255, 7, 7, 7, 7));
  EXPECT_EQ(error_of([] {
              sycl::unsampled_image<2>(image_format::r8g8b8a8_uint, {2, 2}, sycl::range<1>(7));
            }),
            sycl::errc::invalid);
}

TEST_F(images, integers_saturate_and_keep_their_sign) {
  sycl::unsampled_image<3> image(image_format::r8g8b8a8_sint, {2, 3, 4});
  const auto pixels = image.get_host_access<sycl::int4>();
  pixels.write(sycl::int4(1, 2, 3, 0), {-300, -5, 5, 300});
  const sycl::int4 found = pixels.read(sycl::int4(1, 2, 3, 0));
  EXPECT_THAT((std::array{found[0], found[1], found[2], found[3]}), ElementsAre(-128, -5, 5, 127));
}

TEST_F(images, samplers_filter_and_wrap) {
  using enum sycl::addressing_mode;
  using enum sycl::filtering_mode;
  const std::array<sycl::float4, 4> row{sycl::float4(8), sycl::float4(16), sycl::float4(32),
                                        sycl::float4(64)};
  const auto samples = [&](sycl::addressing_mode addressing, sycl::filtering_mode filtering) {
    sycl::sampled_image<1> image(
        row.data(), image_format::r32g32b32a32_sfloat,
        {addressing, sycl::coordinate_normalization_mode::normalized, filtering}, 4);
    auto found = filled(4, 0.0F);
    m_queue
        .submit([&](sycl::handler &commands) {
          commands.parallel_for(
              4, [pixels = image.get_access<sycl::float4>(commands), out = found.data()](size_t i) {
                out[i] =
                    pixels.read(float(i) / 2 - 0.4375F)[2]; // in pixels: -1.75, 0.25, 2.25 and 4.25
              });
        })
        .wait();
    return found;
  };
  EXPECT_THAT(samples(clamp, nearest), ElementsAre(0, 8, 32, 0));
  EXPECT_THAT(samples(clamp_to_edge, nearest), ElementsAre(8, 8, 32, 64));
  EXPECT_THAT(samples(repeat, nearest), ElementsAre(32, 8, 32, 8));
  EXPECT_THAT(samples(mirrored_repeat, nearest), ElementsAre(16, 8, 32, 64));
  EXPECT_THAT(samples(clamp, linear), ElementsAre(0, 6, 28, 16));
  EXPECT_THAT(samples(repeat, linear), ElementsAre(28, 22, 28, 22));
  EXPECT_THAT(samples(mirrored_repeat, linear), ElementsAre(20, 8, 28, 64));
}

} // namespace
} // namespace tandem::test
