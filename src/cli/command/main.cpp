// tandem: shows devices and kernels, and runs and profiles programs.

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "cli/command/colour.hpp"
#include "cli/command/completion.hpp"
#include "cli/command/devices.hpp"
#include "cli/command/doctor.hpp"
#include "cli/command/inspect.hpp"
#include "cli/command/profile.hpp"
#include "cli/command/run.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

using namespace tandem;

namespace {

constexpr int failure_status = 1, usage_status = 2;

struct request {
  bool json = false;
  int time_limit = 60;
  cli::inspection inspection;
  std::string timeline = "tandem-profile.json";
  std::string shell;
  std::vector<std::string> command;
  int status = 0;
};

std::string footer() {
  std::string help = "Environment:";
  for (const setting &each : settings::all)
    help += text("\n  ", each.name, "\n      ", each.help);
  return help + "\n\nThe status is 0 for success, 1 for a failure and 2 for a wrong command line."
                "\nThat of run and profile is the command's own.";
}

cli::completion completions(CLI::App &app) {
  cli::completion found{app.get_name(), app.get_description()};
  for (CLI::App *command : app.get_subcommands(nullptr))
    found.next.push_back(completions(*command));
  for (const CLI::Option *option : app.get_options())
    for (const std::string &name : option->get_lnames())
      found.next.push_back({"--" + name, option->get_description()});
  if (app.get_option_no_throw("shell"))
    for (const std::string &shell : cli::shells)
      found.next.push_back({shell, "shell"});
  return found;
}

void add_device_commands(CLI::App &app, request &wanted) {
  CLI::App *devices = app.add_subcommand("devices", "List the devices and their limits");
  devices->add_flag("--json", wanted.json, "Print every limit, as JSON");
  devices->callback([&] { wanted.json ? cli::print_device_json() : cli::print_device_table(); });

  for (const bool tests_backend : {false, true}) {
    CLI::App *doctor =
        tests_backend
            ? app.add_subcommand("report", "As doctor, and check and time the ggml backend")
            : app.add_subcommand("doctor", "Test each device, or say why it is not there");
    doctor->add_flag("--json", wanted.json, "Print the report as JSON");
    doctor
        ->add_option("--time-limit", wanted.time_limit, "Seconds that a driver or device may take")
        ->check(CLI::Range(1, 86400))
        ->capture_default_str();
    doctor->callback([&wanted, tests_backend] {
      if (!cli::print_diagnosis(wanted.json, tests_backend,
                                std::chrono::seconds(wanted.time_limit)))
        wanted.status = failure_status;
    });
  }
}

void add_inspect(CLI::App &app, cli::inspection &wanted) {
  CLI::App *inspect = app.add_subcommand("inspect", "List the GPU kernels in a file");
  inspect->add_option("file", wanted.file, "A program, library or object file")->required();
  inspect->add_option("--kernel", wanted.kernel, "Only kernels whose name holds this text");
  inspect->add_option("--target", wanted.target, "Only these targets, such as sm_80,spirv");
  inspect->add_flag("--code", wanted.prints_code, "Print the PTX or SPIR-V instead of the list");
  inspect->add_option("--extract", wanted.folder, "Write each image's code into this folder");
  inspect->add_flag("--json", wanted.as_json, "Print JSON");
  inspect->footer("Example:\n  tandem inspect ./program --kernel multiply --target sm_75 --code");
  inspect->callback([&] { cli::inspect(wanted); });
}

// The parser never sees the command, and so would leave it out of the help.
struct runner_help : CLI::Formatter {
  std::string make_usage(const CLI::App *, std::string name) const override {
    return text("Usage: ", name, " [OPTIONS] -- COMMAND...\n");
  }
};

CLI::App *add_runner(CLI::App &app, request &wanted, const char *name, const char *help,
                     const std::string &example) {
  CLI::App *runner = app.add_subcommand(name, help);
  runner->formatter(std::make_shared<runner_help>());
  runner->footer("Example:\n  " + example);
  return runner->parse_complete_callback([&wanted, example] {
    if (wanted.command.empty())
      throw CLI::ValidationError("no command was given; write one as in: " + example);
  });
}

void add_runners(CLI::App &app, request &wanted) {
  add_runner(app, wanted, "run", "Run a ggml program, such as llama.cpp, on Tandem",
             "tandem run -- llama-cli -m model.gguf")
      ->final_callback([&] { cli::run_with_backend(wanted.command); });

  CLI::App *profile = add_runner(app, wanted, "profile", "Show a command's time in each kernel",
                                 "tandem profile -- ./program");
  profile->add_option("-o,--output", wanted.timeline, "Where to write the timeline for Perfetto")
      ->capture_default_str();
  profile->add_flag("--json", wanted.json, "Print JSON; the command prints to standard error");
  profile->final_callback(
      [&] { wanted.status = cli::profile(wanted.command, path_of(wanted.timeline), wanted.json); });
}

void add_completion(CLI::App &app, request &wanted) {
  CLI::App *completion = app.add_subcommand("completion", "Print a shell's completion script");
  completion->add_option("shell", wanted.shell)->required()->check(CLI::IsMember(cli::shells));
  completion->footer("Example:\n  source <(tandem completion bash)");
  completion->callback([&] { std::cout << completion_script(wanted.shell, completions(app)); });
}

// The command's words never pass through the parser, which would take some for its own.
std::vector<std::string> take_command(std::vector<std::string> &words) {
  if (words.empty() || (words[0] != "run" && words[0] != "profile"))
    return {};
  auto start = words.begin() + 1;
  while (start != words.end() && *start != "--" && start->starts_with('-'))
    start += (*start == "-o" || *start == "--output") && start + 1 != words.end() ? 2 : 1;
  std::vector<std::string> command(start + (start != words.end() && *start == "--"), words.end());
  words.erase(start, words.end());
  return command;
}

int report(const std::string &problem, int status) {
  std::cerr << "tandem: " << coloured("error:", cli::colour::error, stderr) << ' ' << problem
            << '\n';
  return status;
}

int report_usage(CLI::App &app, const CLI::ParseError &problem) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty())
    return report(text(problem.what(), "\nSee tandem ", chosen[0]->get_name(), " --help"),
                  usage_status);
  std::string names;
  for (const CLI::App *command : app.get_subcommands(nullptr))
    names += text(names.empty() ? "" : ", ", command->get_name());
  return report(text(problem.what(), "\nThe commands are ", names, "; see tandem --help"),
                usage_status);
}

} // namespace

int main(int count, char **values) try {
  std::vector<std::string> words = take_arguments(count, values);
  cli::serve_doctor(words);
  cli::serve_runner(words);
  request wanted;
  CLI::App app("Shows Tandem's devices and kernels, and runs and profiles programs.", "tandem");
  app.set_version_flag("--version", "tandem " TANDEM_VERSION);
  app.require_subcommand(0, 1);
  add_device_commands(app, wanted);
  add_inspect(app, wanted.inspection);
  add_runners(app, wanted);
  add_completion(app, wanted);
  app.footer(footer());

  if (!words.empty() && words[0] == "help")
    words = words.size() == 1 ? std::vector<std::string>{"--help"}
                              : std::vector<std::string>{words[1], "--help"};
  wanted.command = take_command(words);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
    if (app.get_subcommands().empty())
      std::cout << app.help();
  } catch (const CLI::Success &shown) {
    app.exit(shown);
  } catch (const CLI::ParseError &problem) {
    return report_usage(app, problem);
  }
  return std::cout.flush() ? wanted.status : report("cannot write the output", failure_status);
} catch (const cli::start_failure &problem) {
  return report(problem.what(), problem.status());
} catch (const std::exception &problem) {
  return report(problem.what(), failure_status);
}
