#include "cli/command/run.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/system.hpp"
#include "cli/command/devices.hpp"

#include <algorithm>
#include <iostream>

namespace tandem::cli {
namespace {

constexpr const char *llama_device_variable = "LLAMA_ARG_DEVICE";

std::filesystem::path backend_library() {
  auto library = executable_path().parent_path().parent_path() / "lib/libggml-tandem.so";
  if (!std::filesystem::exists(library))
    throw std::runtime_error("the ggml backend " + library.string() +
                             " is missing; build it with make");
  return library;
}

bool deals_with_devices(const std::vector<std::string> &command) {
  return std::ranges::any_of(command, [](const std::string &word) {
    return word == "-dev" || word == "--device" || word == "--list-devices";
  });
}

// The backend offers the GPUs, and other devices only when they are named.
std::string backend_devices(const char *separator) {
  const bool named = !read_list(settings::devices).empty();
  std::string names;
  size_t count = 0;
  for (const tandem_device_info *info : visible_devices())
    if (named || info->type == TANDEM_DEVICE_GPU)
      names += text(names.empty() ? "" : separator, "Tandem", count++);
  if (names.empty())
    std::cerr << "tandem: there is no GPU, so the command runs without Tandem. `tandem doctor` "
                 "says why; TANDEM_DEVICES=cpu selects Tandem's CPU device.\n";
  return names;
}

// Unless a device is named, most of llama.cpp's programs do not load the backend, and the others
// prefer a linked-in backend for the same card. llama-bench reads no variable.
void name_devices(std::vector<std::string> &command) {
  if (std::filesystem::path(command.front()).filename() == "llama-bench") {
    if (const std::string names = backend_devices("/"); !names.empty())
      command.insert(command.end(), {"-dev", names});
  } else if (environment_variable(llama_device_variable).value_or("").empty()) {
    if (const std::string names = backend_devices(","); !names.empty())
      set_environment_variable(llama_device_variable, names);
  }
}

} // namespace

void run_with_backend(std::vector<std::string> command) {
  set_environment_variable("GGML_BACKEND_PATH", backend_library());
  if (!deals_with_devices(command))
    name_devices(command);
  replace_process(std::move(command));
}

} // namespace tandem::cli
