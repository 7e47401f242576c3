// tandem: shows devices and kernels, and runs programs on the ggml backend.

#include "base/error.hpp"
#include "base/settings.hpp"
#include "cli/command/devices.hpp"
#include "cli/command/doctor.hpp"
#include "cli/command/inspect.hpp"
#include "cli/command/run.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

using namespace tandem;

namespace {

std::string settings_help() {
  std::string help = "Environment:";
  for (const setting &each : settings::all)
    help += text("\n  ", each.name, "\n      ", each.help);
  return help;
}

void add_inspect_options(CLI::App &inspect, cli::inspection &request) {
  inspect.add_option("file", request.file, "A program, library or object file")->required();
  inspect.add_option("--kernel", request.kernel, "Only kernels whose name holds this text");
  inspect.add_option("--target", request.target, "Only these targets, such as sm_80,sm_90a");
  inspect.add_flag("--code", request.prints_code, "Print the code instead of the list");
  inspect.add_option("--extract", request.folder, "Write each image's code into this folder");
}

int report(const std::string &problem, int status = 1) {
  std::cerr << "tandem: error: " << problem << '\n';
  return status;
}

// With a shell's exit statuses.
int run(const std::vector<std::string> &command) try {
  if (command.empty())
    return report("no command was given; write one as in: tandem run -- llama-cli -m model.gguf");
  cli::run_with_backend(command);
} catch (const std::system_error &problem) {
  return report(problem.what(), problem.code() == std::errc::no_such_file_or_directory ? 127 : 126);
}

} // namespace

int main(int count, char **values) try {
  std::vector<std::string> words(values + 1, values + count);
  // The command's words never pass through the parser, which would take some for its own.
  if (words.size() > 1 && words[0] == "run" && (words[1] == "--" || !words[1].starts_with('-')))
    return run({words.begin() + (words[1] == "--" ? 2 : 1), words.end()});

  CLI::App app("Shows Tandem's devices and kernels, and runs ggml programs on it.", "tandem");
  app.set_version_flag("--version", "tandem " TANDEM_VERSION);
  app.require_subcommand(0, 1);
  CLI::App *devices = app.add_subcommand("devices", "List the devices and their limits");
  bool json = false;
  devices->add_flag("--json", json, "Print every limit, as JSON");
  CLI::App *doctor = app.add_subcommand("doctor", "Test each device, or say why it is not there");
  doctor->add_flag("--json", json, "Print the report as JSON");
  int time_limit = 60;
  doctor->add_option("--time-limit", time_limit, "Seconds that a driver or a device may take")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
  CLI::App *inspect = app.add_subcommand("inspect", "List the GPU kernels in a file");
  cli::inspection inspection;
  add_inspect_options(*inspect, inspection);
  const CLI::App *runner =
      app.add_subcommand("run", "Run a ggml program on Tandem: tandem run -- llama-cli -m FILE");
  app.footer(settings_help());
  CLI11_PARSE(app, count, values);

  if (*runner)
    return run({});
  bool healthy = true;
  if (*doctor)
    healthy = cli::print_diagnosis(json, std::chrono::seconds(time_limit));
  else if (*devices && json)
    cli::print_device_json();
  else if (*devices)
    cli::print_device_table();
  else if (*inspect)
    cli::inspect(inspection);
  else
    std::cout << app.help();
  if (!std::cout.flush())
    return report("cannot write the output");
  return healthy ? 0 : 1;
} catch (const std::exception &problem) {
  return report(problem.what());
}
