// Plays scenarios on Tandem0 and on ggml's CPU backend, and reports differences to GoogleTest.
#pragma once

#include "scenario.hpp"

#include <array>

using script = std::function<void(scenario &)>;

/// Limits on the normalised mean squared error.
namespace tolerance {
constexpr double exact = 0;
constexpr double rounding = 1e-9;
/// Results stored as F16 or BF16, and those of exponentials and sines.
constexpr double coarse_rounding = 1e-6;
/// Both sides round a matmul's activations, each in its own way.
constexpr double matmul = 2e-4;
constexpr double chain = 1e-3;
/// For quantised weights against their exact product: `limit`, unless activations have eight bits.
double quantised(double limit);
} // namespace tolerance

constexpr std::array weight_formats{
    GGML_TYPE_F32,  GGML_TYPE_F16,    GGML_TYPE_BF16,   GGML_TYPE_Q4_0,
    GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,   GGML_TYPE_Q5_1,   GGML_TYPE_Q8_0,
    GGML_TYPE_Q2_K, GGML_TYPE_Q3_K,   GGML_TYPE_Q4_K,   GGML_TYPE_Q5_K,
    GGML_TYPE_Q6_K, GGML_TYPE_IQ4_NL, GGML_TYPE_IQ4_XS, GGML_TYPE_MXFP4};

/// Plays the script with `seeds` different seeds, and stops at the first that fails. A refusal is
/// a failure, and so is a single element far beyond what the limit implies.
void expect_as_reference(double limit, int seeds, const script &play);
inline void expect_as_reference(double limit, const script &play) {
  expect_as_reference(limit, 1, play);
}

/// The same for a script that draws its graph, with a report for each seed that fails.
/// RANDOM_GRAPHS=COUNT plays that many seeds instead, and RANDOM_GRAPHS_FROM=SEED starts there.
void expect_random_graphs_as_reference(double limit, int seeds, const script &play);

/// Whether Tandem refuses some node of the script.
bool is_refused(const script &play);
/// The first output of the script on Tandem, or else on ggml's CPU backend.
std::vector<float> first_output(const script &play, bool of_reference = false);
