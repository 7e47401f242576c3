// Compares a model's logits on ggml devices with those of ggml's CPU backend.
#include "model_run.hpp"
#include "tandem_backend.hpp"
#include "tensor_data.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>

namespace {

struct options {
  std::string model;
  std::vector<std::string> devices{"Tandem0"};
  run_settings run;
  double limit = 0.02;
  int layers = -1;
};

ggml_backend_dev_t find_device(const std::string &name) {
  if (ggml_backend_dev_t device = ggml_backend_dev_by_name(name.c_str()))
    return device;
  std::string known;
  for (size_t i = 0; i < ggml_backend_dev_count(); ++i)
    known += std::string(" ") + ggml_backend_dev_name(ggml_backend_dev_get(i));
  throw std::runtime_error("there is no device '" + name + "'; ggml has" + known);
}

bool report_path(const char *path, std::span<const float> actual, std::span<const float> expected,
                 size_t vocabulary, double limit) {
  const auto best = [&](std::span<const float> logits, size_t token) {
    const auto row = logits.subspan(token * vocabulary, vocabulary);
    return std::ranges::max_element(row) - row.begin();
  };
  const size_t tokens = expected.size() / vocabulary;
  size_t agreeing = 0;
  for (size_t token = 0; token < tokens; ++token)
    agreeing += best(actual, token) == best(expected, token);
  const double error = normalised_error(actual, expected);
  std::printf("  %-15s error %.3e, same top token %zu of %zu%s\n", path, error, agreeing, tokens,
              error <= limit ? "" : "  FAILED: over the limit");
  return error <= limit;
}

bool check_device(ggml_backend_dev_t device, const options &options, const model_logits &expected) {
  std::printf("%s (%s)\n", ggml_backend_dev_name(device), ggml_backend_dev_description(device));
  const loaded_model model(options.model, device, options.layers);
  const model_logits actual = model.run(options.run);
  const size_t vocabulary = model.vocabulary_size();
  bool passed = report_path("prompt", actual.prompt, expected.prompt, vocabulary, options.limit);
  passed &=
      report_path("token by token", actual.decoded, expected.decoded, vocabulary, options.limit);

  const bool holds_all = options.layers < 0;
  std::set<std::string> strays;
  const bool repeatable = model.run(options.run, holds_all ? &strays : nullptr) == actual;
  std::puts(repeatable ? "  a second run gives the same bits"
                       : "  FAILED: a second run gives other bits");
  if (holds_all && strays.empty())
    std::puts("  the whole graph ran on the device");
  for (const std::string &operation : strays)
    std::printf("  FAILED: %s ran elsewhere\n", operation.c_str());
  return passed && repeatable && strays.empty();
}

bool check_devices(const options &options) {
  llama_log_set(
      [](ggml_log_level level, const char *text, void *) {
        if (level == GGML_LOG_LEVEL_ERROR)
          std::fputs(text, stderr);
      },
      nullptr);
  llama_backend_init();
  load_tandem_backend();
  // It would take the prompt's products away from the CPU backend.
  if (ggml_backend_reg_t blas = ggml_backend_reg_by_name("BLAS"))
    ggml_backend_unload(blas);

  std::vector<ggml_backend_dev_t> devices(options.devices.size());
  std::ranges::transform(options.devices, devices.begin(), find_device);
  const model_logits expected = loaded_model(options.model, nullptr).run(options.run);
  std::printf("Normalised mean squared error against ggml's CPU backend; the limit is %g\n",
              options.limit);
  bool passed = true;
  for (ggml_backend_dev_t device : devices)
    passed &= check_device(device, options, expected);
  return passed;
}

} // namespace

int main(int argc, char **argv) try {
  options options;
  CLI::App app("Compares a model's logits on ggml devices with those of ggml's CPU backend.");
  app.option_defaults()->always_capture_default();
  const CLI::Range token_count(1, 1 << 20);
  app.add_option("model", options.model, "A GGUF file")->required()->check(CLI::ExistingFile);
  app.add_option("--device", options.devices, "Such as Tandem0 or Vulkan0");
  app.add_option("--prompt", options.run.prompt_tokens, "Tokens in the batch")->check(token_count);
  app.add_option("--decode", options.run.decode_tokens, "Tokens after it")->check(token_count);
  app.add_option("--flash", options.run.flash_attention, "Flash attention: on or off");
  app.add_option("--layers", options.layers, "Layers in device memory; -1 is all");
  app.add_option("--limit", options.limit, "The largest error that passes");
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return check_devices(options) ? 0 : 1;
} catch (const std::exception &error) {
  std::fprintf(stderr, "compare_logits: %s\n", error.what());
  return 1;
}
