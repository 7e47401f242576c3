#pragma once

#include <llama-cpp.h>

#include <set>
#include <string>
#include <vector>

struct run_settings {
  int prompt_tokens = 40;
  int decode_tokens = 8;
  bool flash_attention = true;
};

/// A row of logits for each token.
struct model_logits {
  std::vector<float> prompt;  ///< from one batch
  std::vector<float> decoded; ///< from the tokens after it, one at a time

  bool operator==(const model_logits &) const = default;
};

/// A model on one of ggml's devices, or on its CPU backend if the device is null.
class loaded_model {
public:
  /// The device holds `layers` layers; -1 is all. Throws if the file cannot be loaded.
  loaded_model(const std::string &path, ggml_backend_dev_t device, int layers = -1);

  size_t vocabulary_size() const;

  /// Feeds a fresh context the same random tokens each time. If `strays` is given, it receives the
  /// operations that ran elsewhere than on the device; watching for them slows the run.
  model_logits run(const run_settings &settings, std::set<std::string> *strays = nullptr) const;

private:
  ggml_backend_dev_t m_device;
  llama_model_ptr m_model;
};
