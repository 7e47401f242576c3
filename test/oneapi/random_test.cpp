// oneMKL's random numbers.
#include "fixture.hpp"

#include <oneapi/mkl/rng.hpp>

namespace tandem::test {
namespace {

namespace rng = oneapi::mkl::rng;
using random_numbers = with_queue;
using stream = rng::device::philox4x32x10<>;

template <class Numbers> void expect_moments(const Numbers &numbers, double mean, double variance) {
  double sum = 0, squares = 0;
  for (const double each : numbers) {
    sum += each;
    squares += (each - mean) * (each - mean);
  }
  const auto count = static_cast<double>(numbers.size());
  EXPECT_NEAR(sum / count, mean, 4 * std::sqrt(variance / count));
  EXPECT_NEAR(squares / count, variance, 8 * variance / std::sqrt(count));
}

// The C++ standard gives this value for std::philox4x32.
TEST_F(random_numbers, philox_gives_the_known_stream_however_it_is_split) {
  auto words = filled<uint32_t>(10000, 0);
  rng::philox4x32x10 engine(m_queue, 20111115);
  generate(rng::bits<>(), engine, 7, words.data());
  skip_ahead(engine, 2);
  generate(rng::bits<>(), engine, 9991, &words[9]).wait();
  EXPECT_EQ(words.back(), 1955073260);
  stream whole(20111115);
  for (size_t i = 0; i < words.size(); ++i)
    ASSERT_EQ(whole.next_word() * (i == 7 || i == 8 ? 0 : 1), words[i]) << i;

  stream far(5, UINT64_MAX);
  skip_ahead(far, 3);
  EXPECT_EQ(far.next_word(), stream(5, {2, 1}).next_word());
  EXPECT_EQ(stream(5, {0, 4}).next_word(), stream({5, 0, 1}).next_word());
}

TEST_F(random_numbers, distributions_have_their_bounds_and_moments) {
  auto reals = filled(40001, 0.0F);
  rng::philox4x32x10 engine(m_queue);
  generate(rng::uniform<>(-1, 5), engine, 40001, reals.data()).wait();
  expect_moments(reals, 2, 3);
  generate(rng::uniform<>(1, 1 + 2 * FLT_EPSILON), engine, 40001, reals.data()).wait();
  EXPECT_THAT(reals, testing::Each(testing::AnyOf(1, 1 + FLT_EPSILON)));
  generate(rng::gaussian<>(7, 2), engine, 40001, reals.data()).wait();
  expect_moments(reals, 7, 4);

  sycl::buffer<int32_t> integers(40000);
  generate(rng::uniform<int32_t>(-3, 4), engine, 40000, integers);
  expect_moments(sycl::host_accessor(integers), 0, 4);
  EXPECT_THROW(generate(rng::uniform<int32_t>(), engine, 40001, integers),
               oneapi::mkl::invalid_argument);
  EXPECT_THROW(rng::uniform<>(2, 2), oneapi::mkl::invalid_argument);
}

TEST_F(random_numbers, kernels_keep_their_engines_between_launches) {
  if (!m_queue.get_device().has(sycl::aspect::fp64))
    GTEST_SKIP() << "Poisson's lambda is a double";
  rng::device::engine_descriptor<> engines(m_queue, 20000, 1, 1000);
  auto counts = filled(40000, 0);
  for (const double lambda : {0.7, 9.5, 10.0, 3000.0}) {
    for (int *out : {counts.data(), &counts[20000]})
      m_queue.submit([&](sycl::handler &commands) {
        commands.parallel_for(20000, [=, states = engines.get_access(commands)](size_t id) {
          stream engine = states.load(id);
          rng::device::poisson<> distribution(lambda);
          out[id] = generate(distribution, engine);
          states.store(engine, id);
        });
      });
    m_queue.wait();
    expect_moments(counts, lambda, lambda);
    EXPECT_FALSE(std::equal(counts.begin(), counts.begin() + 20000, counts.begin() + 20000));
  }
}

} // namespace
} // namespace tandem::test
