// oneMKL's Fourier transforms, against their definition.
#include "fixture.hpp"

#include <oneapi/mkl/dfti.hpp>

#include <numbers>
#include <numeric>
#include <random>

namespace tandem::test {
namespace {

namespace dft = oneapi::mkl::dft;
using dft::config_param;
using dft::config_value;
using numbers = std::vector<int64_t>;
using exact = std::complex<double>;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

template <dft::domain Domain> using in_floats = dft::descriptor<dft::precision::SINGLE, Domain>;

int64_t product_of(const numbers &lengths) {
  return std::reduce(lengths.begin(), lengths.end(), int64_t{1}, std::multiplies());
}

/// Of dense arrays, one after the other.
std::vector<exact> spectrum_of(std::vector<exact> data, const numbers &lengths) {
  int64_t inner = product_of(lengths);
  for (const int64_t length : lengths) {
    inner /= length;
    std::vector<exact> sums(data.size());
    for (int64_t at = 0; at < std::ssize(data); ++at)
      for (int64_t k = at / inner % length, i = 0; i < length; ++i)
        sums[at] += data[at + (i - k) * inner] *
                    std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i * k % length) /
                                        static_cast<double>(length));
    data = std::move(sums);
  }
  return data;
}

class fourier : public with_queue {
protected:
  fourier() { m_queue = sycl::queue(); } // out of order

  /// Out of place, into a spectrum with a gap after each entry, and back.
  template <dft::precision Precision, dft::domain Domain>
  void check(const numbers &lengths, double tolerance) {
    SCOPED_TRACE(testing::PrintToString(lengths));
    using real = dft::descriptor<Precision, Domain>::real_type;
    using entry = std::conditional_t<Domain == dft::domain::REAL, real, std::complex<real>>;
    constexpr int64_t count = 3, offset = 5;
    const int64_t size = product_of(lengths), row = lengths.back();
    const int64_t stored = Domain == dft::domain::REAL ? row / 2 + 1 : row;
    numbers dense{1}, sparse{2};
    for (size_t axis = lengths.size() - 1; axis > 0; --axis) {
      dense.insert(dense.begin(), dense[0] * lengths[axis]);
      sparse.insert(sparse.begin(), 2 * dense[0] / row * stored);
    }
    dense.insert(dense.begin(), 0);
    sparse.insert(sparse.begin(), offset);

    dft::descriptor<Precision, Domain> transform(lengths);
    transform.set_value(config_param::PLACEMENT, DFTI_NOT_INPLACE);
    transform.set_value(config_param::NUMBER_OF_TRANSFORMS, count);
    transform.set_value(config_param::FWD_STRIDES, dense);
    transform.set_value(config_param::BWD_STRIDES, sparse.data());
    transform.set_value(config_param::FWD_DISTANCE, size);
    transform.set_value(config_param::BWD_DISTANCE, 2 * size / row * stored);
    transform.set_value(config_param::BACKWARD_SCALE, 1 / static_cast<double>(size));
    transform.commit(m_queue);

    auto input = filled<entry>(count * size, 0), again = input;
    auto spectrum = filled<std::complex<real>>(offset + 2 * count * size / row * stored, 7);
    std::generate_n(reinterpret_cast<real *>(input.data()),
                    input.size() * sizeof(entry) / sizeof(real),
                    [&] { return std::uniform_real_distribution<real>(-1, 1)(m_random); });
    const sycl::event there = dft::compute_forward(transform, input.data(), spectrum.data());
    dft::compute_backward(transform, spectrum.data(), again.data(), {there}).wait();

    const std::vector<exact> expected = spectrum_of({input.begin(), input.end()}, lengths);
    for (int64_t at = 0; at < count * size; ++at) {
      ASSERT_LE(std::abs(again[at] - input[at]), tolerance) << at;
      if (at % row >= stored)
        continue;
      const int64_t place = offset + 2 * (at / row * stored + at % row);
      ASSERT_LE(std::abs(exact(spectrum[place]) - expected[at]), tolerance * std::sqrt(size)) << at;
      ASSERT_EQ(spectrum[place + 1], real{7});
    }
  }

  template <dft::precision Precision> void check_shapes(double tolerance) {
    for (const numbers &lengths : std::vector<numbers>{{1},
                                                       {2},
                                                       {7},
                                                       {61},
                                                       {67},
                                                       {143},
                                                       {268},
                                                       {512},
                                                       {630},
                                                       {1, 5},
                                                       {6, 1},
                                                       {71, 10},
                                                       {4, 9, 6},
                                                       {3, 67, 5}}) {
      check<Precision, dft::domain::REAL>(lengths, tolerance);
      check<Precision, dft::domain::COMPLEX>(lengths, tolerance);
    }
  }

  std::mt19937 m_random{1};
};

TEST_F(fourier, transforms_of_floats_agree_with_the_definition) {
  check_shapes<dft::precision::SINGLE>(3e-6);
}

TEST_F(fourier, transforms_of_doubles_agree_with_the_definition) {
  if (!m_queue.get_device().has(sycl::aspect::fp64))
    GTEST_SKIP() << "needs doubles";
  check_shapes<dft::precision::DOUBLE>(2e-14);
}

TEST_F(fourier, real_rows_are_padded_and_transformed_in_place_by_default) {
  in_floats<dft::domain::REAL> transform(numbers{2, 3});
  transform.set_value(config_param::WORKSPACE, config_value::WORKSPACE_EXTERNAL);
  transform.commit(m_queue);
  size_t bytes = 0;
  transform.get_value(config_param::WORKSPACE_BYTES, &bytes);
  auto workspace = filled<float>(bytes / sizeof(float) + 1, 7);
  transform.set_workspace(workspace.data());
  host_vector<float> data({1, 1, 1, NAN, 2, 2, 2, NAN}, m_queue);
  dft::compute_forward(transform, data.data()).wait();
  EXPECT_THAT(data, testing::Pointwise(testing::FloatNear(1e-6F), {9, 0, 0, 0, -3, 0, 0, 0}));
  EXPECT_EQ(workspace.back(), 7);
}

TEST_F(fourier, mistakes_are_named) {
  const auto refuses = [](const char *words) {
    return ThrowsMessage<oneapi::mkl::invalid_argument>(HasSubstr(words));
  };
  using descriptor = in_floats<dft::domain::COMPLEX>;
  EXPECT_THAT([] { descriptor(0); }, refuses("a length is 0"));
  EXPECT_THAT([] { descriptor(numbers(4, 2)); }, refuses("not 4"));
  EXPECT_THAT([] { descriptor(numbers(3, 1 << 30)); }, refuses("too large"));
  descriptor transform(4);
  auto data = filled<std::complex<float>>(8, 0);
  EXPECT_THAT([&] { dft::compute_forward(transform, data.data()); }, refuses("not committed"));
  transform.set_value(config_param::NUMBER_OF_TRANSFORMS, 2);
  EXPECT_THAT([&] { transform.commit(m_queue); }, refuses("FWD_DISTANCE is 0"));
  transform.set_value(config_param::NUMBER_OF_TRANSFORMS, 1);
  transform.commit(m_queue);
  EXPECT_THAT([&] { dft::compute_forward(transform, data.data(), &data[4]); },
              refuses("PLACEMENT is INPLACE"));
}

} // namespace
} // namespace tandem::test
