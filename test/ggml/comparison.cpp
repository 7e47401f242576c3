#include "comparison.hpp"
#include "tandem_backend.hpp"

#include <ggml-cpu.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <thread>

namespace {

ggml_backend_ptr reference_backend, tested_backend;

class backends : public testing::Environment {
  void SetUp() override {
    setenv("GGML_DISABLE_VULKAN", "1", /*overwrite=*/0);
    load_tandem_backend();
    tested_backend.reset(ggml_backend_init_by_name("Tandem0", nullptr));
    ASSERT_TRUE(tested_backend) << "the backend offers no device Tandem0";
    std::cout << "Tandem0 is "
              << ggml_backend_dev_description(ggml_backend_get_device(tested_backend.get()))
              << '\n';
    reference_backend.reset(ggml_backend_cpu_init());
    // ggml's threads spin while they wait, which would starve a device that shares their cores.
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    ggml_backend_cpu_set_n_threads(reference_backend.get(),
                                   tandem_has_gpu() ? std::clamp(cores / 2, 1, 8) : 1);
  }

  void TearDown() override {
    tested_backend.reset();
    reference_backend.reset();
  }
};

const testing::Environment *const environment = testing::AddGlobalTestEnvironment(new backends);

/// Zeroes the elements of an input that neither side wrote, lest they dilute the error.
size_t keep_written(const observation &seen, std::vector<float> &actual,
                    std::vector<float> &expected) {
  const std::vector<float> before = decode(seen.type, seen.before);
  size_t written = actual.size();
  for (size_t i = 0; i < before.size(); ++i)
    if (actual[i] == before[i] && expected[i] == before[i]) {
      actual[i] = expected[i] = 0;
      --written;
    }
  return written;
}

/// The elements whose difference is over ten times what the limit allows on average.
std::vector<size_t> outliers(const std::vector<float> &actual, const std::vector<float> &expected,
                             size_t written, double limit) {
  double squares = 0;
  for (const double value : expected)
    squares += std::isfinite(value) ? value * value : 0;
  const double typical = std::sqrt(squares / static_cast<double>(written));
  std::vector<size_t> found;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double allowed = 10 * std::sqrt(limit) * std::max<double>(typical, std::abs(expected[i]));
    if (actual[i] != expected[i] && !(std::abs(actual[i] - expected[i]) <= allowed))
      found.push_back(i);
  }
  return found;
}

void compare(const observation &tested, const observation &reference, double limit) {
  if (tested.data.empty() || tested.data == reference.data)
    return;
  std::vector<float> actual = decode(tested.type, tested.data);
  std::vector<float> expected = decode(reference.type, reference.data);
  const size_t written = keep_written(tested, actual, expected);
  const double error = normalised_error(actual, expected);
  const std::vector<size_t> wrong = outliers(actual, expected, written, limit);
  if (error <= limit && wrong.empty())
    return;
  std::ostringstream text;
  text << tested.description << ": error " << error << ", limit " << limit << "; " << wrong.size()
       << " of " << written << " elements far off";
  if (!wrong.empty())
    for (const size_t i : {wrong.front(), wrong.back()})
      text << "\n  row " << i / tested.row_length << " column " << i % tested.row_length << " is "
           << actual[i] << ", not " << expected[i];
  throw std::runtime_error(text.str());
}

bool agrees(double limit, int seed, const script &play) {
  try {
    scenario tested(tested_backend.get(), seed);
    play(tested);
    tested.check_weights();
    scenario reference(reference_backend.get(), seed);
    play(reference);
    if (tested.observations().empty())
      throw std::runtime_error("the script runs nothing");
    for (size_t i = 0; i < tested.observations().size(); ++i)
      compare(tested.observations()[i], reference.observations().at(i), limit);
    return true;
  } catch (const std::runtime_error &error) {
    ADD_FAILURE() << "seed " << seed << ": " << error.what();
    return false;
  }
}

int number_in(const char *variable, int otherwise) {
  const char *text = std::getenv(variable);
  return text ? std::stoi(text) : otherwise;
}

} // namespace

double tolerance::quantised(double limit) { return tandem_has_integer_matmuls() ? 5e-5 : limit; }

void expect_as_reference(double limit, int seeds, const script &play) {
  for (int seed = 0; seed < seeds; ++seed)
    if (!agrees(limit, seed, play))
      return;
}

void expect_random_graphs_as_reference(double limit, int seeds, const script &play) {
  const int first = number_in("RANDOM_GRAPHS_FROM", 0);
  const int end = first + number_in("RANDOM_GRAPHS", seeds);
  for (int seed = first; seed < end; ++seed)
    agrees(limit, seed, play);
}

bool is_refused(const script &play) {
  try {
    scenario tested(tested_backend.get(), 0);
    play(tested);
    return false;
  } catch (const refusal &) {
    return true;
  }
}

std::vector<float> first_output(const script &play, bool of_reference) {
  scenario played((of_reference ? reference_backend : tested_backend).get(), 0);
  play(played);
  const observation &first = played.observations().at(0);
  return decode(first.type, first.data);
}
